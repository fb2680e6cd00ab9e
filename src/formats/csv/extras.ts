// Values that a record has beside the cells of its row: from the lines above the header, from the protocol,
// and from a column of one time. They count as cells with negative indexes, so that sc:parts can join them to the others.
import { Unusable } from '../../core/errors.ts'
import type { RawField } from '../../core/format.ts'
import { listOf, show } from '../../core/text.ts'
import { createMatcher, extracted, type Matcher } from '../../scalars/patterns.ts'
import { type ClockReading, DAY } from '../../time/civil.ts'
import { compilePattern, type TimeParser } from '../../time/pattern.ts'

export const [HEADING, VALUE] = [-2, -3]
export const extraIndex = (column: number) => -4 - column

export interface TableField extends RawField {
  /** The indexes of those of its names that are no columns. With no others it counts as supplied. */
  readonly extras?: ReadonlyMap<string, number>
  /** The indexes of the values that the protocol supplies, for parts that name no column. */
  readonly supplies?: ReadonlyMap<string, number>
}

export const namesOf = ({ name, terms }: RawField) => terms.parts?.map(([part]) => String(part)) ?? [name]

export function withExtras(
  fields: readonly RawField[],
  { timeColumns }: { timeColumns?: string },
): TableField[] {
  const extras = new Map<string, number>(timeColumns ? Object.entries({ column: HEADING, value: VALUE }) : [])
  for (const [column, { name, terms }] of fields.entries())
    if (terms.preamble && !extras.has(name)) extras.set(name, extraIndex(column))
  const supplies = new Map(
    fields.flatMap(({ name, supplied }, column) => (supplied ? [[name, extraIndex(column)]] : [])),
  )
  return fields.map((given) => {
    const field = given.terms.parts ? { ...given, supplies } : given
    const { column, namePattern } = field.terms
    const areExtra = namesOf(field).map((name) => extras.has(name))
    if (field.supplied || column !== undefined || namePattern || !areExtra.includes(true)) return field
    return { ...field, extras, supplied: !areExtra.includes(false) }
  })
}

/** Midnight as hour 24. Under `Hmm` it is one number, where 24 would be 00:24. */
function asEndOfDay(midnight: string, parse: TimeParser): string | undefined {
  const end = (parse(midnight) as ClockReading).local + DAY
  const spellings = [midnight.replace(/\d\d?/, '24'), midnight.replace(/\d+/, '2400')]
  return spellings.find((text) => parse(text)?.local === end)
}

type Heading = { readonly index: number; time: string }

/** Makes the midnight that follows 23:30 the day's end, and warns of other columns that may be of another date. */
function passMidnight(times: readonly Heading[], parse: TimeParser): string | undefined {
  const clocks = times.map(({ time }) => (parse(time) as ClockReading).local)
  const back = clocks.findIndex(
    (clock, i) => clock - clocks[i - 1] > DAY / 2 && clocks[i - 2] > clocks[i - 1],
  )
  const turn = clocks.findIndex((clock, i) => clocks[i - 1] - clock >= DAY / 2)
  const end = clocks[turn] % DAY === 0 ? asEndOfDay(times[turn].time, parse) : undefined
  if (end) times[turn].time = end
  const next = times[end ? turn + 1 : turn] ?? times[back]
  return (
    next &&
    `the columns from ${show(next.time)} on follow midnight, but are read as times of their row's date. If they are of another, give them a row with that date`
  )
}

/** Other headings between the times, and those next to them that look alike. A word that repeats heads their flags. */
function straysAmong(headings: readonly string[], times: readonly Heading[]): string[] {
  if (times.length === 0) return []
  const leadOf = (name: string) => /^\D*(?=\d)/.exec(name.trim())?.[0]
  const isAlike = (name: string) => leadOf(name) === leadOf(headings[times[0].index]) || /\d:\d\d/.test(name)
  let [first, last] = [times[0].index, times[times.length - 1].index]
  while (first > 0 && isAlike(headings[first - 1])) first--
  while (last < headings.length - 1 && isAlike(headings[last + 1])) last++
  const timed = new Set(times.map(({ index }) => index))
  const others = headings.filter((name, i) => i >= first && i <= last && !timed.has(i) && name.trim())
  return others.filter((name) => isAlike(name) || headings.indexOf(name) === headings.lastIndexOf(name))
}

/** For each heading, the time that it names if it is like the pattern. Of an interval such as `09:00-09:15`, its start. */
export function createHeadingReader(pattern: string) {
  const parse = compilePattern(pattern, undefined, true)
  if (parse instanceof Unusable) return parse
  const isClock = !/[yuMdD]/.test(pattern.replace(/'[^']*'/g, ''))
  function timeIn(heading: string): string | undefined {
    const name = heading.trim()
    if ((parse as TimeParser)(name)) return name
    const ends = name.split(/ ?[-–] ?/)
    return ends.length === 2 && ends.every(parse as TimeParser) ? ends[0] : undefined
  }
  return (headings: readonly string[]) => {
    const times = headings.flatMap((heading, index) => {
      const time = timeIn(heading)
      return time === undefined ? [] : { index, time }
    })
    const strays = straysAmong(headings, times)
    const warnings = [
      isClock && passMidnight(times, parse),
      strays.length > 0 &&
        `sc:timeColumns ${show(pattern)} does not fit ${listOf(strays.map(show), 'and', 4)}, so no records come from there. Correct the heading, or if it is no time, add it to sc:schema`,
    ].filter((warning) => typeof warning === 'string')
    return { times, strays, warnings }
  }
}

/** Gathers the values of `sc:preamble`. They hold from the next header on, since a logger that restarts writes both again. */
export class Preamble {
  /** The lines that gave the values, by index. */
  private readonly lines = new Map<number, string>()
  private readonly pending = new Map<number, { line: string; value: string }>()
  private readonly sought: readonly { index: number; field: RawField; matcher: Matcher }[]

  constructor(fields: readonly RawField[]) {
    this.sought = fields.flatMap((field, column) =>
      field.terms.preamble
        ? { index: extraIndex(column), field, matcher: createMatcher(field.terms.preamble) }
        : [],
    )
  }

  get isPending(): boolean {
    return this.pending.size > 0
  }

  /** The lines that hold the values, for a record that is read again alone. */
  get text(): string {
    const inOrder = new Set(this.lines.values())
    return [...inOrder].map((line) => `${line}\n`).join('')
  }

  see(line: string): void {
    // A spreadsheet pads a title to the table's width, and may quote it.
    let end = line.length
    while (end > 0 && ',;\t '.includes(line[end - 1])) end--
    const bare = line.slice(0, end).replace(/^"([^"]*)"$/, '$1')
    for (const { index, matcher } of this.sought) {
      const value = this.pending.has(index)
        ? undefined
        : (extracted(matcher, bare) ?? extracted(matcher, line))
      if (value !== undefined) this.pending.set(index, { line, value: value.trim() })
    }
  }

  /** What was seen turned out to be among the records. */
  forget(): void {
    this.pending.clear()
  }

  /** Puts what was seen into `values`, and gives the fields that still have none. */
  settle(values: Map<number, string>): RawField[] {
    for (const [index, { line, value }] of this.pending) {
      values.set(index, value)
      this.lines.set(index, line)
    }
    this.forget()
    return this.sought.filter(({ index }) => !values.has(index)).map(({ field }) => field)
  }
}

// A table with a row for each day or device, and a column for each time.
import { Unusable } from '../../core/errors.ts'
import { listOf, show } from '../../core/text.ts'
import { createHeadingReader } from '../../formats/csv/extras.ts'
import type { Column, Survey } from '../survey.ts'
import { commonest, distinct, shareOf } from '../tally.ts'
import { isTimeText } from './cells.ts'

const FEWEST = 3
const CLOCKS = ['HH:mm', 'HH:mm:ss', 'h:mm a', 'h:mma', 'h a']
const DATES = ['yyyy-MM-dd', 'yyyy-MM-dd HH:mm', 'yyyy-MM-dd HH:mm:ss', 'dd.MM.yyyy']

const HOUR = /^((?:h|he|hr|hour|hora|heure|stunde|uur)[ _]?)?(\d\d?)( ?(?:h|uhr|[時时시]))?$/i

const hasTimesOfDay = ({ values }: Column) =>
  values.some((value) => /[1-9]\d?:\d\d|:\d?[1-9]/.test(String(value).replace(/12:00(:00)? ?AM/i, '')))

const quoted = (text?: string) => (text ? `'${text}'` : '')

/** A day's hours as names, such as `00` to `23` or `1時` to `24時`. Beside a time of day they would be channels. */
function hoursAmong(columns: readonly Column[]): { pattern: string; doubt?: string } | undefined {
  const names = columns.map(({ label }) => HOUR.exec(label)).filter((name) => name !== null)
  if (names.length !== 24 || columns.some(hasTimesOfDay)) return undefined
  const [[first, before, start, after]] = names
  if (
    +start > 1 ||
    names.some((name, i) => +name[2] !== +start + i || name[1] !== before || name[3] !== after)
  )
    return undefined
  const taken = `the columns from "${first}" on are taken for hours`
  return {
    pattern: `${quoted(before)}H${quoted(after)}`,
    doubt:
      +start === 1
        ? `${taken}, each stamped at its end, and 24 at the next midnight`
        : before || after
          ? undefined
          : taken,
  }
}

/** For times of day with the same text around each, such as `[00:30]` or `kWh 00:30`. */
function framedClocksAmong(columns: readonly Column[]): string[] {
  const frames = columns.map(({ label }) => {
    const [, before, after] = /^([^\d']*)\d\d?:\d\d([^\d']*)$/.exec(label) ?? []
    return before || after ? `${quoted(before)}HH:mm${quoted(after)}` : undefined
  })
  return distinct(frames).length === 1 ? distinct(frames) : []
}

/** As many columns as a day has periods, numbered in turn, in rows that have a date and no time of day. */
function doubtPeriods({ columns, format }: Survey): void {
  const names = columns.map(({ label }) => /^(\D*)(\d+)(\D*)$/.exec(label))
  const stem = commonest(names.map((name) => name && name[1] + name[3]))
  const numbered = names.filter((name) => name && name[1] + name[3] === stem).map((name) => name?.[0])
  if ([24, 48, 50, 96, 100, 288].includes(numbered.length) && !columns.some(hasTimesOfDay))
    format.doubts.push(
      `the columns from "${numbered[0]}" on may be the periods of a day, and are read as properties. For a record from each, name them as times, such as 00:30`,
    )
}

/** The survey with a record for each cell under a time, if the header has such columns. */
export function withTimeColumns(survey: Survey): Survey {
  const { columns, format, origins } = survey
  const hours = hoursAmong(columns)
  const framed = hours ? [hours.pattern] : framedClocksAmong(columns)
  for (const pattern of hours ? framed : [...CLOCKS, ...DATES, ...framed]) {
    const read = createHeadingReader(pattern)
    if (read instanceof Unusable) continue
    const { times: found, strays } = read(columns.map(({ label }) => label))
    const timed = found.map(({ index }) => columns[index])
    if (timed.length < FEWEST) continue
    const others = columns.filter((column) => !timed.includes(column))
    const hasDate =
      DATES.includes(pattern) ||
      others.some(
        ({ values, reference }) => reference && shareOf(values, (value) => isTimeText(String(value))) > 0.5,
      )
    if (
      !hasDate ||
      format.terms.header === false ||
      others.some(({ path }) => path[0] === 'column' || path[0] === 'value')
    ) {
      format.doubts.push(
        `columns such as "${timed[0].label}" are named for times, and are read as properties. For a record from each, set sc:timeColumns "${pattern}"`,
      )
      return survey
    }
    const repeated = <T>(values: readonly T[]) => values.flatMap((value) => timed.map(() => value))
    const named = (name: string, values: Column['values']) => ({
      path: [name],
      label: name,
      reference: [name],
      values,
    })
    const times = found.map(({ time }) => time)
    format.terms.timeColumns = pattern
    if (strays.length > 0)
      format.doubts.push(
        `what stands among the times under ${listOf(strays.map(show), 'and', 4)} is read as a property of each record. For records of its own, head it like "${timed[0].label}"`,
      )
    if (hours?.doubt) format.doubts.push(hours.doubt)
    return {
      ...survey,
      origins: repeated(origins),
      columns: [
        ...others.map((column) => ({ ...column, values: repeated(column.values) })),
        {
          ...named(
            'column',
            origins.flatMap(() => times),
          ),
          clockFormat: DATES.includes(pattern) ? undefined : pattern,
        },
        {
          ...named(
            'value',
            origins.flatMap((_, row) => timed.map(({ values }) => values[row])),
          ),
          captions: [
            ...(timed[0].captions ?? []),
            ...(framed.includes(pattern) ? [timed[0].label.replace(/\d+:\d+/, '').trim()] : []),
          ],
        },
      ],
    }
  }
  doubtPeriods(survey)
  return survey
}

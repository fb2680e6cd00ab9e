// A table with a row for each day or device, and a column for each time.
import { createHeadingReader } from '../../formats/csv/extras.ts'
import type { Column, Survey } from '../survey.ts'
import { shareOf } from '../tally.ts'
import { isTimeText } from './cells.ts'

const FEWEST = 3
const PATTERNS = [
  'HH:mm',
  'HH:mm:ss',
  'h:mm a',
  'yyyy-MM-dd',
  'yyyy-MM-dd HH:mm',
  'yyyy-MM-dd HH:mm:ss',
  'dd.MM.yyyy',
]

const HOUR = /^((?:h|he|hr|hour|hora|heure|stunde|uur)[ _]?)?(\d\d?)( ?(?:h|uhr|[時时시]))?$/i

/** A day's hours as names, such as `00` to `23` or `1時` to `24時`. Beside a time of day they would be channels. */
function hoursAmong(columns: readonly Column[]): { pattern: string; doubt?: string } | undefined {
  const names = columns.map(({ label }) => HOUR.exec(label)).filter((name) => name !== null)
  if (
    names.length !== 24 ||
    columns.some(({ values }) => values.some((value) => /[1-9]\d?:\d\d|:\d?[1-9]/.test(String(value))))
  )
    return undefined
  const [[first, before, start, after]] = names
  if (
    +start > 1 ||
    names.some((name, i) => +name[2] !== +start + i || name[1] !== before || name[3] !== after)
  )
    return undefined
  const quoted = (text?: string) => (text ? `'${text}'` : '')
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

/** The survey with a record for each cell under a time, if the header has such columns. */
export function withTimeColumns(survey: Survey): Survey {
  const { columns, format, origins } = survey
  const hours = hoursAmong(columns)
  for (const pattern of hours ? [hours.pattern] : PATTERNS) {
    const timeOf = createHeadingReader(pattern) as (name: string) => string | undefined
    const timed = columns.filter(({ label }) => timeOf(label))
    if (timed.length < FEWEST) continue
    const others = columns.filter((column) => !timed.includes(column))
    const hasDate =
      pattern.includes('y') ||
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
    const times = timed.map(({ label }) => timeOf(label) as string)
    format.terms.timeColumns = pattern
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
          clockFormat: hours?.pattern,
        },
        {
          ...named(
            'value',
            origins.flatMap((_, row) => timed.map(({ values }) => values[row])),
          ),
          captions: timed[0].captions,
        },
      ],
    }
  }
  return survey
}

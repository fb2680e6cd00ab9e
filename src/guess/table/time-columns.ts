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

/** The survey with a record for each cell under a time, if the header has such columns. */
export function withTimeColumns(survey: Survey): Survey {
  const { columns, format, origins } = survey
  for (const pattern of PATTERNS) {
    const timeOf = createHeadingReader(pattern) as (name: string) => string | undefined
    const timed = columns.filter(({ label }) => timeOf(label))
    if (timed.length < FEWEST) continue
    const others = columns.filter((column) => !timed.includes(column))
    const hasDate =
      pattern.includes('y') ||
      others.some(({ values }) => shareOf(values, (value) => isTimeText(String(value))) > 0.5)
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
    return {
      ...survey,
      origins: repeated(origins),
      columns: [
        ...others.map((column) => ({ ...column, values: repeated(column.values) })),
        named(
          'column',
          origins.flatMap(() => times),
        ),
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

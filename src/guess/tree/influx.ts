import { Unusable } from '../../core/errors.ts'
import { parseLine } from '../../formats/influxline/parse.ts'
import type { Survey } from '../survey.ts'
import { type TextDocument, wholeLines } from '../table/text.ts'
import { distinct } from '../tally.ts'
import { columnsOf } from './columns.ts'

/** If most of the lines are InfluxDB's line protocol. Its tags are keys, and so is a measurement that varies. */
export function surveyInfluxLines(documents: readonly TextDocument[]): Survey | undefined {
  const lines = documents.flatMap((document, origin) =>
    wholeLines(document)
      .split(/[\r\n]+/)
      .flatMap((line) => (/^\s*(#|$)/.test(line) ? [] : { line: line.trim(), origin })),
  )
  // A log's "12:00:01 level=3" has the same form.
  const isPoint = ({ line }: (typeof lines)[0]) =>
    /^[\p{L}_]/u.test(line) && !(parseLine(line) instanceof Unusable)
  const head = lines.slice(0, 50)
  if (head.filter(isPoint).length <= head.length / 2) return undefined

  const points = lines.flatMap(({ line, origin }) => {
    const point = parseLine(line)
    return point instanceof Unusable ? [] : { ...point, origin }
  })
  const records = points.map(({ measurement, values, time }) => ({
    measurement,
    ...Object.fromEntries(
      values.map(([name, value]) => [name, typeof value === 'bigint' ? `${value}` : value]),
    ),
    time: time?.toString(),
  }))
  const tags = new Set(points.flatMap(({ values, tags }) => values.slice(0, tags).map(([name]) => name)))
  if (distinct(points.map(({ measurement }) => measurement)).length > 1) tags.add('measurement')
  const columns = columnsOf(records, false)
    .filter(({ values }) => values.some((value) => value !== null))
    .map((column) => ({ ...column, reference: undefined, isRecordKey: tags.has(column.label) }))
  const origins = points.map(({ origin }) => origin)
  return { type: 'InfluxLine', format: { terms: {}, doubts: [] }, columns, remarks: [], origins }
}

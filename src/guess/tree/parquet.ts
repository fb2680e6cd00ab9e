import { UsageError } from '../../core/errors.ts'
import { contentAt, contentOf, Unreadable } from '../../formats/parquet/content.ts'
import { PLAIN_PARQUET, whyUnreadable } from '../../formats/parquet/decoder.ts'
import type { ParquetFile } from '../../formats/parquet/reader.ts'
import type { SampledDocument } from '../../runtime/sample.ts'
import type { Survey } from '../survey.ts'
import { columnsOf } from './columns.ts'

const MOST_VALUES = 500_000

export async function surveyParquet(sample: readonly SampledDocument[]): Promise<Survey> {
  const reader = await import('../../formats/parquet/reader.ts')
  const records: unknown[] = []
  const origins: number[] = []
  let isPartial = false
  const files: ParquetFile[] = []
  for (const [origin, { document, bytes, isWhole }] of sample.entries()) {
    try {
      if (!isWhole && !document.path) {
        if (origin > 0) break
        throw new Unreadable('it is too large for a sample. Save it as a file, and guess from that')
      }
      const content = document.path ? contentAt(document.path) : contentOf(bytes)
      const file = new reader.ParquetFile(content, PLAIN_PARQUET.maxHeldSize)
      const goal = records.length + MOST_VALUES / file.names.length / sample.length
      files.push(file)
      for (const record of file.records(file.names)) {
        origins.push(origin)
        if (records.push(record) < goal) continue
        isPartial = true
        break
      }
    } catch (error) {
      throw new UsageError(`${Object.values(document.position)[0]}: ${whyUnreadable(error)}`)
    }
  }
  if (records.length === 0) throw new UsageError('the sample is Parquet, but has no records')
  const columns = columnsOf(records, false).map((column) => {
    const types = new Set(files.flatMap((file) => file.typeAt(column.path) ?? []))
    const unit = files.map((file) => file.unitAt(column.path)).findLast(Boolean)
    return { ...column, type: types.size === 1 ? [...types][0] : undefined, unit }
  })
  return { type: 'Parquet', format: { terms: {}, doubts: [] }, columns, remarks: [], origins, isPartial }
}

import { EACH, type RawField, type RowWriter } from '../../core/format.ts'
import { createLayoutWatch } from './layout.ts'

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** Writes a parsed record into the row that has been started. */
export function createRecordWriter(fields: readonly RawField[], rows: RowWriter): (record: unknown) => void {
  const columns = fields.flatMap((field, column) => (field.supplied ? [] : column))
  const watchLayout = createLayoutWatch((layout) => rows.layout(layout))

  function find(value: unknown, column: number, depth: number): unknown {
    const { path } = fields[column]
    if (depth === path.length || value === null || value === undefined) return value
    const step = path[depth]
    if (step === EACH && Array.isArray(value)) return value.map((item) => find(item, column, depth + 1))
    if (step !== EACH && isObject(value)) {
      return Object.hasOwn(value, step) ? find(value[step], column, depth + 1) : undefined
    }
    rows.refuse(column, value, `stands where ${step === EACH ? 'a list' : 'an object'} is described`)
    return undefined
  }

  return (record) => {
    if (!isObject(record)) return rows.reject('the record is not a JSON object')
    watchLayout(record)
    for (const column of columns) rows.set(column, find(record, column, 0))
  }
}

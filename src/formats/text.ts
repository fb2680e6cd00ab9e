import type { FormatDefinition } from '../core/format.ts'
import { readLines } from './lines.ts'

export const text: FormatDefinition = {
  check: (_, fields) =>
    fields
      .filter(({ supplied, name }) => !supplied && name !== 'value')
      .map((field) => ({
        field,
        term: 'runtimeName',
        message: `sc:Text yields only the raw property "value", not "${field.name}". Rename it in the sensor, with sc:from`,
      })),

  async create({ maxRecordSize }, fields, rows) {
    const columns = fields.flatMap((field, column) => (field.supplied ? [] : column))
    return {
      open: () =>
        readLines(rows, maxRecordSize, (payload, line) => {
          if (!payload.trim()) return
          rows.start(line, payload)
          for (const column of columns) rows.set(column, payload.trim())
        }),
    }
  },
}

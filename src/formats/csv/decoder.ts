import type { FormatDefinition } from '../../core/format.ts'
import { CsvReader, type CsvSettings } from './reader.ts'

export const csv: FormatDefinition<CsvSettings> = {
  check({ delimiter = ',' }, fields) {
    const nested = fields.filter(({ path }) => path.length > 1)
    const message = 'a CSV column holds one value. Describe it flat, and nest it in the sensor'
    return [
      ...nested.map((field) => ({ field, term: 'runtimeName', message })),
      ...(Buffer.byteLength(delimiter) > 1
        ? [{ term: 'delimiter', message: 'sc:delimiter must be one ASCII character' }]
        : []),
    ]
  },

  create: async (settings, fields, rows) => ({
    open: (document) => new CsvReader(settings, fields, rows, document),
  }),
}

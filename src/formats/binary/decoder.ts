import { Unusable } from '../../core/errors.ts'
import type { FormatDefinition } from '../../core/format.ts'
import { unusedTerms } from '../checks.ts'
import { inWholeMessages } from '../message.ts'
import { type BinaryTerms, createBinaryReader } from './value.ts'

export const binary: FormatDefinition = {
  mediaTypes: ['application/octet-stream'],
  check: (_, fields) =>
    unusedTerms(
      fields.filter(({ supplied }) => !supplied),
      ['column', 'namePattern', 'outer', 'parts', 'unitFrom'],
      'sc:Binary',
    ),

  async create(settings, fields, rows) {
    const readers = fields.flatMap(({ supplied, terms }, column) =>
      supplied ? [] : { column, read: createBinaryReader(terms as BinaryTerms) },
    )
    return inWholeMessages(settings, rows, (bytes) => {
      rows.framing = { text: bytes }
      rows.start(1, bytes.toString('hex'))
      for (const { column, read } of readers) {
        const value = read(bytes)
        if (value instanceof Unusable) rows.refuse(column, undefined, value.why)
        else rows.set(column, value)
      }
    })
  },
}

import { isUtf8 } from 'node:buffer'
import type { RawField, RowWriter, UnitsAt } from '../../core/format.ts'
import type { Chunk, Document } from '../../core/source.ts'
import { unitConflict } from '../../formats/declared-units.ts'

/** The result writes one rejected row for a message that no decoder should see, and says whether this is one. */
export function createFlawCheck(type: string, fields: readonly RawField[], rows: RowWriter) {
  const conflicts = new WeakMap<UnitsAt, string | undefined>()

  function whyNotAsModelled({ format = type, unitsAt }: Document): string | undefined {
    if (format !== type)
      return `the record is sc:${format} by its schema, and the model's sc:format is sc:${type}`
    if (unitsAt && !conflicts.has(unitsAt)) conflicts.set(unitsAt, unitConflict(unitsAt, fields))
    return unitsAt && conflicts.get(unitsAt)
  }

  return (chunk: Chunk): boolean => {
    const reason = chunk.flaw ?? whyNotAsModelled(chunk.document)
    if (reason === undefined) return false
    const bytes = Buffer.from(chunk.bytes)
    rows.start(1, bytes.toString(isUtf8(bytes) ? 'utf8' : 'base64'))
    rows.reject(reason)
    return true
  }
}

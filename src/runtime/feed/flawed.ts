import { isUtf8 } from 'node:buffer'
import type { RowWriter } from '../../core/format.ts'
import type { Settings } from '../../core/settings.ts'
import type { Chunk } from '../../core/source.ts'

function whyOtherFormat({ document: { format } }: Chunk, { type }: Settings): string | undefined {
  if (format === undefined || format === type) return undefined
  return `the record is sc:${format} by its schema, and the model's sc:format is sc:${type}`
}

/** Writes one rejected row for a message that no decoder should see, and says whether this is one. */
export function rejectFlawed(chunk: Chunk, format: Settings, rows: RowWriter): boolean {
  const reason = chunk.flaw ?? whyOtherFormat(chunk, format)
  if (reason === undefined) return false
  const bytes = Buffer.from(chunk.bytes)
  rows.start(1, bytes.toString(isUtf8(bytes) ? 'utf8' : 'base64'))
  rows.reject(reason)
  return true
}

// The one place where a fetched message's value becomes a chunk.
import type { Chunk, Document, SourceContext } from '../../src/plugin.ts'
import type { KafkaSourceSettings } from './index.ts'

export interface Arrival {
  readonly document: Document
  readonly value: Buffer
}

/**
 * Gives one chunk for each message, in order. One that will never be readable gets a `flaw`.
 * If it throws, nothing has moved, and the runtime backs off and fetches the same messages again.
 */
export type MessageReader = (messages: readonly Arrival[]) => Promise<Chunk[]>

export function createMessageReader(_settings: KafkaSourceSettings, _context: SourceContext): MessageReader {
  return async (messages) => messages.map(({ document, value }) => ({ document, bytes: value, last: true }))
}

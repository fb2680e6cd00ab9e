// The one place where a fetched message's value becomes a chunk.
import type { Chunk, Document, Guard } from '../../../src/plugin.ts'
import type { RegistrySettings } from '../registry/settings.ts'
import type { Message } from '../wire/batch-reader.ts'

export interface Arrival {
  readonly document: Document
  readonly value: Buffer
  readonly headers?: Message['headers']
}

/**
 * Gives one chunk for each message, in order. One that will never be readable gets a `flaw`.
 * If it throws, nothing has moved, and the runtime backs off and fetches the same messages again.
 * With no messages, it throws if the last call's trouble lasts.
 */
export type MessageReader = (messages: readonly Arrival[]) => Promise<Chunk[]>

export function createMessageReader(settings: RegistrySettings, { guard }: { guard?: Guard }): MessageReader {
  if (settings.registry === undefined)
    return async (messages) => messages.map(({ document, value }) => ({ document, bytes: value, last: true }))
  const loading = import('../registry/reader.ts').then((module) =>
    module.createRegistryReader(settings, guard),
  )
  return async (messages) => (await loading)(messages)
}

// Standard input and output have no terms: a run chooses them, a model does not.

import { addAbortSignal } from 'node:stream'
import type { SinkContext } from '../../src/plugin.ts'
import { type Catalogue, FatalError, messageOf, type Sink, type Source } from '../../src/plugin.ts'

const input: Source = {
  async *read({ signal }) {
    const document = { position: { file: 'standard input' }, strict: true }
    try {
      for await (const bytes of addAbortSignal(signal, process.stdin))
        yield { chunks: [{ document, bytes, last: false }] }
    } catch (error) {
      if (signal.aborted) return
      throw new FatalError(messageOf(error))
    }
    yield { chunks: [{ document, bytes: new Uint8Array(0), last: true }] }
  },
}

let isReaderGone = false

const output = ({ durable }: SinkContext): Sink => ({
  async open() {},
  async write(parcels) {
    if (isReaderGone) return []
    const bytes =
      parcels.length === 1 ? parcels[0].bytes : Buffer.concat(parcels.map((parcel) => parcel.bytes))
    const error = await new Promise<NodeJS.ErrnoException | null | undefined>((done) =>
      process.stdout.write(bytes, done),
    )
    // A reader such as `head` leaves when it has seen enough, which is no failure.
    isReaderGone = error?.code === 'EPIPE' && !durable
    if (error?.code === 'EPIPE' && durable)
      throw new FatalError('its reader has gone. The events that it did not get stay queued for the next run')
    if (error && !isReaderGone) throw new FatalError(error.message)
    return []
  },
  async close() {},
})

export const stdio: Partial<Catalogue> = {
  sources: { StandardInput: { create: async () => input } },
  sinks: {
    StandardOutput: { label: () => 'standard output', create: async (_, context) => output(context) },
  },
}

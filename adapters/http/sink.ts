import { STATUS_CODES } from 'node:http'
import {
  digestOf,
  type EncodedRows,
  eventId,
  type FileFrame,
  type Parcel,
  type RefusedEvent,
  type Sink,
  type SinkContext,
} from '../../src/plugin.ts'
import { batchesOf, createPoster, deliver, eventsOf, type Posted, type Refusal } from './posting.ts'
import type { HttpPostSettings } from './settings.ts'

type Part = FileFrame & EncodedRows

/** The sequences before which a write that is under way has ended a batch. */
type BatchEnds = readonly number[]

function partsOf(events: readonly Posted[]): Part[] {
  const indexes = new Map<Parcel, number[]>()
  for (const { parcel, index } of events) indexes.get(parcel)?.push(index) ?? indexes.set(parcel, [index])
  return Array.from(indexes, ([parcel, own]) => parcel.filePart?.(own) as Part)
}

/** A whole file in the sink's format. */
function fileOf(parts: readonly Part[]): Buffer {
  const [{ head = Buffer.alloc(0), footer }] = parts
  let [offset, state]: [number, unknown] = [head.length, undefined]
  for (const { bytes, summary } of parts) {
    state = footer?.add(state, { offset, length: bytes.length, summary })
    offset += bytes.length
  }
  return Buffer.concat([head, ...parts.map(({ bytes }) => bytes), ...(footer ? [footer.bytes(state)] : [])])
}

/** Lines of JSON as one document. Events that are arrays themselves, as SenML's are, are joined. */
function documentOf(lines: Buffer, isSingle: boolean): Buffer {
  const events = lines.toString().split('\n').slice(0, -1)
  if (isSingle) return Buffer.from(events[0])
  return Buffer.from(`[${events.map((event) => (event[0] === '[' ? event.slice(1, -1) : event))}]`)
}

export function createPostSink(settings: HttpPostSettings, context: SinkContext): Sink {
  const { batchSize, headers } = settings
  const { memo, mediaType = 'application/octet-stream' } = context
  const post = createPoster(settings, context, 'Check sc:url, sc:method and sc:format')
  const wantsLines = headers.some((header) => /^content-type:.*(ndjson|jsonl|json-?lines)/i.test(header))
  const isDocument = mediaType.endsWith('json') && !wantsLines
  /** The answers so far in a write, by their keys, so that a failure does not have it all sent again. */
  const answers = new Map<string, Refusal | undefined>()
  let closing = new AbortController()

  async function send(events: readonly Posted[]): Promise<Refusal | undefined> {
    const key = digestOf(
      events.map(({ parcel, index }) => eventId(parcel, index)),
      32,
    )
    const parts = answers.has(key) ? [] : partsOf(events).filter(({ bytes }) => bytes.length > 0)
    if (parts.length === 0) return answers.get(key)
    const body = isDocument ? documentOf(fileOf(parts), batchSize === 1) : fileOf(parts)
    const { status } =
      (await post(body, { 'content-type': mediaType, 'idempotency-key': `"${key}"` }, closing.signal)) ?? {}
    // The reply is not quoted, since it may repeat a credential.
    answers.set(key, status ? { reason: `the server answered ${status} ${STATUS_CODES[status]}` } : undefined)
    return answers.get(key)
  }

  return {
    async open() {
      closing = new AbortController()
    },

    async write(parcels, sequence) {
      // Events that come again, with more behind them, must fall into the same batches to get the same keys.
      const end = sequence + parcels.length
      const ends = [...((memo.get() ?? []) as BatchEnds).filter((each) => each > sequence && each < end), end]
      memo.set(ends)
      await memo.save()
      const refusals: RefusedEvent[][] = []
      for (const [i, to] of ends.entries()) {
        const events = eventsOf(parcels.slice((ends[i - 1] ?? sequence) - sequence, to - sequence))
        for (const batch of batchesOf(events, batchSize)) refusals.push(await deliver(batch, send))
      }
      answers.clear()
      return refusals.flat()
    },

    close: async () => closing.abort(),
  }
}

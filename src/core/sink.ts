import { asBuffer } from './buffer.ts'
import type { Clock } from './clock.ts'
import type { Unusable } from './errors.ts'
import type { EventSchema } from './event-schema.ts'
import type { Encoder, FormatSettings, Medium } from './format.ts'
import type { Log } from './log.ts'
import type { Objection, Settings } from './settings.ts'
import type { Handover } from './source.ts'

/** Consecutive events of one sensor, encoded. Plain data, as it waits in the store. */
export interface Parcel {
  readonly sensor: string
  /** An event's id is this prefix followed by `first` plus its index. */
  readonly idPrefix: string
  readonly first: number
  /** JSON Lines. */
  readonly bytes: Uint8Array
  /** Where each event's line ends in `bytes`, its line feed included. */
  readonly ends: Uint32Array
  readonly times: Float64Array
  /** The id of the handover that carries it. The parcels of one write all have the same, or none. */
  readonly handover?: string
  /** Present when the sensor has a key and the sink is `keyed`. */
  readonly keys?: readonly string[]
  /** For each property that the sink `needs`, its text in each event. */
  readonly values?: readonly (readonly (string | null)[])[]
  /** The digest of the schema that its events were published under. */
  readonly outline?: string
  /** The events in the sink's format, which are never stored. Use `payloadOf` and `fileBytes`. */
  readonly payloads?: readonly (Uint8Array | undefined)[]
  readonly file?: { readonly head?: Uint8Array; readonly bytes: Uint8Array }
}

/** An event that the other end will never take. It becomes a dead letter. */
export interface RefusedEvent {
  readonly parcel: Parcel
  readonly index: number
  readonly reason: string
}

/** A sink does not retry. When a call throws, the runtime calls `close`, backs off and starts again at `open`. */
export interface Sink {
  /**
   * It promises at least once and no more. The next write then does not wait for the disk, and after a crash the
   * last few writes may come again.
   */
  readonly mayRepeat?: boolean
  /** `head` is what a file in the sink's format starts with. */
  open(head?: Uint8Array): Promise<void>
  /**
   * Resolves once the other end has every event but the refused ones. Calls never overlap.
   * `sequence` counts the queue's earlier parcels. After a failure or a crash, the same parcels come again under
   * the same sequence, perhaps with more behind them.
   */
  write(parcels: readonly Parcel[], sequence: number): Promise<readonly RefusedEvent[]>
  /** May be called at any moment, and more than once. */
  close(): Promise<void>
}

/** A sink's own state in the store, as plain data. It is committed as the parcels of a write leave their queue. */
export interface Memo {
  get(): unknown
  set(value: unknown): void
  /** Commits it now. */
  save(): Promise<void>
}

export interface SinkContext {
  /** Everything that feeds this sink is a data set read from its start. It holds until a memo is committed. */
  readonly fresh: boolean
  /** The queue and the memo outlive the process. */
  readonly durable: boolean
  readonly memo: Memo
  /** The handover with this id, unless it is over. */
  handover?(id: string): Handover | undefined
  /** With durable state it belongs to the state folder, and outlasts a reset. */
  readonly clientId: string
  readonly clock: Clock
  readonly log: Log
}

/** A sink's class gets `sc:format` with `rdfs:subClassOf sc:Formatted`. */
export interface SinkSettings extends Settings {
  readonly format?: FormatSettings
}

export interface SinkDefinition<S extends Settings = Settings> {
  /** What its `sc:format` has to make. The default is messages. */
  readonly medium?: Medium
  /** Encodes in place of its `sc:format`, if these settings ask for that. What it throws is retried. */
  encoders?(settings: S): ((schema: EventSchema) => Promise<Encoder | Unusable>) | undefined
  /** The terms that `encoders` goes by. Sinks with one destination must agree on them, as on the format. */
  readonly encodingTerms?: readonly string[]
  readonly keyed?: boolean
  /** A stream that publishes here keeps durable state by default. */
  readonly isBroker?: boolean
  /** The names of the event's properties that it takes as `values`. */
  needs?(settings: S): readonly string[]
  /** Names the destination in messages, without secrets. */
  label(settings: S): string
  check?(settings: S): readonly Objection[]
  create(settings: S, context: SinkContext): Promise<Sink>
}

export const eventId = (parcel: Parcel, index: number) => `${parcel.idPrefix}${parcel.first + index}`

/** One event's JSON, without its line feed. */
export function eventBytes({ bytes, ends }: Parcel, index: number): Buffer {
  const start = index === 0 ? 0 : ends[index - 1]
  return Buffer.from(bytes.buffer, bytes.byteOffset + start, ends[index] - start - 1)
}

/** One event as a message in the sink's format. Pass over one that has none: it is a dead letter already. */
export function payloadOf(parcel: Parcel, index: number): Buffer | undefined {
  if (!parcel.payloads) return eventBytes(parcel, index)
  const bytes = parcel.payloads[index]
  return bytes && asBuffer(bytes)
}

/** The events as a part of a file in the sink's format. */
export const fileBytes = (parcel: Parcel) => (parcel.file ?? parcel).bytes

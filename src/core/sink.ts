import type { UrlSyntax } from './address.ts'
import { asBuffer } from './buffer.ts'
import type { Clock } from './clock.ts'
import type { Unusable } from './errors.ts'
import type { EventSchema, Rows } from './event-schema.ts'
import type { EncodedRows, Encoder, FileFrame, Footer, FormatSettings, Medium, RowEncoder } from './format.ts'
import type { Log } from './log.ts'
import type { Objection, Settings } from './settings.ts'
import type { Guard } from './source.ts'
import type { SourceTransaction } from './transaction.ts'

/** Consecutive events of one sensor, as a sink gets them. */
export interface Parcel {
  readonly sensor: string
  /** An event's id is this prefix followed by `first` plus its index. */
  readonly idPrefix: string
  readonly first: number
  /** JSON Lines. For a sink that takes rows or another format, this and `ends` are made on first use. */
  readonly bytes: Uint8Array
  /** Where each event's line ends in `bytes`, its line feed included. */
  readonly ends: Uint32Array
  /** The time of each event. Its length is their count. */
  readonly times: Float64Array
  /** The id of the source's transaction that carries it. The parcels of one write all have the same, or none. */
  readonly handover?: string
  /** Present when the sensor has a key and the sink is `keyed`. */
  readonly keys?: readonly string[]
  /** For each property that the sink `needs`, its text in each event. */
  readonly values?: readonly (readonly (string | null)[])[]
  /** The digest of the schema that its events were published under. */
  readonly outline?: string
  /** The events as the sink's `medium` asks for them. Use `payloadOf`, `fileBytes` and `rowsOf`. */
  readonly payloads?: readonly (Uint8Array | undefined)[]
  readonly file?: FileFrame & EncodedRows
  readonly rows?: Rows
  /** If the sink's `medium` is a file: as `file`, for these events alone. Those that are dead letters stay out. */
  filePart?(indexes: readonly number[]): FileFrame & EncodedRows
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
  /** A file in the sink's format starts with `head`. The sink ends it with `footer`, at the latest in `close`. */
  open(head?: Uint8Array, footer?: Footer): Promise<void>
  /**
   * Resolves once the other end has every event but the refused ones. Calls never overlap. `sequence` counts
   * the queue's earlier parcels. After a failure or a crash, the same parcels come again under the same
   * sequence, perhaps with more behind them. For exactly once, store it under `context.clientId` in the
   * transaction that holds the events, and skip the parcels below it.
   */
  write(parcels: readonly Parcel[], sequence: number): Promise<readonly RefusedEvent[]>
  /**
   * For work on what it has taken, such as finishing a file. It is called when every write is committed, and none
   * will come again: after each, at the time that it gives, and with `isLast` at the end of the run.
   */
  settle?(isLast: boolean): Promise<number>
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

/** What the runtime tells a sink when it is created. */
export interface SinkContext {
  /** Everything that feeds this sink is a data set read from its start. It holds until a memo is committed. */
  readonly fresh: boolean
  /** The run reads only data sets. */
  readonly finite?: boolean
  /** Ask it about each file that the model does not spell out. */
  readonly guard?: Guard
  /** The queue and the memo outlive the process. */
  readonly durable: boolean
  readonly memo: Memo
  /** Of the sensors that publish here. Events that were queued under an earlier model keep its schema. */
  readonly schemas: readonly EventSchema[]
  /** Of its `sc:format`. */
  readonly mediaType?: string
  /** The transaction with this id, unless it is over. */
  transaction?(id: string): SourceTransaction | undefined
  /** With durable state it belongs to the state folder, and outlasts a reset. */
  readonly clientId: string
  readonly clock: Clock
  readonly log: Log
}

/** A sink's class gets `sc:format` with `rdfs:subClassOf sc:Formatted`. */
export interface SinkSettings extends Settings {
  readonly format?: FormatSettings
}

/** How `--sink` names a sink. The empty scheme stands for a plain path. */
export interface SinkUrl extends UrlSyntax {
  /** The terms that the URL states, by their local names, or nothing if it lacks a part. */
  terms(url: string): Readonly<Record<string, string>> | undefined
}

/**
 * A destination, for `sc:sink [ a CLASS ]`. Only `label` and `create` are needed.
 *
 * @example
 * const Lines: SinkDefinition<Settings & { url: string }> = {
 *   label: ({ url }) => publicUrl(url),
 *   create: async ({ url }) => ({
 *     open: async () => {},
 *     async write(parcels) {
 *       for (const parcel of parcels) await sendJsonLines(url, parcel.bytes)
 *       return []
 *     },
 *     close: async () => {},
 *   }),
 * }
 */
export interface SinkDefinition<S extends Settings = Settings> {
  /**
   * What it takes: `messages` (the default) or a `file` in its `sc:format`, or `rows`, which need no format.
   * Read a parcel with `payloadOf`, `fileBytes` or `rowsOf` to match.
   */
  readonly medium?: Medium | 'rows'
  /**
   * Its schemes for `--sink`, with the default ports that `--allow-host` goes by. The terms that a URL gives
   * get the checks and defaults of a model's.
   */
  readonly url?: SinkUrl
  /** Encodes in place of its `sc:format`, if these settings ask for that. What it throws is retried. */
  encoders?(settings: S): ((schema: EventSchema) => Promise<Encoder | RowEncoder | Unusable>) | undefined
  /** The terms that `encoders` goes by. Sinks with one destination must agree on them, as on the format. */
  readonly encodingTerms?: readonly string[]
  /** Two sinks with one label that differ in one of these each get a queue and a connection of their own. */
  readonly deliveryTerms?: readonly string[]
  /** As those, but they may hold secrets, so such sinks are told apart by their sensors' names. */
  readonly loginTerms?: readonly string[]
  /** About how much one write takes while data sets are loaded, if not 1 MiB. */
  readonly bytesPerBulkWrite?: number
  /** Its parcels have `keys`. */
  readonly keyed?: boolean
  /** A stream that publishes here keeps durable state by default. */
  readonly isBroker?: boolean
  /** The names of the event's properties that it takes as `values`. */
  needs?(settings: S): readonly string[]
  /** Beside their `medium`, its parcels have `rows`. */
  needsRows?(settings: S): boolean
  /** Adds what follows from the settings and the events. A plan has the result, and so does each function here. */
  complete?(settings: S, schema: EventSchema): S
  /** What its line in `explain` says beside its label and format. */
  explain?(settings: S, schema: EventSchema): readonly string[]
  /** With this memo it has yet to `settle`, so it is run even if the model no longer names it. */
  isUnsettled?(memo: unknown): boolean
  /**
   * Names the destination in messages, without secrets. Sinks with one label share a queue and a connection.
   */
  label(settings: S): string
  /** Called for each sensor that publishes here, with the schema of its events. */
  check?(settings: S, schema: EventSchema): readonly Objection[]
  /** Imports its client library here, and leaves connecting to `open`. */
  create(settings: S, context: SinkContext): Promise<Sink>
}

/** The id of a parcel's event, which stays the same if it is sent again. */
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

/** The events as a table, for a sink whose `medium` is rows. */
export const rowsOf = (parcel: Parcel) => parcel.rows as Rows

/** For a `SinkUrl` of the form `scheme://host:port/topic`. */
export function urlAndTopic(text: string) {
  const [, url, topic] = text.match(/^([^/]+\/\/[^/]*)\/(.+)$/s) ?? []
  return topic ? { url, topic } : undefined
}

import type { AddressOptions, SourceUrl } from './address.ts'
import type { Partitions, Position } from './batch.ts'
import type { Clock } from './clock.ts'
import type { Discovery } from './discovery.ts'
import type { CellTerms, FieldObjection, RawField, UnitsAt } from './format.ts'
import type { Log } from './log.ts'
import type { ValueType } from './schema.ts'
import type { Settings } from './settings.ts'
import type { Escape } from './template.ts'
import type { Downstream, SourceTransaction } from './transaction.ts'

/** One file, reply or message. */
export interface Document {
  /** How a dead letter names it, such as `{ file }` or `{ topic }`. */
  readonly position: Position
  /** A file of this machine that holds just its bytes, for a format that does not read them in order. */
  readonly path?: string
  /** Raw properties that the protocol supplies, such as the `{name}` parts of a topic. */
  readonly values?: ReadonlyMap<string, string | null>
  /**
   * Set on a document that may be delivered again from its start, after a retry or a restart.
   * The runtime then passes over the records that it has already taken.
   */
  readonly id?: string
  /** It may come again even after its end, so its count is kept until a delivery's `remember` leaves it out. */
  readonly mayReturn?: boolean
  /** It holds no record in any format. It is delivered only to be acknowledged in its turn. */
  readonly ignored?: boolean
  /** The format that it says it is in, by the name of its class. */
  readonly format?: string
  /** The Avro schema that it was written with, after any that this refers to. */
  readonly schema?: readonly string[]
  /** From a schema that its decoder does not see. */
  readonly unitsAt?: UnitsAt
  /** A header without a described column stops the run, rather than rejecting this document's records. */
  readonly strict?: boolean
  /** The encoding that its sender names. */
  readonly charset?: string
}

/** A whole message, or a piece of a longer document. The runtime may keep `bytes`, so never reuse them. */
export interface Chunk {
  /** The same object for every chunk of one document. */
  readonly document: Document
  readonly bytes: Uint8Array
  readonly last: boolean
  /** Set by `typedRecord`. `bytes` is then its JSON, which is made only when asked for. */
  readonly record?: unknown
  /** Why values of that record are missing, by their names as a `RawField` has them. */
  readonly badValues?: ReadonlyMap<string, string>
  /** Why a whole message cannot be read in any format. It is one rejected record. */
  readonly flaw?: string
  /** The message as it came, before its source took the bytes out. A retry hands it to `unwrap`. */
  readonly wrapped?: Uint8Array
  /** Called once all its records are committed, in the order of delivery. */
  acknowledge?(): void
  /** Called before its delivery's `checkpoint` is read, with the number of records in its document so far. */
  decoded?(records: number): void
}

/** All that has arrived since the last delivery. */
export interface Delivery {
  readonly chunks: readonly Chunk[]
  /**
   * Plain data that is committed with these records, and handed to the next `read`. Of a long list `entries` in it,
   * whose items are frozen and have an `id`, only the changes are written. Those come back in any order.
   */
  readonly checkpoint?: unknown
  /** In its place, where each chunk is a whole message: the checkpoint once so many of them are taken. */
  checkpointAfter?(chunks: number): unknown
  /**
   * For endpoints that share one connection, as Kafka's partitions do. The source keeps their positions in
   * its checkpoint and names them here, so that each has its own watermark. They back off together when
   * `read` throws, or one by one if the source gives each a `Backoff`.
   */
  readonly partitions?: Partitions
  /** The same for all deliveries of a round. */
  readonly transaction?: SourceTransaction
  /** Messages that it passed over since they are no records, such as tombstones. They count as skipped. */
  readonly skipped?: number
  /** If given, no document will come again but those with these ids. */
  readonly remember?: readonly string[]
  /** How much of a finite input has been delivered, from 0 to 1. */
  readonly fraction?: number
}

/** One attempt to read, from a connection to its end. */
export interface Reading {
  /** That of the last delivery that was committed. At first there is none. */
  readonly checkpoint: unknown
  /** On abort, disconnect and return. */
  readonly signal: AbortSignal
  /** Tells the runtime that the source is reachable, before it has anything to deliver. */
  connected(): void
}

/** A source neither parses nor retries. When `read` throws, the runtime backs off and calls it again. */
export interface Source {
  /** Reading it twice gives the same bytes and costs little. */
  readonly rereadable?: boolean
  /** The next delivery is asked for only when there is room for it. Returning ends the input. */
  read(reading: Reading): AsyncIterable<Delivery>
}

/** Bounds a model that is not fully trusted. Each throws a `FatalError` for what may not be reached. */
export interface Guard {
  file(path: string): void
  url(url: string): void
}

/** One of `count` workers that divide an input among them. `index` counts from 0. */
export interface Shard {
  readonly index: number
  readonly count: number
}

/** What the runtime tells a source when it is created. */
export interface SourceContext {
  /** Ask it about each file or address that the model does not spell out: a glob's match, a redirect, a link. */
  readonly guard?: Guard
  /**
   * What the raw data model describes, with any terms that the plugin adds to `sc:RawProperty`, for a source
   * that asks for values by name. It is empty while `guess` samples the source, which should then yield all
   * that it has.
   */
  readonly fields: readonly RawField[]
  /** In a fleet, the values of this endpoint's row. */
  readonly row?: ReadonlyMap<string, string | null>
  /** This is only a sample. It must leave no session behind, and take nothing from another consumer. */
  readonly throwaway?: boolean
  /** A data set is read once; a stream never ends. */
  readonly finite: boolean
  /** Names this feed to a broker, and is the same after a restart. */
  readonly clientId: string
  /** Checkpoints outlive the process. */
  readonly durable: boolean
  /** What becomes of a record depends on those before it, so no other worker may take some of them. */
  readonly stateful?: boolean
  /** All that state is `sc:dedupe`, so to share the records risks a double, and never a wrong value. */
  readonly onlyDedupes?: boolean
  readonly shard?: Shard
  /** The run prints in place of the model's sinks and keeps no state, so what it took from others would be lost. */
  readonly dryRun?: boolean
  /** The files that this run writes, which no source may read. */
  readonly written: readonly string[]
  /** Those of the format that will read its bytes. */
  readonly mediaTypes?: readonly string[]
  /**
   * Counts an occasion on which records may have been lost on their way here. Warn only of the first. The
   * report has the counts under `lapses`.
   */
  countLapse?(kind: string): void
  readonly clock: Clock
  readonly log: Log
}

/** One of the devices or addresses that a source reads. It has its own position, back-off and watermark. */
export interface Endpoint<S extends Settings = Settings> {
  /** Its position is saved under it, and messages show it. So it holds no secret. */
  readonly name: string
  readonly settings: S
}

/**
 * A protocol, for `sc:protocol [ a CLASS ]`. Only `create` is needed.
 *
 * @example
 * const Gauge: SourceDefinition<Settings & { url: string }> = {
 *   endless: true,
 *   create: async ({ url }, { clock }) => ({
 *     async *read({ signal }) {
 *       while (!signal.aborted) {
 *         const bytes = await askGauge(url, signal)
 *         yield { chunks: [{ document: { position: { url } }, bytes, last: true }] }
 *         await clock.sleep(1000, signal)
 *       }
 *     },
 *   }),
 * }
 */
export interface SourceDefinition<S extends Settings = Settings> {
  /** It yields a `typedRecord` for each record, so its raw data model has no `sc:format`. */
  readonly typed?: boolean
  /** It never ends, so `check` refuses it as a data set, and the editor offers it only for streams. */
  readonly endless?: boolean
  /** It reads only files of this machine, so `test` reads its data set where there is no sample. */
  readonly local?: boolean
  /**
   * Its schemes with their default ports, which `--allow-host` goes by, and the terms that a URL gives.
   * Without it, `guess` takes no URL for this protocol.
   */
  readonly url?: SourceUrl
  /** The terms that a new stream starts with, in the editor and over the HTTP API. */
  readonly streamTerms?: Readonly<Record<string, string>>
  readonly sampling?: {
    /** Messages may be slow to come, so `guess` waits for as long as `--wait` says. */
    readonly waits?: boolean
    /** Of all that it `provides`, `guess` describes only this value, and only if it tells devices apart. */
    readonly key?: string
  }
  /** The names of the raw properties that its documents carry as `values`. A final `*` stands for any text. */
  provides?(settings: S): readonly string[]
  /** How a value of a fleet's row is written in a term with a syntax of its own, such as a topic or a body. */
  readonly escapeValue?: Escape
  /** The one among them that is the event time of a sensor which names none. */
  readonly eventTime?: string
  /**
   * The terms that say what a position is a position in. With another value, a saved one is void.
   * `since.nextFrom` is a term of the node under `since`. By default, `path` and `url`.
   */
  readonly positionTerms?: readonly string[]
  /** The terms that say what is measured. With another value, the state of the steps is void too. A URL's host is no part of it. */
  readonly seriesTerms?: readonly string[]
  /** The raw properties that name a record's series. State that has one of them for a key outlives such a change. */
  readonly seriesKeys?: readonly string[]
  /**
   * Its terms of a raw property that say which value that is, such as an address. With another, the state
   * that rests on the value is void. Stated on a list, they hold for its items. A fleet fills each `{column}`
   * in them.
   */
  readonly propertyTerms?: readonly string[]
  /** The type that those terms give a property which states none. */
  typeOf?(terms: CellTerms): ValueType | undefined
  /** How it reads, for its line in `explain`. */
  explain?(settings: S, finite: boolean, fields: readonly RawField[]): string
  /** What is wrong with its settings or the raw properties. It connects to nothing. */
  check?(
    settings: S,
    finite: boolean,
    format: Settings,
    fields: readonly RawField[],
  ): readonly FieldObjection[]
  /**
   * For `guess`: the values of a typed source, as it describes them itself. Where it gives nothing, the
   * source is sampled. It bounds its own time, and listens for `wait` seconds at most.
   *
   * @example
   * discover: async () => ({
   *   properties: [{ name: 'flow', type: 'double', unit: 'L-PER-MIN', terms: { register: 4 } }],
   * })
   */
  discover?(
    settings: S,
    context: SourceContext,
    options: AddressOptions & { readonly wait: number; readonly isForForm?: boolean },
  ): Promise<Discovery | undefined>
  /** Makes a chunk of a `wrapped` message again, when its dead letter is retried. */
  unwrap?(settings: S, document: Document, bytes: Buffer): Promise<Chunk>
  /** It stands in for its protocol in a preview, so of a fleet only the first row is read. */
  readonly isSample?: boolean
  /** It heeds the `shard` of its context. */
  readonly hasPartitions?: boolean
  /** A sample file with this ending is read by the source `type`, from these settings and its `path`. */
  readonly recording?: { readonly extension: string; readonly type: string }
  /**
   * Lists all its endpoints, and again whenever they change. Without it, the source is one endpoint. Each
   * gets its own `create`, `read`, client id and checkpoint. A data set's are read in turn, and a sample
   * comes from the first.
   * - One that throws backs off alone.
   * - A `FatalError` is logged, and the others go on. If the list is final, the run then ends with status 1.
   * - One that has ended or failed for good starts again with the next list that names it.
   * - One that leaves the list is stopped, and its position is kept in case it returns.
   * - One that is silent or down holds event time back for a minute, or for the sensor's `sc:idleTimeout`.
   */
  endpoints?(settings: S, context: SourceContext, signal: AbortSignal): AsyncIterable<readonly Endpoint<S>[]>
  /** Imports its client library here, so that only models that need it pay for it. */
  create(settings: S, context: SourceContext, downstream?: Downstream): Promise<Source>
}

import type { Unusable } from './errors.ts'
import type { EventSchema, PlainEvent, Rows } from './event-schema.ts'
import { isFloat, type Path, type Scalar, type ValueType } from './schema.ts'
import type { Objection, Settings } from './settings.ts'
import type { Document } from './source.ts'

/** A value times `factor`, plus `offset`, is in this QUDT unit. */
export interface UnitMeaning {
  readonly unit: string
  readonly factor: number
  readonly offset: number
}

export type UnitSymbols = Readonly<Record<string, readonly UnitMeaning[]>>

/** The terms of a raw property that say where its value stands and how it is spelled. */
export interface CellTerms extends Settings {
  readonly unit?: string
  readonly missingValue?: readonly Scalar[]
  readonly required?: boolean
  readonly namePattern?: string
  readonly column?: number
  /** How many enclosing objects out from the record, or `true` for the root. */
  readonly outer?: boolean | number
  readonly preamble?: string
  readonly fillDown?: boolean
  /** Milliseconds, or the raw property that has them. */
  readonly step?: number | { readonly from: string }
  readonly elapsed?: { readonly from: string }
  readonly year?: number
  readonly parts?: readonly Path[]
  readonly pattern?: string
  readonly timeFormat?: string
  readonly timeZone?: string
  readonly epoch?: number
  readonly localEpoch?: boolean
}

/** In a raw field's path: every item of the list. */
export const EACH = null

/** One leaf of the raw data model. Its index among the fields is its column in the batch. */
export interface RawField {
  /** For messages. */
  readonly name: string
  readonly path: readonly (string | typeof EACH)[]
  readonly type: ValueType
  /** The protocol supplies it, or it is `within` another value, so decoders leave it alone. */
  readonly supplied: boolean
  /** The column of the text whose bytes hold it, under `sc:decode`. */
  readonly within?: number
  /** It is the unit of the value at `path`. Its one part is sought from the enclosing object outward. */
  readonly isUnit?: boolean
  readonly terms: CellTerms
}

/** The QUDT units that a record's own schema can mean for the value at a path, the usual one first. */
export type UnitsAt = (path: RawField['path']) => readonly string[]

/** Its column is a Float64Array. */
export const holdsDoubles = ({ type, path }: RawField) =>
  !path.includes(EACH) && (isFloat(type) || type === 'dateTime')

export interface FormatSettings extends Settings {
  readonly missingValue?: readonly Scalar[]
  readonly maxRecordSize: number
  readonly encoding?: string
  /** The records are those of a typed source, so a value that does not fit is missing, and its record stays. */
  readonly isTyped?: boolean
}

/** Why a value of a typed record is missing. */
export interface BadValue {
  readonly column: number
  /** What came in its place, if anything did. */
  readonly value?: unknown
  readonly why: string
}

/** How the text of a document writes numbers. */
export interface NumberNotation {
  readonly decimalChar?: string
  /** The byte that may be taken for the decimal mark without asking. */
  readonly plainMark: number
  /** The number with a decimal point and no groups. Other text comes back as it is. */
  normalise(text: string): string | Unusable
}

/** A record's keys with the kind of value that each holds, in the format's own words. */
export type Layout = ReadonlyMap<string, string>

/** Makes a document that holds one record alone, from its text. `format` are terms that hold for that document. */
export type Framing = (raw: string) => {
  readonly text: string | Uint8Array
  readonly format?: Readonly<Record<string, unknown>>
}

/**
 * A framing as plain data: text around the record's own, the whole document, or the JSON objects that enclose the
 * record. It costs nothing until a dead letter needs it, whereas with durable state a function is called for each row.
 */
export type Frame = Pick<ReturnType<Framing>, 'format'> &
  (
    | { readonly before: string; readonly after: string }
    | { readonly text: string | Uint8Array }
    | { readonly scopes: readonly object[]; readonly key?: string; readonly label?: string }
  )

/** Records whose cells are ranges of one buffer. An empty range is a missing value. */
export interface PlainRun {
  readonly bytes: Buffer
  readonly count: number
  /** For each row, `stride` numbers: the start and end of each cell, and then of the row. */
  readonly bounds: Int32Array
  readonly stride: number
  /** For each column of the batch, its cell, or -1. */
  readonly cells: readonly number[]
  /** What each cell is, in a format that says so. */
  readonly kinds?: readonly ('string' | 'number' | 'boolean' | undefined)[]
}

/** What a decoder writes records into. Start a row, then set its cells; those not set are missing. */
export interface RowWriter {
  /** For the cells set from here on. Without one, numbers in text have a decimal point and no groups. */
  notation?: NumberNotation
  /** For the rows started from here on. Without one, a dead letter can be retried only if its whole message is kept. */
  framing?: Frame | Framing
  /** In a quick look at the order of the records, the columns that are read. A flaw elsewhere may then go unseen. */
  readonly only?: ReadonlySet<number>
  /** `raw` is kept for a dead letter: text, a range of bytes, or a value that is shown as JSON. */
  start(line: number, raw: unknown, from?: number, to?: number): void
  /** Takes text or a parsed value, in arrays where the field is in a list, and checks it against the type. */
  set(column: number, value: unknown): void
  /** As `set`, for text that is still bytes. */
  setBytes(column: number, bytes: Buffer, from: number, to: number): void
  /** For a fast path: as `start` and `set` for each of its rows, which stand on consecutive lines. */
  addRun(run: PlainRun, firstLine: number): void
  /** Rejects the row because of one cell. Of a typed record it costs only that cell, unless that is required. */
  refuse(column: number, value: unknown, why: string): void
  /** Rejects the row as unreadable. */
  reject(reason: string): void
  /** The rows from here on are another series, so `sc:step` counts from 0 again. */
  startSeries?(): void
  /** Reports the layout of the rows from here on, for the watch on drift. */
  layout(layout: Layout): void
  /** Whether the value would do for the column. It writes nothing. */
  accepts(column: number, value: unknown): boolean
  /** From here on, rejects each row that has bytes which are not valid in the stated encoding. */
  expectInvalidText?(): void
  /** Tells the user of an assumption, once. */
  warn(message: string): void
}

/** The rows that come out never depend on where the bytes are cut. Bad input is a rejected row, not a throw. */
export interface DocumentReader {
  write(bytes: Buffer): void
  end(): void
  /** After `end`, writes a portion of the rows that are left, and says whether there are more. */
  drain?(): boolean
}

/** Reads the documents of one input. */
export interface Decoder {
  /** Several documents may be open at once. */
  open(document: Document): DocumentReader
  /** A fast path for a document that comes in one piece. If it gives false, it has written nothing. */
  readWhole?(bytes: Buffer): boolean
}

export interface DecoderContext {
  /** The whole input is there already, so looking ahead keeps no record waiting. */
  readonly isAtRest: boolean
  /** Names a plugin's format in messages. */
  readonly owner?: string
  now(): number
}

export type FieldObjection = Objection & { readonly field?: RawField }

/** A file holds many events after one head. A message holds one, and stands alone. */
export type Medium = 'file' | 'messages'

/**
 * What a file ends with. Its state is plain data that is committed with each part of the file. `sc:File`
 * writes the footer when the run ends, and the next run on that state folder cuts it off and goes on. So a
 * file has no footer while a run is going, or after a kill.
 *
 * Events and footer must give the same bytes each time, since that is how a write that was cut short is
 * known. A pipe is refused, and so is a file that has to be appended to and that the state folder does not
 * know.
 */
export interface Footer<State = unknown> {
  /**
   * The state after one more part, with the `summary` that `encodeRows` gave for it. At first there is none.
   */
  add(state: State | undefined, part: { offset: number; length: number; summary?: unknown }): State
  bytes(state: State | undefined): Uint8Array
}

/** What stands around the events of a file. */
export interface FileFrame {
  /**
   * What a file starts with. A file that starts otherwise is not appended to, so the head must tell apart the
   * schemas that cannot share a file.
   */
  readonly head?: Uint8Array
  readonly footer?: Footer
}

/** Writes one event at a time. A `RowEncoder` is faster. */
export interface Encoder extends FileFrame {
  /** `json` is the same event as JSON. An `Unusable` makes it a dead letter. */
  encode(event: PlainEvent, json: Uint8Array): Uint8Array | Unusable
  /** Encoded events as they follow one another in a file. Without it, each is a line. */
  join?(events: readonly Uint8Array[]): Uint8Array
}

export interface EncodedRows {
  /** A part of a file, or the messages one after the other. */
  readonly bytes: Uint8Array
  /** For messages: where each row's ends in `bytes`. A refused row has no bytes. */
  readonly ends?: Uint32Array
  /** What the footer needs to know of this part. */
  readonly summary?: unknown
}

/** Encodes many events at once, and is faster for it: no JSON is written or parsed on the way. */
export interface RowEncoder extends FileFrame {
  /** A row that it refuses becomes a dead letter. */
  encodeRows(rows: Rows, refuse: (row: number, reason: string) => void): EncodedRows
}

/**
 * How a format writes events, as the `sc:format` of a sink.
 *
 * @example
 * const encoding: Encoding = {
 *   mediaType: 'text/plain',
 *   terms: [],
 *   create: async () => ({ encode: (event) => Buffer.from(Object.values(event).join(' ')) }),
 * }
 */
export interface Encoding<S extends Settings = Settings> {
  readonly mediaType: string
  /** The format's terms that bear on writing. To state another on a sink is an error. */
  readonly terms: readonly string[]
  /** It has no form for a message, so only a sink of files takes it. */
  readonly isFileOnly?: boolean
  check?(settings: S, schema: EventSchema): readonly Objection[]
  /** An `Unusable` says why no event of this schema can be written. */
  create(settings: S, schema: EventSchema, medium: Medium): Promise<Encoder | RowEncoder | Unusable>
}

/** A format that reads a stream of chunks into columns. For whole messages, `messageFormat` is simpler. */
export interface FormatDefinition<S extends FormatSettings = FormatSettings> {
  /** Its terms that tell one record from the next. A position in a file is a count of records, so it rests on them. */
  readonly countingTerms?: readonly string[]
  /** What to ask a server for. */
  readonly mediaTypes?: readonly string[]
  /** The format's own symbols for units. Under `sc:unitFrom` they go before the usual spellings. */
  readonly unitSymbols?: UnitSymbols
  /** Without it, the format is only read. */
  readonly encoding?: Encoding<S>
  check?(settings: S, fields: readonly RawField[]): readonly FieldObjection[]
  create(settings: S, fields: readonly RawField[], rows: RowWriter, context: DecoderContext): Promise<Decoder>
}

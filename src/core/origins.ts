// Where the rows of a batch came from, as plain data. Few rows ever need their origin, so it is worked out on
// demand, by `originOf`.
import type { Column, Origin, Position } from './batch.ts'
import type { Frame } from './format.ts'
import type { Structure } from './schema.ts'

/** Rows that share a document and a buffer. */
export interface OriginRun {
  readonly firstRow: number
  readonly position: Position
  readonly values?: ReadonlyMap<string, string | null>
  readonly raw: unknown
  readonly frame?: Frame
  readonly decimalChar?: string
}

/** A message that is kept whole for a retry of the rows from `from` to `to`. */
export interface KeptMessage {
  readonly from: number
  readonly to: number
  readonly bytes: Uint8Array
  readonly isWrapped: boolean
}

export interface DecodedOrigins {
  readonly kind: 'decoded'
  /** How many records the feed had before these. */
  readonly first: number
  readonly runs: readonly OriginRun[]
  /** For each row: its line, and the start and end of its bytes. */
  readonly spans: Float64Array
  /** Only with durable state. */
  readonly retry?: { readonly feed: string; readonly messages: readonly KeptMessage[] }
}

/** Rows that have been through the external sort. Each has its origin packed at its offset. */
export interface PackedOrigins {
  readonly kind: 'packed'
  readonly first: number
  readonly rows: readonly Uint8Array[]
  readonly offsets: readonly number[]
  readonly files: readonly string[]
}

/** The events of a sensor, as the input of another. */
export interface EventOrigins {
  readonly kind: 'events'
  /** How many rows the sensor's earlier batches had. */
  readonly first: number
  readonly from: Origins
  readonly sensor: string
  readonly event: Structure
  readonly columns: readonly Column[]
  /** Only with durable state. */
  readonly layout?: string
}

export type Origins =
  | DecodedOrigins
  | PackedOrigins
  | EventOrigins
  | { readonly kind: 'sliced'; readonly from: Origins; readonly start: number }
  | { readonly kind: 'listed'; readonly list: readonly Origin[] }
  | {
      readonly kind: 'picked'
      readonly from: readonly Origins[]
      /** For each row, its row in one of those, and in which if they are several. */
      readonly rows: Uint32Array
      readonly parts?: Uint32Array
    }

/** One row of a batch. */
export interface RowRef {
  readonly origins: Origins
  readonly row: number
}

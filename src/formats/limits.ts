import { decodeText } from '../core/encoding.ts'
import type { RowWriter } from '../core/format.ts'

/** The ontology's defaults, for reading a sample that has no model yet. */
export const DEFAULT_LIMITS = {
  maxRecordSize: 1 << 24,
  maxRecordLines: 1000,
  maxColumns: 16_384,
  maxDepth: 500,
  maxHeldSize: 1 << 26,
  maxUnpackedSize: 2 ** 32,
}

/** How much of an oversized record its dead letter keeps. */
export const KEPT_OF_OVERSIZED = 1024

const over = (what: string, term: string) => `${what}. Raise sc:${term} if that is right`

export const tooLong = (limit: number) => over(`the record is longer than ${limit} bytes`, 'maxRecordSize')

export const tooDeep = (limit: number) => over(`the record is nested more than ${limit} deep`, 'maxDepth')

export const tooWide = (limit: number) => over(`the row has more than ${limit} columns`, 'maxColumns')

export const tooMuchHeld = (what: string, limit: number) =>
  over(`${what} more than ${limit} bytes`, 'maxHeldSize')

export const tooMuchUnpacked = (what: string, limit: number) =>
  over(`${what} unpacks to more than ${limit} bytes`, 'maxUnpackedSize')

export const headOf = (bytes: Buffer, limit: number) =>
  decodeText(bytes.subarray(0, Math.min(limit, KEPT_OF_OVERSIZED)))

export function rejectRecord(rows: RowWriter, line: number, raw: string, reason: string): void {
  // Its text may be only the record's head, which must never be read as the record.
  const { framing } = rows
  rows.framing = undefined
  rows.start(line, raw)
  rows.reject(reason)
  rows.framing = framing
}

// One value at a fixed place in some bytes: of a message, of a decoded text, or of Modbus registers.
import { decodeText } from '../../core/encoding.ts'
import { Unusable } from '../../core/errors.ts'
import type { Scalar, ValueType } from '../../core/schema.ts'
import type { Objection } from '../../core/settings.ts'
import { plural } from '../../core/text.ts'
import { shortestDecimal } from '../../scalars/float.ts'

const exact = (whole: bigint) => (Number.isSafeInteger(Number(whole)) ? Number(whole) : whole)

/** A string ends at its first zero, and is often filled up with spaces. */
const text = (bytes: Buffer) => decodeText(bytes).split('\0')[0].trimEnd()

const TYPES = {
  int8: { size: 1, type: 'int', read: (bytes) => bytes.readInt8() },
  int16: { size: 2, type: 'int', read: (bytes) => bytes.readInt16BE() },
  int32: { size: 4, type: 'int', read: (bytes) => bytes.readInt32BE() },
  int64: { size: 8, type: 'long', read: (bytes) => exact(bytes.readBigInt64BE()) },
  uint8: { size: 1, type: 'int', read: (bytes) => bytes.readUInt8() },
  uint16: { size: 2, type: 'int', read: (bytes) => bytes.readUInt16BE() },
  uint32: { size: 4, type: 'long', read: (bytes) => bytes.readUInt32BE() },
  uint64: { size: 8, type: 'integer', read: (bytes) => exact(bytes.readBigUInt64BE()) },
  float32: { size: 4, type: 'double', read: (bytes) => shortestDecimal(bytes.readFloatBE()) },
  float64: { size: 8, type: 'double', read: (bytes) => bytes.readDoubleBE() },
  string: { size: 0, type: 'string', read: text },
} satisfies Record<string, { size: number; type: ValueType; read(bigEndian: Buffer): Scalar }>

export const BYTE_ORDERS = ['ABCD', 'CDAB', 'BADC', 'DCBA'] as const

/** The terms of a raw property that say where and how its bytes are stored. */
export interface BinaryTerms {
  readonly byteOffset?: number
  readonly binaryType?: keyof typeof TYPES
  readonly byteOrder?: (typeof BYTE_ORDERS)[number]
  readonly size?: number
  readonly bit?: number
}

export const BINARY_TERMS = ['byteOffset', 'binaryType', 'byteOrder', 'size', 'bit']

/** How many bytes must be there to read the value. */
export const bytesNeeded = ({ byteOffset = 0, binaryType = 'uint16', size = 0 }: BinaryTerms) =>
  byteOffset + (TYPES[binaryType].size || size)

export const typeOfBinary = ({ binaryType = 'uint16', bit }: BinaryTerms): ValueType =>
  bit === undefined ? TYPES[binaryType].type : 'boolean'

const swapsBytes = ({ byteOrder }: BinaryTerms) => byteOrder === 'BADC' || byteOrder === 'DCBA'

export function checkBinary(terms: BinaryTerms): Objection[] {
  const { binaryType = 'uint16', size, bit } = terms
  const bits = 8 * TYPES[binaryType].size
  const objections = {
    binaryType: binaryType === 'string' && !size && 'a "string" needs sc:size, its length in bytes',
    size: size && binaryType !== 'string' && `sc:size has no effect on a "${binaryType}"`,
    byteOrder: swapsBytes(terms) && size && size % 2 === 1 && 'to swap its bytes, sc:size must be even',
    bit:
      bit !== undefined &&
      (binaryType.includes('int')
        ? bit >= bits && `a "${binaryType}" has the bits 0 to ${bits - 1}. State a wider sc:binaryType`
        : `sc:bit needs an integer, not a "${binaryType}"`),
  }
  return Object.entries(objections).flatMap(([term, message]) => (message ? { term, message } : []))
}

/** The reader takes terms that `checkBinary` passes. A float that is no number comes as it is. */
export function createBinaryReader(terms: BinaryTerms): (bytes: Uint8Array) => Scalar | Unusable {
  const { byteOffset = 0, binaryType = 'uint16', byteOrder, bit } = terms
  const end = bytesNeeded(terms)
  const size = end - byteOffset
  const flip = size > 1 && swapsBytes(terms) ? 1 : 0
  // The words of a string are in reading order on any device.
  const swapsWords = size > 2 && binaryType !== 'string' && (byteOrder === 'CDAB' || byteOrder === 'DCBA')
  const { read } = TYPES[binaryType]
  let bigEndian: Buffer | undefined
  return (bytes) => {
    if (bytes.length < end) return new Unusable(`it needs ${plural(end, 'byte')}, and ${bytes.length} came`)
    bigEndian ??= Buffer.alloc(size)
    for (let i = 0; i < size; i++)
      bigEndian[i] = bytes[byteOffset + ((swapsWords ? i ^ (size - 2) : i) ^ flip)]
    return bit === undefined ? read(bigEndian) : ((bigEndian[size - 1 - (bit >> 3)] >> (bit & 7)) & 1) === 1
  }
}

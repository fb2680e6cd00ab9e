// What a column's stored values mean. hyparquet's own reading rounds decimals and drops a time's zone.
import { isUtf8 } from 'node:buffer'
import type { SchemaElement } from 'hyparquet'
import { parseFloat16 } from 'hyparquet/src/convert.js'
import { asBuffer } from '../../core/buffer.ts'
import { shortestDecimal } from '../../scalars/float.ts'
import { decimalText, Moment, TIME_TYPES, type TimeType } from '../avro/logical.ts'
import { parseExactly } from '../json/exact.ts'
import { DIGITS } from '../tree/values.ts'

export interface Meaning {
  /** Unless that is left to a look at the values, as for a time. */
  readonly type?: 'string' | 'boolean' | 'long' | 'double'
  read(stored: never): unknown
}

const JULIAN_DAY_OF_1970 = 2_440_588n
const NANOSECONDS_A_DAY = 86_400_000_000_000n

const exactly = (value: bigint) => (Number.isSafeInteger(Number(value)) ? Number(value) : value)
/** pandas writes NaN for a value that is missing. */
const unlessNan = (value: number) => (Number.isNaN(value) ? null : value)
const single = (value: number) => (Number.isFinite(value) ? shortestDecimal(value) : unlessNan(value))
const hex = (bytes: Uint8Array) => asBuffer(bytes).toString('hex')
const utf8 = (bytes: Uint8Array) => asBuffer(bytes).toString()
const textOrHex = (bytes: Uint8Array) => (isUtf8(bytes) ? utf8(bytes) : hex(bytes))

function timeTypeOf({ logical_type: logical, converted_type: converted }: SchemaElement) {
  if (logical?.type === 'TIMESTAMP')
    return `${logical.isAdjustedToUTC ? '' : 'local-'}timestamp-${logical.unit.toLowerCase()}`
  if (logical?.type === 'TIME') return `time-${logical.unit.toLowerCase()}`
  return (logical?.type ?? converted ?? '').toLowerCase().replace('_', '-')
}

function decimal(stored: number | bigint | Uint8Array, scale: number) {
  let bytes = stored instanceof Uint8Array ? asBuffer(stored) : undefined
  if (!bytes) {
    bytes = Buffer.alloc(8)
    bytes.writeBigInt64BE(BigInt(stored as bigint))
  }
  const text = decimalText(bytes, scale)
  return text.length <= 15 ? Number(text) : { [DIGITS]: text }
}

function json(bytes: Uint8Array): unknown {
  try {
    return parseExactly(utf8(bytes))
  } catch {
    return utf8(bytes)
  }
}

export function meaningOf(element: SchemaElement): Meaning {
  const { type, logical_type: logical, converted_type: converted } = element
  const name = logical?.type ?? converted
  const time = TIME_TYPES.get(timeTypeOf(element))
  if (time) return { read: (count: bigint) => new Moment(count, time) }
  if (name === 'DECIMAL') {
    const scale = logical?.type === 'DECIMAL' ? logical.scale : (element.scale ?? 0)
    return { type: scale > 0 ? 'double' : 'long', read: (stored: bigint) => decimal(stored, scale) }
  }
  if (name === 'JSON') return { read: json }
  if (name === 'FLOAT16')
    return { type: 'double', read: (bytes: Uint8Array) => unlessNan(parseFloat16(bytes) as number) }
  if (name === 'UUID')
    return {
      type: 'string',
      read: (bytes: Uint8Array) => hex(bytes).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    }
  const isUnsigned = logical?.type === 'INTEGER' ? !logical.isSigned : converted?.startsWith('UINT')
  switch (type) {
    case 'BOOLEAN':
      return { type: 'boolean', read: Boolean }
    case 'INT32':
      return { type: 'long', read: (value: number) => (isUnsigned ? value >>> 0 : value) }
    case 'INT64':
      return {
        type: 'long',
        read: (value: bigint) => exactly(isUnsigned ? BigInt.asUintN(64, value) : value),
      }
    case 'INT96': {
      const nanos = TIME_TYPES.get('timestamp-nanos') as TimeType
      const countOf = (value: bigint) =>
        ((value >> 64n) - JULIAN_DAY_OF_1970) * NANOSECONDS_A_DAY + BigInt.asIntN(64, value)
      return { read: (value: bigint) => new Moment(countOf(value), nanos) }
    }
    case 'FLOAT':
      return { type: 'double', read: single }
    case 'DOUBLE':
      return { type: 'double', read: unlessNan }
    default:
      // Older writers do not mark text as such.
      return { read: type === 'BYTE_ARRAY' ? textOrHex : hex }
  }
}

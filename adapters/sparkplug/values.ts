// The value of a metric, by its Sparkplug data type.
import {
  type BinaryTerms,
  bytesNeeded,
  createBinaryReader,
  type DiscoveredProperty,
  shortestDecimal,
  typeOfBinary,
  Unusable,
} from '../../src/plugin.ts'
import { type Metric, propertyOf } from './payload.ts'

/** The data types 1 to 10, and from `FIRST_ARRAY` on, their arrays. */
const NUMBERS = [
  'int8',
  'int16',
  'int32',
  'int64',
  'uint8',
  'uint16',
  'uint32',
  'uint64',
  'float32',
  'float64',
] as const
const [BOOLEAN, STRING, DATE_TIME, TEXT, UUID, DATA_SET, BYTES, FILE] = [11, 12, 13, 14, 15, 16, 17, 18]
const [FIRST_ARRAY, LAST_ARRAY] = [22, 34]

/** The arrays are in the order of their items' types. */
const itemTypeOf = (datatype: number) =>
  datatype >= FIRST_ARRAY && datatype <= LAST_ARRAY ? datatype - FIRST_ARRAY + 1 : undefined

/** Nothing for a type that has no place in a record. */
export function describeType(datatype = 0): Pick<DiscoveredProperty, 'type' | 'depth'> | undefined {
  const item = itemTypeOf(datatype)
  if (item) return { ...describeType(item), depth: 1 }
  if (NUMBERS[datatype - 1]) return { type: typeOfBinary({ binaryType: NUMBERS[datatype - 1] }) as 'int' }
  if (datatype === BOOLEAN) return { type: 'boolean' }
  if (datatype === DATE_TIME) return { type: 'dateTime' }
  return [STRING, TEXT, UUID, BYTES, FILE].includes(datatype) ? { type: 'string' } : undefined
}

/** A negative Int16 comes in 16 bits from some senders and in 32 from others, so only its own width counts. */
function integerOf({ intValue, longValue }: Metric, datatype: number): unknown {
  const whole = longValue ?? BigInt(intValue as number)
  if (datatype === DATE_TIME) return new Date(Number(whole))
  const [, unsigned, width] = /^(u?)int(\d+)$/.exec(NUMBERS[datatype - 1] ?? '') ?? []
  if (!width)
    return new Unusable(
      datatype ? 'it is an integer, unlike its type' : 'its type is not known before its birth',
    )
  const bits = Math.min(Number(width), longValue === undefined ? 32 : 64)
  return unsigned ? BigInt.asUintN(bits, whole) : BigInt.asIntN(bits, whole)
}

function arrayOf(bytes: Buffer, item: number): unknown {
  const broken = new Unusable('its bytes are no array of its type')
  if (item === STRING) return bytes.toString().split('\0').slice(0, -1)
  if (item === BOOLEAN) {
    const length = bytes.length < 4 ? Infinity : bytes.readUInt32LE()
    const bitAt = (_: unknown, i: number) => (bytes[4 + (i >> 3)] & (0x80 >> (i & 7))) > 0
    return length > 8 * (bytes.length - 4) ? broken : Array.from({ length }, bitAt)
  }
  const terms: BinaryTerms = { binaryType: NUMBERS[item - 1] ?? 'int64', byteOrder: 'DCBA' }
  const [size, read] = [bytesNeeded(terms), createBinaryReader(terms)]
  if (bytes.length % size > 0) return broken
  const items = Array.from({ length: bytes.length / size }, (_, i) => read(bytes.subarray(i * size)))
  return item === DATE_TIME ? items.map((time) => new Date(Number(time))) : items
}

/** As in OPC, the codes from 192 to 255 are good. */
const isGood = (quality: number) => quality >> 6 === 3

/** As `typedRecord` takes it. */
export function metricValue(metric: Metric, datatype = 0): unknown {
  const { floatValue, bytesValue } = metric
  const quality = propertyOf(metric, 'Quality')?.intValue
  if (quality !== undefined && !isGood(quality))
    return new Unusable(`its Quality is ${quality | 0}, which is not good`)
  if (metric.isNull) return null
  if (datatype === DATA_SET) return new Unusable('it is a DataSet, and those are not read')
  if ((metric.longValue ?? metric.intValue) !== undefined) return integerOf(metric, datatype)
  if (floatValue !== undefined) return shortestDecimal(floatValue)
  const item = itemTypeOf(datatype)
  if (bytesValue && item) return arrayOf(Buffer.from(bytesValue), item)
  return metric.doubleValue ?? metric.booleanValue ?? metric.stringValue ?? bytesValue ?? null
}

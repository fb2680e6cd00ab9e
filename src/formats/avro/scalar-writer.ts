// Which of Avro's types can hold a value of an event, and how it is written there.
import { instantOf } from '../../core/event-schema.ts'
import { isFloat, isInteger, isNumeric, type Leaf } from '../../core/schema.ts'
import { formatLocalIso } from '../../time/local-iso.ts'
import { isRoundedWhole } from '../pairing.ts'
import type { Output } from './binary.ts'
import { decimalBytes, TIME_TYPES } from './logical.ts'
import type { AvroType, Simple } from './schema.ts'

/** Gives nothing if the type cannot hold this very value. */
export type WriteScalar = (value: unknown, output: Output) => Output | undefined

const isNumber = (value: unknown) => typeof value === 'number' || typeof value === 'bigint'

function integer(bits: number): WriteScalar {
  const end = 2 ** (bits - 1)
  return (value, output) =>
    isNumber(value) && (typeof value === 'bigint' || Number.isInteger(value)) && value >= -end && value < end
      ? output.long(value)
      : undefined
}

/** With `isCount`, no digit may be lost. */
function float(size: 4 | 8, isCount: boolean): WriteScalar {
  return (value, output) => {
    if (!isNumber(value)) return undefined
    const near = size === 4 ? Math.fround(Number(value)) : Number(value)
    const isRounded = near > value || near < value
    return Number.isFinite(near) && !(isCount && isRounded) ? output.float(near, size) : undefined
  }
}

function decimal({ scale = 0, precision = Infinity, size }: Simple): WriteScalar {
  return (value, output) => {
    const bytes = isNumber(value) ? decimalBytes(value, scale, precision, size) : undefined
    return bytes && (size === undefined ? output.sized(bytes) : output.raw(bytes))
  }
}

function time({ kind, logical }: Simple, timeZone?: string): WriteScalar | undefined {
  if (kind === 'string' && !logical)
    return (value, output) => output.sized(formatLocalIso(instantOf(value), timeZone))
  const per = !logical ? 1n : logical.startsWith('timestamp') && TIME_TYPES.get(logical)?.perMillisecond
  if (kind !== 'long' || !per) return undefined
  const write = integer(64)
  return (value, output) => write(per === 1n ? instantOf(value) : BigInt(instantOf(value)) * per, output)
}

/** Nothing if the type can hold none of the leaf's values. */
export function scalarWriter(leaf: Leaf, type: AvroType): WriteScalar | undefined {
  const is = (isOfType: boolean) => isOfType || leaf.type === 'any'
  if (type.kind === 'enum') {
    const { symbols } = type
    const write: WriteScalar = (value, output) =>
      symbols.includes(value as string) ? output.long(symbols.indexOf(value as string)) : undefined
    return is(leaf.type === 'string') ? write : undefined
  }
  if ('items' in type || type.kind === 'record' || type.kind === 'union') return undefined
  if (leaf.type === 'dateTime') return time(type, leaf.timeZone)
  if (type.logical === 'decimal') return is(isNumeric(leaf.type)) ? decimal(type) : undefined

  switch (type.kind) {
    case 'boolean':
      if (!is(leaf.type === 'boolean')) return undefined
      return (value, output) => (typeof value === 'boolean' ? output.byte(Number(value)) : undefined)
    case 'string':
      if (!is(leaf.type === 'string')) return undefined
      return (value, output) => (typeof value === 'string' ? output.sized(value) : undefined)
    case 'int':
    case 'long': {
      // A bare number says nothing of what it counts.
      const counted = TIME_TYPES.get(type.logical)?.unit
      const fits = is(isInteger(leaf.type) || isRoundedWhole(leaf)) && (!counted || counted === leaf.unit)
      return fits ? integer(type.kind === 'int' ? 32 : 64) : undefined
    }
    case 'float':
    case 'double': {
      if (!is(isNumeric(leaf.type))) return undefined
      const size = type.kind === 'float' ? 4 : 8
      const [near, exact] = [float(size, false), float(size, true)]
      if (leaf.type !== 'any') return isFloat(leaf.type) ? near : exact
      return (value, output) => (typeof value === 'bigint' ? exact : near)(value, output)
    }
    default:
      return undefined
  }
}

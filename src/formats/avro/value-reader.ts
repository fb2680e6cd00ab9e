// Reads Avro values into the tree that JSON gives.
import { shortestDecimal } from '../../scalars/float.ts'
import { tooDeep } from '../limits.ts'
import { DIGITS, type Tree } from '../tree/values.ts'
import type { Input } from './binary.ts'
import { decimalText, Moment, TIME_TYPES } from './logical.ts'
import type { AvroRecord, AvroType, Simple } from './schema.ts'

/** An empty record takes no bytes, so a few bytes could claim billions of them. */
const MOST_VALUES_PER_BYTE = 32
const MOST_VALUES_FOR_FREE = 10_000
const LONGEST_DECIMAL = 512

/** As JSON's reader has them: NaN is missing, and an infinity is rejected where a number is wanted. */
const finite = (value: number) =>
  Number.isFinite(value) ? value : Number.isNaN(value) ? null : String(value)

function put(owner: Tree, key: string, value: unknown): void {
  if (key === '__proto__') Object.defineProperty(owner, key, { value, enumerable: true, configurable: true })
  else if (key !== DIGITS) owner[key] = value
}

function binary(bytes: Buffer, { logical, scale = 0 }: Simple): unknown {
  if (logical === 'decimal' && bytes.length <= LONGEST_DECIMAL) return { [DIGITS]: decimalText(bytes, scale) }
  if (logical !== 'uuid') return bytes.toString('base64')
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

/** Each call of the result reads the next value. It throws where the bytes do not fit the type. */
export function valuesIn(input: Input, root: AvroType, maxDepth: number): () => unknown {
  let allowance = MOST_VALUES_FOR_FREE + MOST_VALUES_PER_BYTE * input.left

  function chosen<Choice>(choices: readonly Choice[]): Choice {
    const index = input.count()
    if (index in choices) return choices[index]
    throw new Error(`it takes choice ${index} of a union or an enum of ${choices.length}`)
  }

  function record({ fields }: AvroRecord, depth: number): Tree {
    const values: Tree = {}
    for (const { name, type } of fields) put(values, name, read(type, depth))
    // A model that knows a field by its former name still finds it.
    for (const { name, otherNames } of fields)
      for (const other of otherNames)
        if (other !== DIGITS && !Object.hasOwn(values, other))
          Object.defineProperty(values, other, { value: values[name] })
    return values
  }

  function read(type: AvroType, depth: number): unknown {
    if (depth > maxDepth) throw new Error(tooDeep(maxDepth))
    if (allowance-- < 0) throw new Error('it claims far more values than it has bytes')
    switch (type.kind) {
      case 'null':
        return null
      case 'boolean': {
        const byte = input.bytes[input.skip(1)]
        if (byte > 1) throw new Error(`it holds ${byte} for a boolean`)
        return byte === 1
      }
      case 'int':
      case 'long': {
        const [value, time] = [input.long(), TIME_TYPES.get(type.logical)]
        if (type.kind === 'int' && value !== (Number(value) | 0))
          throw new Error(`it holds ${value} for an int`)
        return time
          ? new Moment(value, time)
          : typeof value === 'bigint'
            ? { [DIGITS]: String(value) }
            : value
      }
      case 'float':
        return finite(shortestDecimal(input.bytes.readFloatLE(input.skip(4))))
      case 'double':
        return finite(input.bytes.readDoubleLE(input.skip(8)))
      case 'string':
        return input.string()
      case 'bytes':
      case 'fixed':
        return binary(input.take(type.size), type)
      case 'enum':
        return chosen(type.symbols)
      case 'union':
        return read(chosen(type.branches), depth)
      case 'record':
        return record(type, depth + 1)
      case 'array': {
        const items: unknown[] = []
        input.items(() => items.push(read(type.items, depth + 1)))
        return items
      }
      case 'map': {
        const entries: Tree = {}
        input.items(() => put(entries, input.string(), read(type.items, depth + 1)))
        return entries
      }
    }
  }

  return () => read(root, 0)
}

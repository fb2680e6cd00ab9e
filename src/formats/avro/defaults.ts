import { partOf } from '../../core/event-schema.ts'
import { isObject } from '../tree/values.ts'
import type { Output } from './binary.ts'
import { scalarWriter } from './scalar-writer.ts'
import type { AvroType } from './schema.ts'

const UNTYPED = { kind: 'leaf', column: 0, depth: 0, type: 'any' } as const

/** Writes a field's default as a schema spells it, and says whether it fits the type. */
export function writeDefault(type: AvroType, value: unknown, output: Output): boolean {
  switch (type.kind) {
    case 'null':
      return value === null
    case 'union': {
      const { length } = output
      return type.branches.some((branch, index) => {
        output.length = length
        return writeDefault(branch, value, output.long(index))
      })
    }
    case 'record':
      return (
        isObject(value) &&
        type.fields.every(({ name, type, fallback = null }) =>
          writeDefault(type, Object.hasOwn(value, name) ? partOf(value, name) : fallback, output),
        )
      )
    case 'array':
    case 'map': {
      if (!(type.kind === 'map' ? isObject(value) : Array.isArray(value))) return false
      const entries = Object.entries(value as object)
      if (entries.length > 0) output.long(entries.length)
      const fits = entries.every(([key, item]) =>
        writeDefault(type.items, item, type.kind === 'map' ? output.sized(key) : output),
      )
      output.long(0)
      return fits
    }
    case 'bytes':
    case 'fixed': {
      if (typeof value !== 'string' || value.length !== (type.size ?? value.length)) return false
      output[type.kind === 'fixed' ? 'raw' : 'sized'](Buffer.from(value, 'latin1'))
      return true
    }
    default:
      return Boolean(
        scalarWriter(UNTYPED, type.kind === 'enum' ? type : { kind: type.kind })?.(value, output),
      )
  }
}

// What a message in Avro's single-object encoding starts with.
import type { AvroType } from './schema.ts'

const EMPTY = 0xc15d213aa4d7a795n

export const SINGLE_OBJECT = Buffer.of(0xc3, 0x01)

function canonical(type: AvroType, seen: Set<AvroType>): unknown {
  if ('name' in type && seen.has(type)) return type.name
  seen.add(type)
  const inner = (part: AvroType) => canonical(part, seen)
  switch (type.kind) {
    case 'union':
      return type.branches.map(inner)
    case 'array':
      return { type: 'array', items: inner(type.items) }
    case 'map':
      return { type: 'map', values: inner(type.items) }
    case 'enum':
      return { name: type.name, type: 'enum', symbols: type.symbols }
    case 'fixed':
      return { name: type.name, type: 'fixed', size: type.size }
    case 'record': {
      const fields = type.fields.map((field) => ({ name: field.name, type: inner(field.type) }))
      return { name: type.name, type: 'record', fields }
    }
    default:
      return type.kind
  }
}

/** The marker, and the CRC-64-AVRO of the schema's canonical form. */
export function singleObjectHead(type: AvroType): Buffer {
  let sum = EMPTY
  for (const byte of Buffer.from(JSON.stringify(canonical(type, new Set())))) {
    sum ^= BigInt(byte)
    for (let bit = 0; bit < 8; bit++) sum = (sum >> 1n) ^ (sum & 1n ? EMPTY : 0n)
  }
  const head = Buffer.concat([SINGLE_OBJECT], 10)
  head.writeBigUInt64LE(sum, 2)
  return head
}

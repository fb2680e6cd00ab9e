// Confluent's wire format: a zero byte, the schema's id in four bytes, and the value.
// Or a one and the schema's GUID in sixteen. Either head may be in a header instead.
import type { Arrival } from '../source/messages.ts'

const HEAD_SIZE = 5
const GUID_HEAD_SIZE = 17
const HEADER = '__value_schema_id'

/** The names of our formats, by the registry's names of its kinds of schema. */
export const FORMATS: Readonly<Record<string, string | undefined>> = { AVRO: 'Avro', JSON: 'Json' }

/** A number, or a GUID. */
export type SchemaId = number | string

export function idIn(frame: Buffer): SchemaId | undefined {
  if (frame[0] === 0 && frame.length >= HEAD_SIZE) return frame.readUInt32BE(1)
  if (frame[0] !== 1 || frame.length < GUID_HEAD_SIZE) return undefined
  return frame.toString('hex', 1, GUID_HEAD_SIZE).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

export const valueIn = (frame: Buffer) => frame.subarray(frame[0] === 0 ? HEAD_SIZE : GUID_HEAD_SIZE)

/** Puts a header's head before the value, so that a dead letter has both. */
export function frameOf({ value, headers }: Arrival): Buffer {
  const head = headers?.findLast(([name]) => name === HEADER)?.[1]
  return head && idIn(head) !== undefined ? Buffer.concat([head, value]) : value
}

export function framed(id: number, value: Uint8Array = Buffer.alloc(0)): Buffer {
  const frame = Buffer.allocUnsafe(HEAD_SIZE + value.length)
  frame[0] = 0
  frame.writeUInt32BE(id, 1)
  frame.set(value, HEAD_SIZE)
  return frame
}

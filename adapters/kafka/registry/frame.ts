// Confluent's wire format: a zero byte, the schema's id in four bytes, and the value.

export const HEAD_SIZE = 5

/** The names of our formats, by the registry's names of its kinds of schema. */
export const FORMATS: Readonly<Record<string, string | undefined>> = { AVRO: 'Avro', JSON: 'Json' }

export const idIn = (frame: Buffer) =>
  frame.length >= HEAD_SIZE && frame[0] === 0 ? frame.readUInt32BE(1) : undefined

export function framed(id: number, value: Uint8Array = Buffer.alloc(0)): Buffer {
  const frame = Buffer.allocUnsafe(HEAD_SIZE + value.length)
  frame[0] = 0
  frame.writeUInt32BE(id, 1)
  frame.set(value, HEAD_SIZE)
  return frame
}

// The raw properties that a record has beside its value.
import { isUtf8 } from 'node:buffer'
import type { Message } from '../wire/batch-reader.ts'
import type { Partition } from '../wire/partition.ts'

export const TIMESTAMP = 'kafka.timestamp'
export const KEY = 'kafka.key'
const HEADER = 'kafka.header.'

export const PROVIDED = [TIMESTAMP, KEY, 'kafka.topic', 'kafka.partition', 'kafka.offset', `${HEADER}*`]

/** Bytes that are not UTF-8 come as hexadecimal, so that two keys never read alike. */
const textOf = (bytes: Buffer | null) =>
  bytes && (isUtf8(bytes) ? bytes.toString() : `0x${bytes.toString('hex')}`)

export function valuesOf({ topic, partition }: Partition, { offset, timestamp, key, headers }: Message) {
  const values = new Map<string, string | null>()
    .set(TIMESTAMP, timestamp < 0 ? null : new Date(timestamp).toJSON())
    .set(KEY, textOf(key))
    .set('kafka.topic', topic)
    .set('kafka.partition', `${partition}`)
    .set('kafka.offset', `${offset}`)
  for (const [name, value] of headers) values.set(HEADER + name, textOf(value))
  return values
}

// Reads Kafka's record batches. kafkajs has a reader, but it hides where a compacted batch ends, lets records of
// aborted transactions through when several start before the fetch, and fails a whole fetch for one bad batch.
import crc32c from 'crc-32/crc32c.js'
import { FatalError, messageOf } from '../../../src/plugin.ts'
import { CODECS, TOO_LARGE } from './codecs.ts'

export interface Message {
  readonly offset: number
  /** Epoch milliseconds, or -1 if it has none. */
  readonly timestamp: number
  readonly key: Buffer | null
  /** A tombstone has none. */
  readonly value: Buffer | null
  readonly headers: readonly (readonly [name: string, value: Buffer | null])[]
}

/** Stands for the records up to `offset` that cannot be had. */
export interface Loss {
  readonly offset: number
  readonly reason: string
}

export interface Aborted {
  readonly producerId: bigint
  readonly firstOffset: number
}

export interface Slice {
  /** The offsets that are wanted, `to` not among them, and how many messages at most. */
  readonly from: number
  readonly to: number
  readonly most?: number
  /** Where the partition ends. */
  readonly end?: number
  readonly aborted: readonly Aborted[]
  readonly maxUnpackedSize: number
}

/** Where the fields of a batch's header stand. */
const AT = {
  ...{ length: 8, counted: 12, magic: 16, checksum: 17, attributes: 21, lastDelta: 23 },
  ...{ firstTime: 27, latestTime: 35, producerId: 43, count: 57, records: 61 },
}
const [CODEC, HAS_APPEND_TIME, IS_TRANSACTIONAL, IS_CONTROL] = [0x07, 0x08, 0x10, 0x20]
const NO_HEADERS: Message['headers'] = []
const CUT_SHORT = 'it ends in the middle of a record'

class Cursor {
  at = 0
  private readonly buffer: Buffer

  constructor(buffer: Buffer) {
    this.buffer = buffer
  }

  get left(): number {
    return this.buffer.length - this.at
  }

  /** A zigzag varint. */
  number(): number {
    let value = 0
    for (let factor = 1; this.at < this.buffer.length; factor *= 128) {
      const byte = this.buffer[this.at++]
      value += (byte & 127) * factor
      if (byte < 128) return value % 2 === 0 ? value / 2 : -(value + 1) / 2
    }
    throw new Error(CUT_SHORT)
  }

  bytes(): Buffer | null {
    const length = this.number()
    if (length < 0) return null
    if (length > this.left) throw new Error(CUT_SHORT)
    this.at += length
    return this.buffer.subarray(this.at - length, this.at)
  }
}

const longAt = (batch: Buffer, at: number) => Number(batch.readBigInt64BE(at))

async function bodyOf(batch: Buffer, limit: number): Promise<Buffer> {
  const packed = batch.subarray(AT.records)
  const codec = CODECS[batch.readInt16BE(AT.attributes) & CODEC]
  if (!codec) return packed
  const body = await codec.unpack(packed, limit)
  if (body.length > limit) throw new Error(TOO_LARGE)
  return body
}

function messagesIn(batch: Buffer, body: Buffer, last: number): Message[] {
  const [firstOffset, firstTime] = [longAt(batch, 0), longAt(batch, AT.firstTime)]
  const hasAppendTime = batch.readInt16BE(AT.attributes) & HAS_APPEND_TIME
  const appendTime = hasAppendTime ? longAt(batch, AT.latestTime) : undefined
  const cursor = new Cursor(body)
  const messages: Message[] = []
  for (let left = batch.readInt32BE(AT.count); left > 0; left--) {
    // Its length and its attributes tell nothing more.
    cursor.number()
    cursor.at++
    const createTime = firstTime + cursor.number()
    const offset = firstOffset + cursor.number()
    const [key, value] = [cursor.bytes(), cursor.bytes()]
    const count = cursor.number()
    if (count > cursor.left) throw new Error(CUT_SHORT)
    if (!(offset >= firstOffset && offset <= last)) throw new Error(`it holds the offset ${offset}`)
    const headers =
      count > 0
        ? Array.from({ length: count }, () => [`${cursor.bytes()}`, cursor.bytes()] as const)
        : NO_HEADERS
    messages.push({ offset, timestamp: appendTime ?? createTime, key, value, headers })
  }
  return messages
}

const isIntact = (batch: Buffer) =>
  crc32c.buf(batch.subarray(AT.attributes)) === batch.readInt32BE(AT.checksum)

/** A damaged batch may be wrong about its own last offset, so what follows it is asked first, if that is a batch. */
function lastOfDamaged(batch: Buffer, rest: Buffer, end = Infinity): number {
  if (rest[AT.magic] === 2 && longAt(rest, 0) > longAt(batch, 0) && longAt(rest, 0) <= end)
    return longAt(rest, 0) - 1
  return Math.min(end - 1, longAt(batch, 0) + Math.max(0, batch.readInt32BE(AT.lastDelta)))
}

const lossOf = (batch: Buffer, last: number, why: string): Loss => ({
  offset: last,
  reason: `the batch of offsets ${longAt(batch, 0)} to ${last} cannot be read: ${why}`,
})

const isMissingLibrary = (error: unknown) =>
  /MODULE_NOT_FOUND|DLOPEN/.test(`${(error as { code?: string }).code}`) ||
  /native binding/.test(messageOf(error))

/**
 * The committed messages in what a fetch gave for one partition, and the offset to fetch next.
 * It stops early once it has unpacked `enough` bytes.
 */
export async function readBatches(bytes: Buffer, slice: Slice, enough: number) {
  const { from, to, most = Infinity, maxUnpackedSize } = slice
  const upcoming = slice.aborted.toSorted((a, b) => b.firstOffset - a.firstOffset)
  const aborting = new Set<bigint>()
  const entries: (Message | Loss)[] = []
  let [next, unpacked] = [from, 0]

  for (let at = 0; at + AT.records <= bytes.length && next < to && unpacked < enough; ) {
    const end = at + Math.max(AT.records, AT.counted + bytes.readInt32BE(at + AT.length))
    if (end > bytes.length) break
    const batch = bytes.subarray(at, end)
    at = end
    if (batch[AT.magic] !== 2)
      throw new FatalError('the topic holds records in a format from before Kafka 0.11, which cannot be read')
    if (!isIntact(batch)) {
      const last = lastOfDamaged(batch, bytes.subarray(end), slice.end)
      if (last < next) continue
      entries.push(lossOf(batch, last, "its checksum is wrong. Check the broker's disk"))
      // It may have ended a transaction, so only a new fetch can tell what is aborted after it.
      return { entries, next: Math.min(to, last + 1) }
    }
    const last = longAt(batch, 0) + batch.readInt32BE(AT.lastDelta)
    const [attributes, producer] = [batch.readInt16BE(AT.attributes), batch.readBigInt64BE(AT.producerId)]
    while ((upcoming.at(-1)?.firstOffset ?? Infinity) <= last)
      aborting.add((upcoming.pop() as Aborted).producerId)

    if (attributes & IS_CONTROL) aborting.delete(producer)
    else if (!(attributes & IS_TRANSACTIONAL && aborting.has(producer))) {
      try {
        const body = await bodyOf(batch, maxUnpackedSize)
        unpacked += body.length
        for (const message of messagesIn(batch, body, last))
          if (message.offset >= from && message.offset < to) entries.push(message)
      } catch (error) {
        if (isMissingLibrary(error)) throw new FatalError(`a codec cannot be loaded: ${messageOf(error)}`)
        entries.push(lossOf(batch, last, messageOf(error)))
      }
    }
    next = Math.min(to, Math.max(next, last + 1))
    if (entries.length > most) return { entries: entries.slice(0, most), next: entries[most].offset }
  }
  return { entries, next }
}

// Writes Kafka's record batches. kafkajs has a writer, but its several buffers for each record were most of the
// cost of publishing.

import crc32c from 'crc-32/crc32c.js'
import { CODECS } from '../wire/codecs.ts'
import { Encoder, type Exchange, exchangeOf } from '../wire/requests.ts'
import type { EventRecord } from './records.ts'

interface Production {
  readonly transactionalId?: string | null
  readonly producerId: unknown
  readonly producerEpoch: number
  readonly acks: number
  readonly timeout: number
  readonly compression: number
  readonly topicData: readonly { topic: string; partitions: readonly PartitionRecords[] }[]
}

interface PartitionRecords {
  readonly partition: number
  readonly firstSequence?: number
  readonly records: readonly EventRecord[]
}

const [MAGIC, IS_TRANSACTIONAL] = [2, 0x10]
const ID_HEADER = 'id'
/** More than a record's numbers and the name of its header can take. */
const RECORD_OVERHEAD = 48

const zigzag = (number: number) => (number < 0 ? -2 * number - 1 : 2 * number)

function sizeOfNumber(number: number): number {
  let size = 1
  for (let rest = zigzag(number); rest >= 128; rest /= 128) size++
  return size
}

const sizeOfText = (text: string | null) => (text === null ? -1 : Buffer.byteLength(text))

const sizeOfField = (length: number) => sizeOfNumber(length) + Math.max(0, length)

function writeRecords(records: readonly EventRecord[], firstTime: number): Buffer {
  const messages = records.map((record) => record.message())
  let room = 0
  for (const { key, value, id } of messages)
    room += RECORD_OVERHEAD + value.length + 3 * ((key?.length ?? 0) + id.length)
  const bytes = Buffer.allocUnsafe(room)
  let at = 0

  function writeNumber(number: number): void {
    let rest = zigzag(number)
    for (; rest >= 128; rest = Math.floor(rest / 128)) bytes[at++] = 128 | (rest % 128)
    bytes[at++] = rest
  }

  function writeText(text: string | null, size: number): void {
    writeNumber(size)
    if (text === null) return
    // For short ASCII, a loop is quicker than the call into Node.
    if (size === text.length) for (let i = 0; i < size; i++) bytes[at + i] = text.charCodeAt(i)
    else bytes.write(text, at)
    at += size
  }

  for (let offset = 0; offset < messages.length; offset++) {
    const { key, value, time, id } = messages[offset]
    const [keySize, idSize, delay] = [sizeOfText(key), sizeOfText(id), time - firstTime]
    const content = sizeOfField(keySize) + sizeOfField(value.length)
    const headers = sizeOfNumber(1) + sizeOfField(ID_HEADER.length) + sizeOfField(idSize)
    writeNumber(1 + sizeOfNumber(delay) + sizeOfNumber(offset) + content + headers)
    // It has no attributes.
    bytes[at++] = 0
    writeNumber(delay)
    writeNumber(offset)
    writeText(key, keySize)
    writeNumber(value.length)
    bytes.set(value, at)
    at += value.length
    writeNumber(1)
    writeText(ID_HEADER, ID_HEADER.length)
    writeText(id, idSize)
  }
  return bytes.subarray(0, at)
}

/** In parts, since each joining leaves a dead copy that stays until the next collection. */
async function writeBatch(
  production: Production,
  { partition, records, firstSequence = 0 }: PartitionRecords,
): Promise<Buffer[]> {
  const { transactionalId, producerId, producerEpoch, compression } = production
  const times = records.map(({ time }) => time)
  const firstTime = Math.min(...times)
  const plain = writeRecords(records, firstTime)
  const body = (await CODECS[compression]?.pack(plain)) ?? plain
  const head = new Encoder()
    .writeInt16(compression | (transactionalId ? IS_TRANSACTIONAL : 0))
    .writeInt32(records.length - 1)
    .writeInt64(firstTime)
    .writeInt64(Math.max(...times))
    .writeInt64(producerId)
    .writeInt16(producerEpoch)
    .writeInt32(firstSequence)
    .writeInt32(records.length)
  const checksum = crc32c.buf(body, crc32c.buf(head.buffer))
  const checked = new Encoder().writeInt32(0).writeInt8(MAGIC).writeInt32(checksum).writeEncoder(head)
  const size = checked.size() + body.length
  const frame = new Encoder().writeInt64(0).writeInt32(size)
  const start = new Encoder().writeInt32(partition).writeInt32(frame.size() + size)
  return [start.buffer, frame.buffer, checked.buffer, body]
}

async function writeRequest(production: Production) {
  const { transactionalId = null, acks, timeout, topicData } = production
  const head = new Encoder().writeString(transactionalId).writeInt16(acks).writeInt32(timeout)
  const parts: Buffer[] = [head.writeInt32(topicData.length).buffer]
  for (const { topic, partitions } of topicData) {
    parts.push(new Encoder().writeString(topic).writeInt32(partitions.length).buffer)
    for (const records of partitions) parts.push(...(await writeBatch(production, records)))
  }
  const buf = Buffer.concat(parts)
  return Object.assign(new Encoder(), { buf, offset: buf.length })
}

/** For versions 3 to 7, which differ only in their answers. */
export function produceExchange(version: number, production: Production): Exchange {
  const { request, response } = exchangeOf('Produce', version, production)
  return { request: { ...request, encode: () => writeRequest(production) }, response }
}

// A spool holds the events of a Parquet file that is not finished. Any number of them can be appended, and they
// still make large row groups. It is a series of frames: the layout as JSON, and then shredded rows.
import type { FileHandle } from 'node:fs/promises'
import type { EventSchema } from '../../core/event-schema.ts'
import type { RowEncoder } from '../../core/format.ts'
import { checksumOf } from './checksum.ts'
import { emptyGroup } from './encoder.ts'
import { type Layout, layoutOf } from './layout.ts'
import { footerOf, MAGIC } from './row-group.ts'
import { Shredder } from './shredder.ts'

/** A frame is its content's length and checksum, the content, and a mark by which a file sink knows a whole record. */
const HEADER = 8
const END = Buffer.of(0xa5)
const READ_AHEAD = 1 << 20

function framed(content: readonly Buffer[]): Buffer {
  const frame = Buffer.concat([Buffer.alloc(HEADER), ...content, END])
  frame.writeUInt32LE(frame.length - HEADER - END.length)
  frame.writeInt32LE(checksumOf(frame.subarray(HEADER)), 4)
  return frame
}

export function createSpoolEncoder(schema: EventSchema): RowEncoder {
  const { layout, root } = layoutOf(schema)
  const shredder = new Shredder(root)
  return {
    head: framed([Buffer.from(JSON.stringify(layout))]),
    encodeRows: (rows, refuse) => ({ bytes: framed(shredder.shred(rows, refuse)) }),
  }
}

/** Each content is good until the next is asked for. */
async function* framesOf(spool: FileHandle, committed: number): AsyncGenerator<Buffer> {
  const { size } = await spool.stat()
  let [buffer, start, end, at] = [Buffer.alloc(0), 0, 0, 0]
  async function next(length: number): Promise<Buffer> {
    if (at + length > end) {
      if (length > buffer.length) buffer = Buffer.allocUnsafe(Math.min(size, length + READ_AHEAD))
      start = at
      end = at + (await spool.read(buffer, 0, buffer.length, at)).bytesRead
    }
    return buffer.subarray(at - start, at - start + length)
  }
  while (at + HEADER < size) {
    const length = HEADER + (await next(HEADER)).readUInt32LE() + END.length
    const frame = at + length <= size ? await next(length) : undefined
    if (!frame || frame.readInt32LE(4) !== checksumOf(frame.subarray(HEADER))) break
    yield frame.subarray(HEADER, -END.length)
    at += length
  }
  if (at < committed) throw new RangeError(`it is damaged at byte ${at}`)
}

/**
 * The bytes of the spool's Parquet file, or none if it has no layout. A frame that is not whole ends it, and is a
 * `RangeError` within the `committed` length.
 */
export async function* parquetOf(spool: FileHandle, committed: number): AsyncGenerator<Uint8Array> {
  const frames = framesOf(spool, committed)
  const head = await frames.next()
  if (head.done) return
  const layout = JSON.parse(head.value.toString()) as Layout
  const [group, footer] = [await emptyGroup(layout), footerOf(layout)]
  let offset = MAGIC.length
  let groups: Parameters<typeof footer.bytes>[0]
  function flush() {
    const { bytes, summary } = group.take()
    groups = footer.add(groups, { offset, length: bytes.length, summary })
    offset += bytes.length
    return bytes
  }
  yield MAGIC
  for await (const frame of frames) {
    group.add(frame)
    if (group.isFull) yield flush()
  }
  yield flush()
  yield footer.bytes(groups)
}

import { type FileHandle, mkdir, open } from 'node:fs/promises'
import { dirname } from 'node:path'
import { FatalError, fileBytes, plural, type Sink, type SinkContext } from '../../src/plugin.ts'
import { explained } from './errors.ts'
import { hashOf } from './fingerprint.ts'
import { statOf } from './listing.ts'

/** Where the last whole write ended. A failure or a crash may have left more behind it. */
interface End {
  readonly length: number
  /** A hash of the bytes before it, so that a file which has taken this one's name is never cut. */
  readonly tail: string
}

const TAIL = 256

async function endAt(file: FileHandle, length: number): Promise<End> {
  const from = Math.max(0, length - TAIL)
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length - from), 0, length - from, from)
  return { length, tail: hashOf(buffer.subarray(0, bytesRead)) }
}

/** So that a new file's name outlasts a power cut. Not every system can. */
async function syncFolder(path: string): Promise<void> {
  const folder = await open(path).catch(() => undefined)
  await folder?.sync().catch(() => {})
  await folder?.close()
}

/** Gives their length. A write that stops short, as on a full disk, says why only when it is taken up again. */
async function writeAll(file: FileHandle, pieces: Uint8Array[]): Promise<number> {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0)
  const { bytesWritten } = await file.writev(pieces)
  if (bytesWritten < length) await file.writeFile(Buffer.concat(pieces).subarray(bytesWritten))
  return length
}

async function checkHead(file: FileHandle, head: Uint8Array): Promise<void> {
  const { buffer } = await file.read(Buffer.alloc(head.length), 0, head.length, 0)
  if (!buffer.equals(head))
    throw new FatalError(
      'it was begun with other columns, or in another format, so these events do not fit it. Move it away, or name another sc:path',
    )
}

export function createFileSink(path: string, { fresh, durable, memo, log }: SinkContext): Sink {
  let file: FileHandle | undefined
  /** A pipe or a device has no length to go back to. */
  let isRegular = false
  let replaces = fresh
  let hasHead = false

  async function noteEnd(handle: FileHandle, length: number) {
    memo.set(await endAt(handle, length))
    await memo.save()
  }

  async function cutBack(handle: FileHandle) {
    const known = memo.get() as End | undefined
    const { size } = await handle.stat()
    const isOurs = known && size >= known.length && (await endAt(handle, known.length)).tail === known.tail
    const length = replaces ? 0 : isOurs ? known.length : size
    if (size > length) await handle.truncate(length)
    if (size > length && !replaces)
      log.info(`${path} is cut back by ${plural(size - length, 'byte')}, to its last committed event`)
    if (durable) await syncFolder(dirname(path))
    if (replaces || !isOurs) await noteEnd(handle, length)
    replaces = false
  }

  async function append(handle: FileHandle, pieces: Uint8Array[], head?: Uint8Array) {
    if (!isRegular) {
      await writeAll(handle, head && !hasHead ? [head, ...pieces] : pieces)
      hasHead = true
      return
    }
    const { size } = await handle.stat()
    // Log rotation may have emptied it.
    if (size !== (memo.get() as End).length) await noteEnd(handle, size)
    if (head && size > 0) await checkHead(handle, head)
    const length = size + (await writeAll(handle, head && size === 0 ? [head, ...pieces] : pieces))
    if (durable) await handle.datasync()
    const tail = Buffer.concat(pieces.map((piece) => piece.subarray(-TAIL))).subarray(-TAIL)
    memo.set(tail.length < TAIL ? await endAt(handle, length) : { length, tail: hashOf(tail) })
  }

  return {
    async open(head) {
      try {
        await mkdir(dirname(path), { recursive: true })
        isRegular = statOf(path)?.isFile() ?? true
        file = await open(path, isRegular ? 'a+' : 'a')
        if (isRegular) await cutBack(file)
      } catch (error) {
        throw explained(error, 'write it')
      }
      if (head) await append(file, [], head)
    },

    async write(parcels) {
      await append(file as FileHandle, parcels.map(fileBytes), parcels[0].file?.head)
      return []
    },

    async close() {
      await file?.close()
    },
  }
}

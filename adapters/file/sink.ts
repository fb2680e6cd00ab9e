import { type FileHandle, mkdir, open } from 'node:fs/promises'
import { dirname } from 'node:path'
import {
  FatalError,
  type FileFrame,
  type Footer,
  fileBytes,
  messageOf,
  type Parcel,
  plural,
  type Sink,
  type SinkContext,
} from '../../src/plugin.ts'
import { explained } from './errors.ts'
import { hashOf } from './fingerprint.ts'
import { statOf } from './listing.ts'

/** Where the last whole write ended. A failure or a crash may have left more behind it. */
interface End {
  readonly length: number
  /** A hash of the bytes before it, so that a file which has taken this one's name is never cut. */
  readonly tail: string
  /** The state of the format's footer. The footer itself lies behind the end, and is cut off to go on. */
  readonly footer?: unknown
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

const cannotGoOn = () =>
  new FatalError(
    'its format ends in a footer, so it must be a regular file that no other run or program has written to. Move it away, or name another sc:path',
  )

export function createFileSink(path: string, { fresh, durable, memo, log }: SinkContext): Sink {
  let file: FileHandle | undefined
  /** A pipe or a device has no length to go back to. */
  let isRegular = false
  let replaces = fresh
  let hasHead = false
  /** The footer that the open file lacks. */
  let unwritten: Footer | undefined
  let writing: Promise<unknown> = Promise.resolve()

  /** Goes on from an end that is not of its own making. */
  async function startAt(handle: FileHandle, length: number, footer?: Footer) {
    unwritten = undefined
    if (footer && length > 0) throw cannotGoOn()
    memo.set(await endAt(handle, length))
    await memo.save()
  }

  async function cutBack(handle: FileHandle, { head, footer }: FileFrame) {
    const known = memo.get() as End | undefined
    const { size } = await handle.stat()
    const isOurs = known && size >= known.length && (await endAt(handle, known.length)).tail === known.tail
    const length = replaces ? 0 : isOurs ? known.length : size
    // A file that is refused keeps its footer.
    if (head && length > 0) await checkHead(handle, head)
    if (size > length) await handle.truncate(length)
    if (size > length && !replaces && !footer)
      log.info(`${path} is cut back by ${plural(size - length, 'byte')}, to its last committed event`)
    if (durable) await syncFolder(dirname(path))
    if (replaces || !isOurs) await startAt(handle, length, footer)
    replaces = false
  }

  async function append(handle: FileHandle, parcels: readonly Parcel[], { head, footer }: FileFrame = {}) {
    const pieces = parcels.map(fileBytes)
    if (!isRegular) {
      if (footer) throw cannotGoOn()
      await writeAll(handle, head && !hasHead ? [head, ...pieces] : pieces)
      hasHead = true
      return
    }
    const { size } = await handle.stat()
    // Log rotation may have emptied it.
    if (size !== (memo.get() as End).length) await startAt(handle, size, footer)
    if (head && size > 0) await checkHead(handle, head)
    unwritten = footer
    let state = (memo.get() as End).footer
    let offset = size || (head?.length ?? 0)
    for (const [i, { length }] of pieces.entries()) {
      state = footer?.add(state, { offset, length, summary: parcels[i].file?.summary })
      offset += length
    }
    const length = size + (await writeAll(handle, head && size === 0 ? [head, ...pieces] : pieces))
    if (durable) await handle.datasync()
    const tail = Buffer.concat(pieces.map((piece) => piece.subarray(-TAIL))).subarray(-TAIL)
    const end = tail.length < TAIL ? await endAt(handle, length) : { length, tail: hashOf(tail) }
    memo.set({ ...end, footer: state })
  }

  async function finish(handle: FileHandle, footer: Footer) {
    await writing.catch(() => {})
    const end = memo.get() as End
    try {
      if ((await handle.stat()).size < end.length) throw new Error('another program has cut the file short')
      await handle.truncate(end.length)
      await writeAll(handle, [footer.bytes(end.footer)])
      await handle.datasync()
    } catch (error) {
      // Once the queue is empty nothing is retried, and the run must not seem to have succeeded.
      throw new FatalError(`its footer cannot be written: ${messageOf(error)}`)
    }
  }

  async function openPath(frame: FileFrame) {
    try {
      await mkdir(dirname(path), { recursive: true })
      isRegular = statOf(path)?.isFile() ?? true
      file = await open(path, isRegular ? 'a+' : 'a')
      if (isRegular) await cutBack(file, frame)
    } catch (error) {
      throw explained(error, 'write it')
    }
  }

  async function close() {
    const [handle, footer] = [file, unwritten]
    unwritten = undefined
    if (handle && footer) await finish(handle, footer).finally(() => handle.close())
    else await handle?.close()
  }

  /** Log rotation renames or removes the open file, and the events belong at the path. */
  async function followPath(frame: FileFrame = {}) {
    const [own, named] = [await (file as FileHandle).stat({ bigint: true }), statOf(path)]
    if (!isRegular || (named?.ino === own.ino && named.dev === own.dev)) return
    log.info(`${path} has been moved or removed, so it is opened again`)
    await close()
    await openPath(frame)
  }

  return {
    async open(head, footer) {
      await openPath({ head, footer })
      if (head || footer) await append(file as FileHandle, [], { head, footer })
    },

    async write(parcels) {
      await followPath(parcels[0].file)
      writing = append(file as FileHandle, parcels, parcels[0].file)
      await writing
      return []
    },

    close,
  }
}

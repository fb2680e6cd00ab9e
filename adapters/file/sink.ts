import { fstatSync } from 'node:fs'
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
import { NOTHING } from './content.ts'
import { explained } from './errors.ts'
import { hashOf } from './fingerprint.ts'
import { statOf } from './listing.ts'
import { Surplus } from './surplus.ts'

/** Where the last whole write ended. The file may have a `Surplus` behind it. */
export interface End {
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

/** Of a file as it stands, or of an empty one. */
export async function endOfFile(path?: string): Promise<End> {
  if (!path || !statOf(path)?.isFile()) return { length: 0, tail: hashOf(NOTHING) }
  const file = await open(path)
  try {
    return await endAt(file, (await file.stat()).size)
  } finally {
    await file.close()
  }
}

/** So that a new file's name outlasts a power cut. Not every system can. */
export async function syncFolder(path: string): Promise<void> {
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

  async function takeUp(handle: FileHandle, { head, footer }: FileFrame) {
    const known = memo.get() as End | undefined
    if (replaces) await handle.truncate(0)
    const { size } = await handle.stat()
    const isOurs = known && size >= known.length && (await endAt(handle, known.length)).tail === known.tail
    if (head && (isOurs ? known.length : size) > 0) await checkHead(handle, head)
    if (durable) await syncFolder(dirname(path))
    if (replaces || !isOurs) await startAt(handle, size, footer)
    replaces = false
  }

  /** Goes on behind a surplus that is not what comes next, and gives the file's length. */
  async function keepSurplus(handle: FileHandle, surplus: Surplus, next: Uint8Array[], frame: FileFrame) {
    if (frame.footer) throw cannotGoOn()
    if (frame.head) await checkHead(handle, frame.head)
    const length = await surplus.endOfWholeRecords(next)
    if (length < surplus.to) await handle.truncate(length)
    if (length > surplus.from)
      log.warn(
        `${path} has ${plural(length - surplus.from, 'byte')} that the state does not know of, as when its folder is restored from a backup. They stay, and new events follow them, so some may be there twice`,
      )
    await startAt(handle, length)
    return length
  }

  async function append(handle: FileHandle, parcels: readonly Parcel[], frame: FileFrame = {}) {
    const { head, footer } = frame
    const bodies = parcels.map(fileBytes)
    if (!isRegular) {
      if (footer) throw cannotGoOn()
      await writeAll(handle, head && !hasHead ? [head, ...bodies] : bodies)
      hasHead = true
      return
    }
    const { size } = fstatSync(handle.fd)
    // Log rotation may have emptied it.
    if (size < (memo.get() as End).length) await startAt(handle, size, footer)
    const end = memo.get() as End
    if (head && end.length > 0) await checkHead(handle, head)
    const heads = head && end.length === 0 ? [head] : []
    const footerAfter = (count: number) => {
      let [state, offset] = [end.footer, end.length || (head?.length ?? 0)]
      for (const [i, { length }] of bodies.slice(0, Math.max(0, count)).entries()) {
        state = footer?.add(state, { offset, length, summary: parcels[i].file?.summary })
        offset += length
      }
      return state
    }

    const pieces = [...heads, ...bodies]
    const surplus = new Surplus(handle, end.length, size)
    const missing = pieces.slice(await surplus.passOver(pieces))
    const closing = () => footer?.bytes(footerAfter(bodies.length - missing.length)) ?? NOTHING
    let length = surplus.from
    unwritten = undefined
    if (surplus.isEmpty) unwritten = footer
    else if ((await surplus.isStartOf(missing)) || (await surplus.isStartOf([closing()]))) {
      await handle.truncate(length)
      unwritten = footer
    } else if (missing.some((piece) => piece.length > 0))
      length = await keepSurplus(handle, surplus, missing, frame)

    if (missing.length > 0) length += await writeAll(handle, missing)
    if (durable) await handle.datasync()
    const tail = Buffer.concat(missing.map((piece) => piece.subarray(-TAIL))).subarray(-TAIL)
    const reached = tail.length < TAIL ? await endAt(handle, length) : { length, tail: hashOf(tail) }
    memo.set({ ...reached, footer: footerAfter(bodies.length) })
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
      if (isRegular) await takeUp(file, frame)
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
    const [own, named] = [fstatSync((file as FileHandle).fd, { bigint: true }), statOf(path)]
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

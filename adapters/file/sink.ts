import { type FileHandle, mkdir, open } from 'node:fs/promises'
import { dirname } from 'node:path'
import { plural, type Sink, type SinkContext } from '../../src/plugin.ts'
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

export function createFileSink(path: string, { fresh, durable, memo, log }: SinkContext): Sink {
  let file: FileHandle | undefined
  /** A pipe or a device has no length to go back to. */
  let isRegular = false
  let replaces = fresh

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

  return {
    async open() {
      try {
        await mkdir(dirname(path), { recursive: true })
        isRegular = statOf(path)?.isFile() ?? true
        file = await open(path, isRegular ? 'a+' : 'a')
        if (isRegular) await cutBack(file)
      } catch (error) {
        throw explained(error, 'write it')
      }
    },

    async write(parcels) {
      const handle = file as FileHandle
      const bytes =
        parcels.length === 1 ? parcels[0].bytes : Buffer.concat(parcels.map((parcel) => parcel.bytes))
      if (!isRegular) return handle.writeFile(bytes).then(() => [])

      const { size } = await handle.stat()
      // Log rotation may have emptied it.
      if (size !== (memo.get() as End).length) await noteEnd(handle, size)
      await handle.writeFile(bytes)
      if (durable) await handle.datasync()
      memo.set(await endAt(handle, size + bytes.length))
      return []
    },

    async close() {
      await file?.close()
    },
  }
}

import { type Delivery, FatalError, type Reading } from '../../src/plugin.ts'
import {
  CHUNK_SIZE,
  describeBreak,
  inspectGzip,
  isGzip,
  LARGE_CHUNK_SIZE,
  NOTHING,
  readContent,
  readRange,
} from './content.ts'
import { FileCursor } from './cursor.ts'
import { continues, type Fingerprint, readHead } from './fingerprint.ts'
import { documentOf, type Listed } from './listing.ts'

/** A file, as far as it has been read. */
interface Seen extends Fingerprint {
  readonly path: string
  readonly id: string
  /** Its stamp when it was read to its end. */
  readonly stamp?: string
}

/** Every file that has been read, so that a later run finds the new ones and the new ends of old ones. */
interface Checkpoint {
  readonly done: readonly Seen[]
  readonly current: Seen
}

export const isAtEndOfFile = (checkpoint: unknown) =>
  (checkpoint as Checkpoint | undefined)?.current.stamp !== undefined

/** Whether a line runs on across this offset. In UTF-16 a zero follows each ASCII character. */
async function isInLine(path: string, offset: number): Promise<boolean> {
  const around = await readRange(path, Math.max(0, offset - 2), offset + 1)
  return around.length === 3 && /[^\r\n\0]\0?[^\r\n\0]$/.test(around.toString('latin1'))
}

/** Reads each file once, in the order given. */
export async function* readDataSet(
  files: readonly Listed[],
  maxUnpackedSize: number,
  durable: boolean,
  { checkpoint, signal }: Reading,
  warn: (message: string) => void,
): AsyncGenerator<Delivery> {
  const saved = checkpoint as Checkpoint | undefined
  const paths = new Set(files.map(({ path }) => path))
  const earlier = saved ? [...saved.done, saved.current] : []
  const seen = new Map(earlier.filter(({ path }) => paths.has(path)).map((each) => [each.path, each]))
  const total = files.reduce((sum, file) => sum + file.size, 0)
  const size = durable ? CHUNK_SIZE : LARGE_CHUNK_SIZE
  let before = 0
  const fractionAt = (used: number) => Math.min(1, (before + used) / (total || 1))

  async function* readFile(file: Listed): AsyncGenerator<Delivery> {
    const { path, stamp } = file
    const known = seen.get(path)
    if (known?.stamp === stamp) return
    const isPacked = await isGzip(path)
    const state = isPacked ? await inspectGzip(path, maxUnpackedSize, signal) : 'whole'
    if (state === 'damaged') throw new FatalError(describeBreak(path, state))

    const resumed = known && (await continues(path, await readHead(path), known)) ? known : undefined
    if (resumed?.stamp && (await isInLine(path, resumed.length)))
      warn(
        `${path} ended in the middle of a line when it was last read. That line's record was taken as it stood, and is not read again. Use --reset-state to read all again, and sc:DataStream for a file that is still being written`,
      )
    const id = resumed?.id ?? `${stamp} ${path}`
    const document = {
      ...documentOf(file),
      id,
      strict: true,
      mayReturn: durable,
      ...(isPacked ? {} : { path }),
    }
    const cursor = new FileCursor(document)
    seen.delete(path)
    const done = [...seen.values()]
    const remember = durable ? [...done.map((each) => each.id), id] : [id]
    const reached = (): Seen =>
      resumed && cursor.offset < resumed.length
        ? { ...resumed, stamp: undefined }
        : { ...cursor.fingerprint(), path, id }

    for await (const { bytes, used } of readContent(path, isPacked, { size })) {
      if (signal.aborted) return
      const isUnknown = durable && !resumed && cursor.offset === 0
      cursor.advance(bytes)
      const next = { checkpoint: { done, current: reached() }, remember }
      // A stop within a delivery keeps the checkpoint before it, which must already give the file its id.
      if (isUnknown) yield { chunks: [], ...next, fraction: fractionAt(0) }
      yield { chunks: [{ document, bytes, last: false }], ...next, fraction: fractionAt(used) }
    }
    if (state === 'cut') throw new FatalError(describeBreak(path, state))
    const current = { ...reached(), stamp }
    seen.set(path, current)
    const chunks = [{ document, bytes: NOTHING, last: true }]
    yield { chunks, checkpoint: { done, current }, fraction: fractionAt(file.size) }
  }

  for (const file of files) {
    if (signal.aborted) return
    yield* readFile(file)
    before += file.size
  }
}

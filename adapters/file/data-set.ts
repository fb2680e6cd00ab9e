import { type Delivery, FatalError, type Reading } from '../../src/plugin.ts'
import { describeBreak, inspectGzip, isGzip, NOTHING, readContent } from './content.ts'
import { type Fingerprint, fingerprintOf, hasHead, readHead } from './fingerprint.ts'
import { byName } from './glob.ts'
import { documentOf, type Listed } from './listing.ts'

/** The file that was reached. All before it in name order are done. */
interface Checkpoint extends Fingerprint {
  readonly path: string
  readonly done: boolean
}

/** Reads each file once, in the order given. */
export async function* readDataSet(
  files: readonly Listed[],
  maxUnpackedSize: number,
  { checkpoint, signal }: Reading,
): AsyncGenerator<Delivery> {
  const reached = checkpoint as Checkpoint | undefined
  const total = files.reduce((sum, { size }) => sum + size, 0)
  let before = 0
  const fractionAt = (used: number) => Math.min(1, (before + used) / (total || 1))

  async function* readFile(file: Listed): AsyncGenerator<Delivery> {
    const { path } = file
    const head = await readHead(path)
    const isResumed = reached?.path === path && reached.length > 0 && hasHead(head, reached)
    if (isResumed && reached.done) return
    const isPacked = await isGzip(path)
    const state = isPacked ? await inspectGzip(path, maxUnpackedSize, signal) : 'whole'
    if (state === 'damaged') throw new FatalError(describeBreak(path, state))

    const here = isResumed ? reached : { ...fingerprintOf(head), path, done: false }
    const document = { ...documentOf(file), id: `${here.head} ${path}`, strict: true }
    for await (const { bytes, used } of readContent(path, isPacked)) {
      if (signal.aborted) return
      const chunks = [{ document, bytes, last: false }]
      yield { chunks, checkpoint: here, remember: [document.id], fraction: fractionAt(used) }
    }
    if (state === 'cut') throw new FatalError(describeBreak(path, state))
    const chunks = [{ document, bytes: NOTHING, last: true }]
    yield { chunks, checkpoint: { ...here, done: true }, fraction: fractionAt(file.size) }
  }

  // A lone file under another name is other data, wherever its name sorts.
  const resumeAt = files.length > 1 ? reached?.path : undefined
  for (const file of files) {
    if (signal.aborted) return
    if (resumeAt === undefined || byName(file.path, resumeAt) >= 0) yield* readFile(file)
    before += file.size
  }
}

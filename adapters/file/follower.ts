// Follows the files of a stream. A record takes effect once, because:
// - a file's entry in the tracker is committed before any of its bytes are delivered;
// - the entry's id is the document's id, under which the runtime counts the records taken;
// - a file with no cursor, as after a restart, is delivered from its start, and those records are passed over.
import { type Delivery, elapsedOn, type Reading, type SourceContext, sleepInStep } from '../../src/plugin.ts'
import { describeBreak, inspectGzip, isGzip, NOTHING, readContent, readStored } from './content.ts'
import { FileCursor } from './cursor.ts'
import { unlessGone } from './errors.ts'
import { hasHead } from './fingerprint.ts'
import { byName, type Glob } from './glob.ts'
import type { FileSourceSettings } from './index.ts'
import { joinSmall } from './join-small.ts'
import { documentOf, filesAmong, type Listed, signatureOf } from './listing.ts'
import { FileTracker, type TrackedFile, type TrackerCheckpoint } from './tracker.ts'

/** A rotation, a copy or an upload counts as over when its file has not changed for this long. */
const SETTLING_TIME = 5000
const UNFINISHED_LINE_NOTICE = 60_000

/** Name order, but `log.2.gz`, `log.1` and `log` go by age. */
function byArrival(a: Listed, b: Listed): number {
  const [x, y] = [a, b].map(({ path }) => path.replace(/\.gz$/i, '').replace(/(\.[a-z]+)[.-][\d-]+$/i, '$1'))
  return byName(x, y) || a.modified - b.modified || byName(b.path, a.path)
}

export class Follower {
  private readonly glob: Glob
  private readonly settings: FileSourceSettings
  private readonly context: SourceContext
  private readonly reading: Reading
  private readonly tracker: FileTracker
  private readonly cursors = new Map<string, FileCursor>()
  /** When each stamp was first seen. The file's own time may come from another machine's clock. */
  private seen = new Map<string, number>()
  private readonly reported = new Set<string>()
  private hasWarned = false

  constructor(glob: Glob, settings: FileSourceSettings, context: SourceContext, reading: Reading) {
    this.glob = glob
    this.settings = settings
    this.context = context
    this.reading = reading
    this.tracker = new FileTracker(reading.checkpoint as TrackerCheckpoint | undefined, context.written)
  }

  async *follow(): AsyncGenerator<Delivery> {
    const { signal, connected } = this.reading
    const { clock, log, written } = this.context
    /** How the files stood at the last scan, if that left nothing to wait for but a change in them. */
    let idleSignature: string | undefined
    for (let isFirst = true; !signal.aborted; isFirst = false) {
      const matches = await this.glob.list()
      const signature = signatureOf(matches)
      if (signature !== idleSignature) {
        const listed = filesAmong(matches, written)
        if (isFirst && listed.length === 0) log.info(`waiting for ${this.settings.path} to appear`)
        idleSignature = undefined
        try {
          yield* joinSmall(this.scan(listed))
          if (this.isDoneWith(listed) && signatureOf(matches) === signature) idleSignature = signature
        } catch (error) {
          // The next scan finds where it went.
          unlessGone(error as NodeJS.ErrnoException)
        }
      }
      connected()
      await sleepInStep(clock, this.settings.interval, signal)
    }
  }

  /** Whether each file is read to its end, none is outside the glob, and none waits for time to pass. */
  private isDoneWith(listed: readonly Listed[]): boolean {
    const unread = new Map(listed.filter(({ size }) => size > 0).map(({ path, stamp }) => [path, stamp]))
    for (const { id, path, stamp, gone, closed, rotated } of this.tracker.entries.values()) {
      if (gone) continue
      const isTimed = rotated || this.settings.closeAfter !== undefined || this.cursors.get(id)?.isInLine
      if ((isTimed && !closed) || unread.get(path) !== stamp || !unread.delete(path)) return false
    }
    return unread.size === 0
  }

  private async *scan(listed: readonly Listed[]): AsyncGenerator<Delivery> {
    const { tracker } = this
    const { found, untracked } = await tracker.locate(listed)
    const now = elapsedOn(this.context.clock)
    const known = [...found.values()]
    this.seen = new Map([...known, ...untracked].map(({ stamp }) => [stamp, this.seen.get(stamp) ?? now]))
    const paths = new Set(listed.map(({ path }) => path))
    let hasChanged = false
    for (const entry of tracker.entries.values())
      hasChanged = this.track(entry, found.get(entry.id)) || hasChanged

    const queue = [...found].sort(([a], [b]) => Number(a) - Number(b))
    for (const file of untracked.toSorted(byArrival)) {
      const isPackedTwin = /\.gz$/i.test(file.path) && paths.has(file.path.slice(0, -3))
      const mayBeCopy = isPackedTwin || this.quietFor(file) < SETTLING_TIME
      const originals = isPackedTwin ? listed.filter(({ path }) => `${path}.gz` === file.path) : known
      if (mayBeCopy && (await tracker.isCopy(file, originals))) continue
      const id = await tracker.add(file)
      if (id !== undefined) queue.push([id, file])
      else if (file.size > 0 && this.quietFor(file) >= SETTLING_TIME) await this.reportIfBroken(file)
    }
    if (queue.length > found.size) tracker.forgetOldest()
    if (hasChanged || queue.length > found.size)
      yield { chunks: [], checkpoint: tracker.checkpoint(), remember: [...tracker.entries.keys()] }
    for (const [id, file] of queue) if (!this.reading.signal.aborted) yield* this.readNew(id, file)
  }

  /** Notes where the entry's file is now, and tells whether that has changed. */
  private track({ id, path, inode, gone, rotated }: TrackedFile, file?: Listed): boolean {
    if (file ? !gone && file.path === path && file.inode === inode : gone) return false
    if (!file && this.cursors.get(id)?.isInLine)
      this.context.log.warn(
        `${path} was removed or emptied before its last line was finished. That line is not read`,
      )
    if (file?.inode !== inode) this.cursors.delete(id)
    if (!file) this.tracker.update(id, { gone: true })
    else
      this.tracker.update(id, {
        gone: false,
        path: file.path,
        inode: file.inode,
        rotated: rotated || file.path !== path,
      })
    return true
  }

  private async *readNew(id: string, file: Listed): AsyncGenerator<Delivery> {
    const entry = this.tracker.entries.get(id) as TrackedFile
    const { closeAfter = entry.rotated ? SETTLING_TIME : Infinity, maxUnpackedSize } = this.settings
    const quiet = this.quietFor(file)
    const isComplete = quiet >= closeAfter || (file.stamp !== entry.stamp && (await this.hasFooter(file)))
    if (file.stamp === entry.stamp && (entry.closed || !isComplete)) {
      if (quiet >= UNFINISHED_LINE_NOTICE && this.cursors.get(id)?.isInLine)
        this.warnOnce(
          `${file.path} has no line end after its last line, which waits. If such files are complete, set sc:closeAfter`,
        )
      return
    }
    if (!(await isGzip(file.path))) return yield* this.deliver(entry, file, false, isComplete)

    const state = await inspectGzip(file.path, maxUnpackedSize, this.reading.signal)
    if (this.reading.signal.aborted || (state === 'cut' && quiet < SETTLING_TIME)) return
    this.cursors.delete(id)
    if (state !== 'damaged') yield* this.deliver(entry, file, true, state === 'whole')
    if (state === 'whole' || this.reading.signal.aborted) return
    this.context.log.error(describeBreak(file.path, state))
    this.cursors.delete(id)
    this.tracker.update(id, { stamp: file.stamp, closed: true })
  }

  private async *deliver(entry: TrackedFile, file: Listed, isPacked: boolean, isComplete: boolean) {
    const { id } = entry
    const { tracker, cursors } = this
    const cursor = cursors.get(id) ?? new FileCursor({ ...documentOf(entry), id, mayReturn: true })
    const { document } = cursor
    cursors.set(id, cursor)
    for await (const { bytes } of isPacked
      ? readContent(file.path, true)
      : cursor.readOn(file.path, file.size)) {
      const isReplaced = cursor.offset === 0 && !hasHead(bytes, entry)
      if (isReplaced || this.reading.signal.aborted) return
      cursor.advance(bytes)
      if (cursor.offset > entry.length) tracker.update(id, cursor.fingerprint())
      yield { chunks: [{ document, bytes, last: false }], checkpoint: tracker.checkpoint() }
    }
    if (!isPacked && cursor.offset < file.size) return

    // Only a checkpoint that follows all its records may let a restart leave it unread.
    tracker.update(id, { stamp: file.stamp, closed: isComplete })
    if (!isComplete) return
    cursors.delete(id)
    yield { chunks: [{ document, bytes: NOTHING, last: true }], checkpoint: tracker.checkpoint() }
  }

  /** A Parquet file says itself that it is complete. */
  private async hasFooter({ path, size }: Listed): Promise<boolean> {
    if (!this.context.mediaTypes?.some((type) => type.endsWith('parquet')) || size < 12) return false
    const tail = await readStored(path, size - 8, 8)
    return tail.toString('latin1', 4) === 'PAR1' && tail.readUInt32LE() < size
  }

  /** For a file that gives no first bytes to know it by. */
  private async reportIfBroken({ path, stamp }: Listed): Promise<void> {
    if (this.reported.has(stamp) || !(await isGzip(path))) return
    this.reported.add(stamp)
    const state = await inspectGzip(path, this.settings.maxUnpackedSize, this.reading.signal)
    if (state !== 'whole') this.context.log.error(describeBreak(path, state))
  }

  private quietFor = ({ stamp }: Listed) => elapsedOn(this.context.clock) - (this.seen.get(stamp) as number)

  private warnOnce(message: string): void {
    if (!this.hasWarned) this.context.log.warn(message)
    this.hasWarned = true
  }
}

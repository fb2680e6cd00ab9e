import { END, emptyBatch } from '../../core/batch.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { type FeedBatch, partOf, timesOf, watermarkBefore } from './feed-batch.ts'

/** The batches that one commit takes, in order. */
export type Turn = readonly FeedBatch[]

/** How the rows of feeds whose times alternate may go through a pipeline together. */
export interface Interleaving {
  readonly mostRows: number
  /** The most rows in one segment. */
  readonly longestRun: number
}

const MOST_PARTS_PER_TURN = 1024
/** A run of this many rows is worth a pass of its own. */
const LONG_RUN = 512

/** Tells the sensors on a feed that nothing at or before `watermark` is to come. It moves no checkpoint. */
export const watermarkBatch = (feed: FeedPlan, watermark: number, arrival: number): FeedBatch => ({
  feed,
  batch: emptyBatch(feed.fields.length, arrival, watermark),
  skipped: 0,
})

/** One feed's place in the merge. */
class Cursor {
  item?: FeedBatch
  /** The position among the batch's live rows. */
  at = 0
  readonly feed: FeedPlan
  readonly items: AsyncIterator<FeedBatch>

  constructor(feed: FeedPlan, items: AsyncIterable<FeedBatch>) {
    this.feed = feed
    this.items = items[Symbol.asyncIterator]()
  }

  get rowsLeft(): number {
    return (this.item as FeedBatch).batch.rows.length - this.at
  }

  /** Gives the rows from position `from` up to where it stands. */
  takeFrom(from: number): FeedBatch {
    const part = partOf(this.item as FeedBatch, from, this.at)
    if (this.rowsLeft === 0) this.item = undefined
    return part
  }

  /** A row with no time, and a batch with no rows, wait for nothing. */
  timeAt(position: number): number {
    const item = this.item as FeedBatch
    const time = item.feed.timeColumn === undefined ? undefined : timesOf(item)[item.batch.rows[position]]
    return Number.isFinite(time) ? (time as number) : -Infinity
  }
}

/** Several finite feeds as one, always taking the earliest of their next rows. A tie goes to the first feed. */
export async function* mergeByTime(
  feeds: readonly (readonly [FeedPlan, AsyncIterable<FeedBatch>])[],
  now: () => number,
  signal: AbortSignal,
  interleavingNow?: () => Interleaving | undefined,
): AsyncGenerator<Turn> {
  const all = feeds.map(([feed, items]) => new Cursor(feed, items))
  let cursors = all
  try {
    while (cursors.length > 0) {
      const turn: FeedBatch[] = []
      for (const cursor of cursors.filter(({ item }) => !item)) {
        const { done, value } = await cursor.items.next()
        if (signal.aborted) return
        ;[cursor.item, cursor.at] = [done ? undefined : value, 0]
        // So that a feed whose next row is far ahead holds nobody back meanwhile.
        const sendsWatermark = done || (cursor.feed.ordered && cursors.length > 1)
        if (sendsWatermark) turn.push(watermarkBatch(cursor.feed, done ? END : cursor.timeAt(0) - 1, now()))
      }
      cursors = cursors.filter(({ item }) => item)
      if (cursors.length > 0) turn.push(...takeParts(cursors, interleavingNow?.()))
      yield turn
    }
  } finally {
    await Promise.all(all.map(({ items }) => items.return?.()))
  }
}

/** Which feed has the earliest row, and how many rows, up to `most`, it has before any other's next. */
function nextRun(cursors: readonly Cursor[], most: number): [index: number, length: number] {
  const heads = cursors.map((cursor) => cursor.timeAt(cursor.at))
  const index = heads.indexOf(Math.min(...heads))
  const cursor = cursors[index]
  const longest = Math.min(most, cursor.rowsLeft)
  const isFirst = (time: number) =>
    heads.every((head, i) => i === index || time < head || (time === head && index < i))
  let length = cursors.length > 1 ? Math.min(1, longest) : longest
  while (length < longest && isFirst(cursor.timeAt(cursor.at + length))) length++
  return [index, length]
}

/** Each delivery of a partition must be a pass of its own. */
const mayInterleave = ({ item, rowsLeft }: Cursor) => rowsLeft > 0 && !item?.batch.partitions

/** Interleaved rows are a turn of their own, since the rows before them bear on whether they may be. */
function takeParts(cursors: readonly Cursor[], interleaving?: Interleaving): FeedBatch[] {
  const parts: FeedBatch[] = []
  while (cursors.every(({ item }) => item) && parts.length < MOST_PARTS_PER_TURN) {
    const [index, length] = nextRun(cursors, Infinity)
    const cursor = cursors[index]
    if (interleaving && length < Math.min(LONG_RUN, cursor.rowsLeft) && cursors.every(mayInterleave))
      return parts.length > 0 ? parts : [takeInterleaved(cursors, interleaving)]
    cursor.at += length
    parts.push(cursor.takeFrom(cursor.at - length))
  }
  return parts
}

/** Many runs as one part for each feed. Each run is a segment, and its cause is its place among all. */
function takeInterleaved(cursors: readonly Cursor[], { mostRows, longestRun }: Interleaving): FeedBatch {
  const runs = cursors.map(({ at }) => ({
    from: at,
    ends: [] as number[],
    causes: [] as number[],
    watermarks: [] as number[],
  }))
  for (let cause = 0, taken = 0; taken < mostRows && cursors.every(mayInterleave); cause++) {
    const [index, length] = nextRun(cursors, Math.min(longestRun, mostRows - taken))
    const [cursor, own] = [cursors[index], runs[index]]
    const item = cursor.item as FeedBatch
    cursor.at += length
    taken += length
    own.ends.push(cursor.at - own.from)
    own.causes.push(cause)
    own.watermarks.push(watermarkBefore(item, cursor.at))
  }
  const [first, ...alongside] = runs.flatMap(({ from, ends, causes, watermarks }, i) => {
    if (ends.length === 0) return []
    const part = cursors[i].takeFrom(from)
    const segments = {
      ends: Uint32Array.from(ends, (end) => part.batch.rows[end - 1] + 1),
      causes: Uint32Array.from(causes),
      watermarks: Float64Array.from(watermarks),
    }
    return { ...part, batch: { ...part.batch, segments } }
  })
  return { ...first, alongside }
}

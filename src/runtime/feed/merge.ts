import { END, emptyBatch } from '../../core/batch.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { type FeedBatch, partOf, timesOf } from './feed-batch.ts'

/** The batches that one commit takes, in order. */
export type Turn = readonly FeedBatch[]

const MOST_PARTS_PER_TURN = 1024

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
      while (cursors.length > 0 && cursors.every(({ item }) => item) && turn.length < MOST_PARTS_PER_TURN) {
        turn.push(takeEarliest(cursors))
      }
      yield turn
    }
  } finally {
    await Promise.all(all.map(({ items }) => items.return?.()))
  }
}

/** The run of rows that one feed has before any other's next. */
function takeEarliest(cursors: readonly Cursor[]): FeedBatch {
  const heads = cursors.map((cursor) => cursor.timeAt(cursor.at))
  const index = heads.indexOf(Math.min(...heads))
  const cursor = cursors[index]
  const item = cursor.item as FeedBatch
  const { length } = item.batch.rows
  const isFirst = (time: number) =>
    heads.every((head, i) => i === index || time < head || (time === head && index < i))
  const from = cursor.at
  let to = cursors.length > 1 ? from + 1 : length
  while (to < length && isFirst(cursor.timeAt(to))) to++
  cursor.at = to
  if (to >= length) cursor.item = undefined
  return partOf(item, from, to)
}

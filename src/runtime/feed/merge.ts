import { END, emptyBatch } from '../../core/batch.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { type Intake, partOf, timesOf } from './intake.ts'

/** The intakes that one commit takes, in order. */
export type Turn = readonly Intake[]

const MOST_PARTS_PER_TURN = 1024

/** Tells the sensors on a feed that nothing at or before `watermark` is to come. It moves no checkpoint. */
export const promiseOf = (feed: FeedPlan, watermark: number, arrival: number): Intake => ({
  feed,
  batch: emptyBatch(feed.fields.length, arrival, watermark),
  skipped: 0,
})

/** One feed's place in the merge. */
class Cursor {
  intake?: Intake
  /** The position among the intake's live rows. */
  at = 0
  readonly feed: FeedPlan
  readonly intakes: AsyncIterator<Intake>

  constructor(feed: FeedPlan, intakes: AsyncIterable<Intake>) {
    this.feed = feed
    this.intakes = intakes[Symbol.asyncIterator]()
  }

  /** A row with no time, and an intake with no rows, wait for nothing. */
  timeAt(position: number): number {
    const intake = this.intake as Intake
    const time =
      intake.feed.timeColumn === undefined ? undefined : timesOf(intake)[intake.batch.rows[position]]
    return Number.isFinite(time) ? (time as number) : -Infinity
  }
}

/** Several finite feeds as one, always taking the earliest of their next rows. A tie goes to the first feed. */
export async function* mergeByTime(
  feeds: readonly (readonly [FeedPlan, AsyncIterable<Intake>])[],
  now: () => number,
  signal: AbortSignal,
): AsyncGenerator<Turn> {
  const all = feeds.map(([feed, intakes]) => new Cursor(feed, intakes))
  let cursors = all
  try {
    while (cursors.length > 0) {
      const turn: Intake[] = []
      for (const cursor of cursors.filter(({ intake }) => !intake)) {
        const { done, value } = await cursor.intakes.next()
        if (signal.aborted) return
        ;[cursor.intake, cursor.at] = [done ? undefined : value, 0]
        // So that a feed whose next row is far ahead holds nobody back meanwhile.
        const isPromising = done || (cursor.feed.ordered && cursors.length > 1)
        if (isPromising) turn.push(promiseOf(cursor.feed, done ? END : cursor.timeAt(0) - 1, now()))
      }
      cursors = cursors.filter(({ intake }) => intake)
      while (
        cursors.length > 0 &&
        cursors.every(({ intake }) => intake) &&
        turn.length < MOST_PARTS_PER_TURN
      ) {
        turn.push(takeEarliest(cursors))
      }
      yield turn
    }
  } finally {
    await Promise.all(all.map(({ intakes }) => intakes.return?.()))
  }
}

/** The run of rows that one feed has before any other's next. */
function takeEarliest(cursors: readonly Cursor[]): Intake {
  const heads = cursors.map((cursor) => cursor.timeAt(cursor.at))
  const index = heads.indexOf(Math.min(...heads))
  const cursor = cursors[index]
  const intake = cursor.intake as Intake
  const { length } = intake.batch.rows
  const isFirst = (time: number) =>
    heads.every((head, i) => i === index || time < head || (time === head && index < i))
  const from = cursor.at
  let to = cursors.length > 1 ? from + 1 : length
  while (to < length && isFirst(cursor.timeAt(to))) to++
  cursor.at = to
  if (to >= length) cursor.intake = undefined
  return partOf(intake, from, to)
}

import { END, select, withColumn } from '../../core/batch.ts'
import { type Clock, elapsedOn } from '../../core/clock.ts'
import { type FeedBatch, partOf, timesOf } from './feed-batch.ts'
import type { Turn } from './merge.ts'

export interface ReplayOptions {
  /** Paces by event time: 60 plays a minute in a second. */
  readonly speed?: number
  /** Epoch milliseconds, inclusive. */
  readonly from?: number
  /** Epoch milliseconds, exclusive. */
  readonly to?: number
  /** Starts again at the end, with the times carried on from there. */
  readonly loop?: boolean
  /** Moves all times so that the first event is stamped now. */
  readonly shift?: boolean
}

const REPLAY_OPTIONS = ['speed', 'from', 'to', 'loop', 'shift'] as const

export const replayOptionsIn = (options: ReplayOptions) =>
  REPLAY_OPTIONS.filter((name) => options[name] !== undefined && options[name] !== false)

type Turns = AsyncIterable<Turn>

/** The step between passes of a loop whose records all have one time. */
const DEFAULT_GAP = 1000

/** The event times of the live rows that have one. */
function* liveTimes(turn: Turn): Generator<number> {
  for (const item of turn) {
    if (item.feed.timeColumn === undefined) continue
    const times = timesOf(item)
    for (const row of item.batch.rows) if (Number.isFinite(times[row])) yield times[row]
  }
}

function moved(item: FeedBatch, by: number): FeedBatch {
  const { batch, feed } = item
  if (by === 0 || feed.timeColumn === undefined) return item
  const times = Float64Array.from(timesOf(item), (time) => (time ?? Number.NaN) + by)
  return {
    ...item,
    batch: { ...withColumn(batch, feed.timeColumn, times), watermark: batch.watermark + by },
  }
}

/** A record with no readable time stays, to be rejected. No watermark reaches past the slot, where a loop goes on. */
async function* withinSlot(turns: Turns, from = -Infinity, to = Infinity): Turns {
  const keep = (item: FeedBatch): FeedBatch => {
    const times = timesOf(item)
    const batch = select(
      item.batch,
      (row) => !Number.isFinite(times[row]) || (times[row] >= from && times[row] < to),
    )
    const watermark =
      batch.watermark === END || (batch.watermark < to - 1 && batch.rows.length > 0)
        ? batch.watermark
        : -Infinity
    return {
      ...item,
      batch: { ...batch, watermark },
      skipped: item.skipped + item.batch.rows.length - batch.rows.length,
    }
  }
  for await (const turn of turns) yield turn.map(keep)
}

/** Each pass starts one usual step after the last one ended, so that time never runs backwards. */
async function* looped(read: () => Turns, publishesNothing: () => boolean, signal: AbortSignal): Turns {
  const isEnd = ({ batch }: FeedBatch) => batch.watermark === END
  for (let offset = 0; !signal.aborted; ) {
    let [earliest, latest, steps, previous] = [Infinity, -Infinity, -1, Number.NaN]
    const ends: FeedBatch[] = []
    for await (const turn of read()) {
      for (const time of liveTimes(turn)) {
        if (time !== previous) steps++
        ;[earliest, latest, previous] = [Math.min(earliest, time), Math.max(latest, time), time]
      }
      ends.push(...turn.filter(isEnd))
      yield turn.flatMap((item) => (isEnd(item) ? [] : { ...moved(item, offset), fraction: undefined }))
    }
    if (publishesNothing()) return yield ends
    if (steps >= 0)
      offset += latest - earliest + (steps > 0 ? Math.ceil((latest - earliest) / steps) : DEFAULT_GAP)
  }
}

async function* shifted(turns: Turns, clock: Clock): Turns {
  let by: number | undefined
  for await (const turn of turns) {
    const [first] = by === undefined ? liveTimes(turn) : []
    if (first !== undefined) by = clock.now() - first
    // Until the first event there is no telling what a watermark means in shifted time.
    const unshifted = (item: FeedBatch) =>
      item.batch.watermark === END ? item : { ...item, batch: { ...item.batch, watermark: -Infinity } }
    yield turn.map((item) => (by === undefined ? unshifted(item) : moved(item, by)))
  }
}

/** Each record is due at its own time from the start, so that delays do not add up. */
async function* paced(turns: Turns, speed: number, clock: Clock, signal: AbortSignal): Turns {
  let start: { time: number; at: number } | undefined
  /** By feed, how much of it the batches before this one were. */
  const done = new Map<string, number>()

  async function* pace(item: FeedBatch): Turns {
    const { rows } = item.batch
    const times = timesOf(item)
    const dueAt = (index: number) => {
      const time = times[rows[index]]
      if (!Number.isFinite(time)) return -Infinity
      start ??= { time, at: elapsedOn(clock) }
      return start.at + (time - start.time) / speed
    }
    const { feed, fraction: after } = item
    const before = done.get(feed.id) ?? 0
    if (rows.length === 0) yield [{ ...item, fraction: after && before }]
    else if (after !== undefined) done.set(feed.id, after)
    for (let from = 0; from < rows.length; ) {
      await clock.sleep(dueAt(from) - elapsedOn(clock), signal)
      if (signal.aborted) return
      const [arrival, elapsed] = [clock.now(), elapsedOn(clock)]
      let to = from + 1
      while (to < rows.length && dueAt(to) <= elapsed) to++
      const part = partOf(item, from, to)
      const fraction = after && before + ((after - before) * to) / rows.length
      yield [{ ...part, fraction, batch: { ...part.batch, arrival } }]
      from = to
    }
  }

  for await (const turn of turns) for (const item of turn) yield* pace(item)
}

/** Applies the options to a finite input. `publishesNothing` ends a loop whose passes come to nothing. */
export function replay(
  read: () => Turns,
  { speed, from, to, loop, shift }: ReplayOptions,
  { clock, signal, publishesNothing }: { clock: Clock; signal: AbortSignal; publishesNothing: () => boolean },
): Turns {
  const pass = from === undefined && to === undefined ? read : () => withinSlot(read(), from, to)
  let turns = loop ? looped(pass, publishesNothing, signal) : pass()
  if (shift) turns = shifted(turns, clock)
  return speed ? paced(turns, speed, clock, signal) : turns
}

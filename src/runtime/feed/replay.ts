import { select, withColumn } from '../../core/batch.ts'
import type { Clock } from '../../core/clock.ts'
import { type Intake, partOf, timesOf } from './intake.ts'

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

type Intakes = AsyncIterable<Intake>

/** The step between passes of a loop whose records all have one time. */
const DEFAULT_GAP = 1000

/** The event times of the live rows that have one. */
function* liveTimes(intake: Intake): Generator<number> {
  if (intake.feed.timeColumn === undefined) return
  const times = timesOf(intake)
  for (const row of intake.batch.rows) if (Number.isFinite(times[row])) yield times[row]
}

function moved(intake: Intake, by: number): Intake {
  const { batch, feed } = intake
  if (by === 0 || feed.timeColumn === undefined) return intake
  const times = Float64Array.from(timesOf(intake), (time) => (time ?? Number.NaN) + by)
  return { ...intake, batch: withColumn(batch, feed.timeColumn, times) }
}

/** A record with no readable time stays, to be rejected. */
async function* withinSlot(intakes: Intakes, from = -Infinity, to = Infinity): Intakes {
  for await (const intake of intakes) {
    const times = timesOf(intake)
    const batch = select(
      intake.batch,
      (row) => !Number.isFinite(times[row]) || (times[row] >= from && times[row] < to),
    )
    yield { ...intake, batch, skipped: intake.batch.rows.length - batch.rows.length }
  }
}

/** Each pass starts one usual step after the last one ended, so that time never runs backwards. */
async function* looped(read: () => Intakes, isUseless: () => boolean, signal: AbortSignal): Intakes {
  for (let offset = 0; !signal.aborted; ) {
    let [earliest, latest, steps, previous] = [Infinity, -Infinity, -1, Number.NaN]
    let records = 0
    for await (const intake of read()) {
      records += intake.batch.rows.length
      for (const time of liveTimes(intake)) {
        if (time !== previous) steps++
        ;[earliest, latest, previous] = [Math.min(earliest, time), Math.max(latest, time), time]
      }
      yield { ...moved(intake, offset), fraction: undefined }
    }
    if (records === 0 || isUseless()) return
    if (steps >= 0)
      offset += latest - earliest + (steps > 0 ? Math.ceil((latest - earliest) / steps) : DEFAULT_GAP)
  }
}

async function* shifted(intakes: Intakes, clock: Clock): Intakes {
  let by: number | undefined
  for await (const intake of intakes) {
    if (by === undefined) {
      const [first] = liveTimes(intake)
      if (first !== undefined) by = clock.now() - first
    }
    yield moved(intake, by ?? 0)
  }
}

/** Each record is due at its own time from the start, so that delays do not add up. */
async function* paced(intakes: Intakes, speed: number, clock: Clock, signal: AbortSignal): Intakes {
  let start: { time: number; at: number } | undefined
  for await (const intake of intakes) {
    const { rows } = intake.batch
    const times = timesOf(intake)
    const dueAt = (index: number) => {
      const time = times[rows[index]]
      if (!Number.isFinite(time)) return -Infinity
      start ??= { time, at: clock.now() }
      return start.at + (time - start.time) / speed
    }
    if (rows.length === 0) yield intake
    for (let from = 0; from < rows.length; ) {
      await clock.sleep(dueAt(from) - clock.now(), signal)
      if (signal.aborted) return
      const arrival = clock.now()
      let to = from + 1
      while (to < rows.length && dueAt(to) <= arrival) to++
      const part = partOf(intake, from, to)
      yield { ...part, batch: { ...part.batch, arrival } }
      from = to
    }
  }
}

/** Applies the options to a finite input. `isUseless` ends a loop whose passes come to nothing. */
export function replay(
  read: () => Intakes,
  { speed, from, to, loop, shift }: ReplayOptions,
  { clock, signal, isUseless }: { clock: Clock; signal: AbortSignal; isUseless: () => boolean },
): Intakes {
  const pass = from === undefined && to === undefined ? read : () => withinSlot(read(), from, to)
  let intakes = loop ? looped(pass, isUseless, signal) : pass()
  if (shift) intakes = shifted(intakes, clock)
  return speed ? paced(intakes, speed, clock, signal) : intakes
}

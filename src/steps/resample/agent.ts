// Readings wait in their key's buffer until time reaches them, and then become the key's latest values. A grid time
// goes out once time has reached it and, for each linear value, its next reading or the end of its sc:maxGap.
import { END } from '../../core/batch.ts'
import type { Event, HeldContent, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'
import { createAssigner, type Spacing } from '../../time/assigners.ts'
import { isInTimeRange } from '../../time/civil.ts'
import { valueOnLine } from '../../time/line.ts'

export interface ResampleStep {
  readonly kind: 'resample'
  readonly grid: Spacing
  readonly maxGap?: number
  readonly timeColumn: number
  readonly values: readonly {
    readonly column: number
    readonly isLinear: boolean
    readonly isHelper: boolean
  }[]
  /** Keys and constants. */
  readonly kept: readonly number[]
  /** The `invalid` array, and the name that it has for each value. */
  readonly flags?: { readonly column: number; readonly names: readonly string[] }
}

type Reading = [time: number, value: Cell, isFlagged?: boolean]

export interface Series {
  /** Keys leave in the order in which they first came. */
  order: number
  kept: Cell[]
  /** The id of the first grid time that has not gone by. */
  next: number
  /** For each value, its last reading that has left the buffer. */
  before: (Reading | null)[]
  /** For each linear value that has been sought in the buffer, its first reading after the next grid time. */
  after: Record<number, Reading | null>
}

interface HeldReading extends HeldContent {
  readonly flagged?: readonly string[]
}

type Key = KeyScope<Series>

export function resample({
  grid,
  maxGap = Infinity,
  timeColumn,
  values,
  kept,
  flags,
}: ResampleStep): KeyedAgent<Series> {
  const { lastId, startOf: timeOf } = createAssigner(grid)
  const firstIdFrom = (time: number) => lastId(time - 1) + 1
  const readingsOf = (key: Key) => key.buffer<HeldReading>('values')
  const waits = values.some(({ isLinear }) => isLinear)
  const readingIn = ({ time, content }: { time: number; content: HeldReading }, i: number): Reading =>
    content.flagged?.includes(flags?.names[i] as string)
      ? [time, content.values[i], true]
      : [time, content.values[i]]

  /** Moves the readings up to this time out of the buffer. */
  function advance({ before }: Series, time: number, key: Key): void {
    for (const readings = readingsOf(key); readings.first && readings.first.time <= time; ) {
      const held = readings.shift()
      for (const [i, last] of before.entries())
        if (held.content.values[i] !== null && !(last && last[0] > held.time)) before[i] = readingIn(held, i)
    }
  }

  function nextReading({ after }: Series, i: number, time: number, key: Key): Reading | null {
    const known = after[i]
    if (known === null || (known && known[0] > time)) return known
    const held = readingsOf(key).find(time + 1, ({ content }) => content.values[i] !== null)
    after[i] = held ? readingIn(held, i) : null
    return after[i]
  }

  /** The watermark at which no further reading can change the values at this time. */
  function settledAt(series: Series, time: number, key: Key): number {
    let settled = time
    for (const [i, last] of key.watermark === END ? [] : series.before.entries()) {
      if (!values[i].isLinear || !last || last[0] >= time) continue
      const [next = Infinity] = nextReading(series, i, time, key) ?? []
      settled = Math.max(settled, Math.min(next - 1, last[0] + maxGap))
    }
    return settled
  }

  function readingAt(series: Series, i: number, time: number, key: Key): Reading | null {
    const last = series.before[i]
    if (!last || last[0] > time || time - last[0] > maxGap) return null
    if (!values[i].isLinear) return last
    const from = [last[0], Number(last[1])] as const
    if (last[0] === time) return [time, from[1], last[2]]
    const next = nextReading(series, i, time, key)
    if (!next || next[0] - last[0] > maxGap) return null
    return [time, valueOnLine(from, [next[0], Number(next[1])], time), last[2] || next[2]]
  }

  function publish(series: Series, time: number, key: Key): void {
    const readings = values.map((_, i) => readingAt(series, i, time, key))
    if (!readings.some((reading, i) => reading && !values[i].isHelper)) return
    const cells: Cell[] = []
    cells[timeColumn] = time
    for (const [i, column] of kept.entries()) cells[column] = series.kept[i]
    for (const [i, { column }] of values.entries()) cells[column] = readings[i]?.[1] ?? null
    if (flags) cells[flags.column] = [...new Set(flags.names.filter((_, i) => readings[i]?.[2]))]
    key.emit(cells)
  }

  const isRecent = (last: Reading | null, time: number) => last !== null && time - last[0] <= maxGap

  /** The id of the next grid time at which a value may be known. */
  function dueId(series: Series, key: Key): number {
    const { next, before } = series
    const mayBeKnown = (last: Reading | null, i: number) =>
      last !== null &&
      isRecent(last, timeOf(next)) &&
      (key.watermark < END || readingAt(series, i, timeOf(next), key) !== null)
    if (before.some(mayBeKnown)) return next
    const { first } = readingsOf(key)
    return first ? Math.max(next, firstIdFrom(first.time)) : Infinity
  }

  function setTimer(key: Key): void {
    const series = key.state as Series
    const id = dueId(series, key)
    const { time: first = Infinity } = readingsOf(key).first ?? {}
    if (id === Infinity) key.wakeAt(undefined)
    else key.wakeAt(first <= timeOf(id) ? first : settledAt(series, timeOf(id), key), series.order)
  }

  function start(event: Event, { shared }: Key): Series {
    shared.keys = (shared.keys ?? 0) + 1
    const own = kept.map((column) => event.get(column))
    return { order: shared.keys, kept: own, next: -Infinity, before: values.map(() => null), after: {} }
  }

  return {
    toleratesBacklog: true,
    onEvent(event, key) {
      key.state ??= start(event, key)
      const { state: series, watermark, shared } = key
      if (isInTimeRange(watermark))
        series.next = Math.max(series.next, Math.min(dueId(series, key), firstIdFrom(watermark + 1)))
      // Only a clock that was ahead, and is set back, leaves a key beyond the watermark.
      if (
        series.next > -Infinity &&
        timeOf(series.next - 1) > watermark &&
        event.time > watermark &&
        firstIdFrom(event.time) < series.next
      )
        Object.assign(series, { next: firstIdFrom(event.time), before: values.map(() => null), after: {} })
      // A late reading is still the best that is known for the grid times to come.
      if (firstIdFrom(event.time) < series.next) key.late(event, 'its grid time had gone by')
      else key.count('passed')
      const cells = values.map(({ column }) => event.get(column))
      const flagged = flags && (event.get(flags.column) as string[])
      readingsOf(key).add(event, flagged?.length ? { values: cells, flagged } : { values: cells })
      for (const [i, cell] of waits ? cells.entries() : []) if (cell !== null) delete series.after[i]
      shared.latest = Math.max(shared.latest ?? event.time, event.time)
      setTimer(key)
    },
    onTimer(now, key) {
      const series = key.state as Series
      const id = dueId(series, key)
      if (id === Infinity) return
      const time = timeOf(id)
      series.next = id
      advance(series, Math.min(now, time), key)
      if (now >= time && now >= settledAt(series, time, key)) {
        publish(series, time, key)
        series.next++
      }
      setTimer(key)
    },
    onEnd: setTimer,
    horizon: ({ latest = -Infinity, watermark = -Infinity }) => Math.max(latest, watermark + 1),
    isSpent: ({ before }, watermark) => !before.some((last) => isRecent(last, watermark)),
    outputWatermark: (watermark) => (waits ? watermark - maxGap : watermark),
    oldest: waits
      ? ({ before, next }) =>
          before.some((last) => last && isRecent(last, timeOf(next))) ? timeOf(next) : Infinity
      : undefined,
  }
}

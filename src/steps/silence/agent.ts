// Tells when a key falls silent and when it returns. Its columns are the timestamp, the keys and `silent`.
import type { KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

export interface SilenceStep {
  readonly kind: 'silence'
  readonly after: number
  readonly timeColumn: number
  readonly keyColumns: readonly number[]
}

/** What has queued up while the adapter was down gets this long to arrive. */
const LONGEST_GRACE = 60_000

type Watched = { keys: Cell[]; last: number; isSilent: boolean }

/** For a stream. Arrival decides, and the timestamps of the key's events give the stamps. */
export function silenceByClock(
  { after, timeColumn, keyColumns }: SilenceStep,
  startedAt: number,
): KeyedAgent<Watched> {
  return {
    onEvent(event, key) {
      const time = event.get(timeColumn) as number
      key.state ??= { keys: keyColumns.map((column) => event.get(column)), last: time, isSilent: false }
      const { state } = key
      // A device that returns with a backlog must not be stamped before its silence.
      if (state.isSilent) event.replace([Math.max(time, state.last + after), ...state.keys, false])
      state.last = Math.max(state.last, time)
      state.isSilent = false
      key.count('passed')
      key.wakeAt(event.time + after)
    },
    onTimer(time, key) {
      // A start that lies in the future was read off a wrong clock, and a step of the clock is no silence.
      const grace = key.watermark < startedAt - 1 ? -Infinity : startedAt + Math.min(after, LONGEST_GRACE)
      const earliest = Math.max(grace, (key.shared.clockSetAt ?? -Infinity) + after)
      if (time < earliest) return key.wakeAt(earliest)
      const state = key.state as Watched
      state.isSilent = true
      key.emit([state.last + after, ...state.keys, true])
    },
    horizon: () => -Infinity,
    outputWatermark: () => -Infinity,
  }
}

/** Stretches of time, earliest first, from an event until the silence after the last one that follows it. */
type Spells = { keys: Cell[]; isSilent: boolean; spells: [start: number, end: number][] }

/** For a data set. Nothing is said until the watermark has passed it, so that changes leave in time order. */
export function silenceByEventTime({ after, keyColumns }: SilenceStep): KeyedAgent<Spells> {
  function setTimer({ isSilent, spells: [next] }: Spells, key: KeyScope<Spells>) {
    key.wakeAt(next?.[isSilent ? 0 : 1])
  }

  return {
    onEvent(event, key) {
      const { time } = event
      const state = key.state ?? {
        keys: keyColumns.map((column) => event.get(column)),
        isSilent: false,
        spells: [],
      }
      const { spells } = state
      const isCovered = !state.isSilent && spells[0]?.[0] <= time
      if (time <= key.watermark && !isCovered && key.state)
        return key.late(event, 'it arrived after its time had been checked for silence')
      const touched = spells.filter(([start, end]) => start <= time + after && end >= time)
      const start = Math.min(time, touched[0]?.[0] ?? time)
      const end = Math.max(time + after, touched.at(-1)?.[1] ?? time)
      spells.splice(spells.filter((spell) => spell[1] < time).length, touched.length, [start, end])
      key.state = state
      key.shared.latest = Math.max(key.shared.latest ?? time, time)
      key.count('passed')
      setTimer(state, key)
    },
    onTimer(time, key) {
      const state = key.state as Spells
      state.isSilent = !state.isSilent
      if (state.isSilent) state.spells.shift()
      key.emit([time, ...state.keys, state.isSilent])
      setTimer(state, key)
    },
    // The data says nothing about the time after its last event.
    horizon: ({ latest }) => latest ?? -Infinity,
    outputWatermark: (watermark) => watermark,
  }
}

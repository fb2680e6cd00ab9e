import type { Event, KeyedAgent } from '../../core/keyed-agent.ts'

export interface Alarm {
  /** It holds the value of `sc:when`, and then the alarm's. */
  readonly column: number
  readonly clearColumn?: number
  readonly duration: number
}

export interface AlarmStep {
  readonly kind: 'alarm'
  readonly alarms: readonly Alarm[]
  readonly maxGap?: number
  /** Where events are windows, their starts. The time inside a window is no pause. */
  readonly startColumn?: number
}

/** Null for an alarm that is off, and whose condition does not hold. */
export type Memory = {
  readonly isOn: boolean
  /** The times of the first and the latest of the events in a row on which the condition has held. */
  readonly held?: readonly [since: number, until: number]
} | null

export function alarm({ alarms, maxGap = Infinity, startColumn }: AlarmStep): KeyedAgent<Memory[]> {
  function advance(memory: Memory, { column, clearColumn, duration }: Alarm, event: Event): Memory {
    const holds = event.get(column)
    let { isOn = false, held } = memory ?? {}
    if (holds === true) {
      const start = startColumn === undefined ? event.time : (event.get(startColumn) as number) - 1
      const [since, until] = held && start - held[1] <= maxGap ? held : [event.time, event.time]
      // An event that comes out of order does not turn the time back.
      held = [since, Math.max(until, event.time)]
      isOn ||= held[1] - since >= duration
    } else if (holds === false) held = undefined
    if (clearColumn === undefined ? holds === false : event.get(clearColumn) === true) isOn = false
    return isOn || held ? { isOn, held } : null
  }

  return {
    onEvent(event, key) {
      const memories = alarms.map((each, i) => advance(key.state?.[i] ?? null, each, event))
      event.forward()
      for (const [i, { column }] of alarms.entries()) event.set(column, memories[i]?.isOn ?? false)
      // A key with nothing to remember takes no room.
      key.state = memories.some(Boolean) ? memories : undefined
    },
  }
}

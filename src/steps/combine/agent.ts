// Both steps take rows in one wide layout: the time, the source's index, the keys, then each source's columns.
import type { Event, EventBuffer, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

export const TIME_COLUMN = 0
export const SOURCE_COLUMN = 1

/** For each source, where its columns start and end. */
type Spans = readonly (readonly [from: number, to: number])[]

export interface LatestStep {
  readonly kind: 'latest'
  readonly spans: Spans
  readonly timeout?: number
}

export interface JoinStep {
  readonly kind: 'join'
  readonly spans: Spans
  readonly within: number
}

export interface Part {
  time: number
  cells: Cell[]
}

/** Sets the columns of another source, which are missing so far. */
function fillIn(event: Event, from: number, cells: readonly Cell[]): void {
  for (let i = 0; i < cells.length; i++) if (cells[i] !== null) event.set(from + i, cells[i])
}

export function latest({ spans, timeout = Infinity }: LatestStep): KeyedAgent<(Part | null)[]> {
  return {
    onEvent(event, key) {
      const { time } = event
      const source = event.get(SOURCE_COLUMN) as number
      key.state ??= spans.map(() => null)
      const parts = key.state
      event.forward()
      for (let other = 0; other < parts.length; other++) {
        const part = parts[other]
        if (!part || other === source || time - part.time > timeout) continue
        fillIn(event, spans[other][0], part.cells)
      }
      parts[source] ??= { time, cells: [] }
      const own = parts[source]
      if (time < own.time) return
      own.time = time
      const from = spans[source][0]
      for (let column = from; column < spans[source][1]; column++)
        own.cells[column - from] = event.get(column)
    },
    isSpent: (parts, watermark) => parts.every((part) => !part || watermark - part.time >= timeout),
  }
}

/** The values of an event's own source. One that has been in no pair yet is `isWaiting`. */
type Half = { values: readonly Cell[]; isWaiting: boolean }

/** The names of the buffers of a join's two sources. */
export const SIDES = ['source 0', 'source 1']

/**
 * A record is accounted for by the first pair that it completes. One that only waits for its partner
 * ends as reduced, or as skipped if none comes. Each further pair counts as one more record read.
 */
export function join({ spans, within }: JoinStep, addRecords: (count: number) => void): KeyedAgent<never> {
  // An event is late once `within` behind the watermark, and its partners lie up to `within` before that.
  const expiryOf = ({ first }: EventBuffer<Half>) => (first ? first.time + 2 * within : Infinity)
  const setTimer = (key: KeyScope<never>) =>
    key.wakeAt(Math.min(expiryOf(key.buffer(SIDES[0])), expiryOf(key.buffer(SIDES[1]))))

  function stopWaiting(outcome: 'reduced' | 'skipped', key: KeyScope<never>) {
    key.count('held', -1)
    key.count(outcome)
  }

  return {
    onEvent(event, key) {
      const { time } = event
      if (time + within <= key.watermark) return key.late(event, 'it arrived too late to be joined')
      const source = event.get(SOURCE_COLUMN) as number
      const others = key.buffer<Half>(SIDES[1 - source])
      const partners = others.between(time - within, time + within)
      for (const partner of partners) {
        const { values, isWaiting } = partner.content
        event.forward()
        event.set(TIME_COLUMN, Math.max(time, partner.time))
        fillIn(event, spans[1 - source][0], values)
        if (!isWaiting) continue
        others.update(partner, { values, isWaiting: false })
        stopWaiting('reduced', key)
      }
      if (partners.length > 0) addRecords(partners.length - 1)
      else key.count('held')

      const values = event.values(spans[source][0], spans[source][1])
      key.buffer<Half>(SIDES[source]).add(event, { values, isWaiting: partners.length === 0 })
      setTimer(key)
    },

    onTimer(time, key) {
      for (const name of SIDES) {
        const side = key.buffer<Half>(name)
        while (expiryOf(side) <= time) if (side.shift().content.isWaiting) stopWaiting('skipped', key)
      }
      setTimer(key)
    },
  }
}

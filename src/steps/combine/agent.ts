// Both steps take rows in one wide layout: the time, the source's index, the keys, then each source's columns.
import type { Event, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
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

interface Part {
  time: number
  cells: Cell[]
}

function split(event: Event, spans: Spans) {
  const source = event.get(SOURCE_COLUMN) as number
  const row = event.values()
  return { source, row, own: { time: event.time, cells: row.slice(...spans[source]) } }
}

export function latest({ spans, timeout = Infinity }: LatestStep): KeyedAgent<(Part | null)[]> {
  return {
    onEvent(event, key) {
      const { source, row, own } = split(event, spans)
      key.state ??= spans.map(() => null)
      const parts = key.state
      for (const [other, part] of parts.entries()) {
        const isCurrent = part && other !== source && event.time - part.time <= timeout
        if (isCurrent) row.splice(spans[other][0], part.cells.length, ...part.cells)
      }
      if (own.time >= (parts[source]?.time ?? -Infinity)) parts[source] = own
      event.replace(row)
    },
    isSpent: (parts, watermark) => parts.every((part) => !part || watermark - part.time >= timeout),
  }
}

/** For each of the two sources, its events in time order. One that has been in no pair yet is `isWaiting`. */
type Sides = (Part & { isWaiting: boolean })[][]

/**
 * A record is accounted for by the first pair that it completes. One that only waits for its partner
 * ends as reduced, or as skipped if none comes. Each further pair counts as one more record read.
 */
export function join({ spans, within }: JoinStep, addRecords: (count: number) => void): KeyedAgent<Sides> {
  // An event is late once `within` behind the watermark, and its partners lie up to `within` before that.
  const expiryOf = (part?: Part) => (part ? part.time + 2 * within : Infinity)

  function keep(sides: Sides, key: KeyScope<Sides>) {
    key.state = sides.some((side) => side.length > 0) ? sides : undefined
    key.wakeAt(key.state && Math.min(...sides.map(([first]) => expiryOf(first))))
  }

  function stopWaiting(part: Sides[0][0], outcome: 'reduced' | 'skipped', key: KeyScope<Sides>) {
    if (!part.isWaiting) return
    part.isWaiting = false
    key.count('held', -1)
    key.count(outcome)
  }

  return {
    onEvent(event, key) {
      if (event.time + within <= key.watermark)
        return key.late(event, 'the events that it could pair with had gone')
      const { source, row, own } = split(event, spans)
      const sides = key.state ?? [[], []]
      const partners = sides[1 - source].filter(({ time }) => Math.abs(time - own.time) <= within)
      for (const partner of partners) {
        const pair = row.toSpliced(spans[1 - source][0], partner.cells.length, ...partner.cells)
        event.replace(pair.with(TIME_COLUMN, Math.max(own.time, partner.time)))
        stopWaiting(partner, 'reduced', key)
      }
      if (partners.length > 0) addRecords(partners.length - 1)
      else key.count('held')

      const side = sides[source]
      side.splice(side.findLastIndex(({ time }) => time <= own.time) + 1, 0, {
        ...own,
        isWaiting: partners.length === 0,
      })
      key.remember(1)
      keep(sides, key)
    },

    onTimer(time, key) {
      const sides = key.state as Sides
      for (const side of sides) {
        while (side.length > 0 && expiryOf(side[0]) <= time) {
          stopWaiting(side.shift() as Sides[0][0], 'skipped', key)
          key.remember(-1)
        }
      }
      keep(sides, key)
    },
  }
}

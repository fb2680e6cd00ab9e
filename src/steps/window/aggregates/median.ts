// A median needs all its values. They wait in the key's buffer, where overlapping windows share them, the driver
// bounds their number, and a commit saves only the new ones.
import type { Event, HeldContent, KeyScope } from '../../../core/keyed-agent.ts'
import { medianOf } from '../../../scalars/median.ts'
import type { Aggregation } from './summary.ts'

/** Each value has a position: its event's time or, in a window that goes by order, its number. */
export interface Medians {
  add(event: Event, position: number, key: KeyScope<unknown>): void
  /** Of the values from `from` to below `to`, by the index of each aggregated property. */
  between(from: number, to: number, key: KeyScope<unknown>): Map<number, number | null>
  forgetBefore(position: number, key: KeyScope<unknown>): void
}

export function createMedians(aggregation?: Aggregation): Medians | undefined {
  const wanted = [...(aggregation?.aggregated.entries() ?? [])].filter(([, { aggregates }]) =>
    aggregates.includes('median'),
  )
  if (wanted.length === 0) return undefined
  const bufferOf = (key: KeyScope<unknown>) => key.buffer<HeldContent>('medians')
  return {
    add(event, position, key) {
      const values = wanted.map(([, { column }]) => event.get(column))
      if (values.some((value) => value !== null))
        bufferOf(key).add({ time: position, row: event.row }, { values })
    },
    between(from, to, key) {
      const held = bufferOf(key).between(from, to - 1)
      const valuesAt = (slot: number) =>
        held.flatMap(({ content: { values } }) => (values[slot] === null ? [] : Number(values[slot])))
      return new Map(wanted.map(([index], slot) => [index, medianOf(valuesAt(slot))]))
    },
    forgetBefore(position, key) {
      for (const buffer = bufferOf(key); buffer.first && buffer.first.time < position; ) buffer.shift()
    },
  }
}

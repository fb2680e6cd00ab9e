// The names of the entries that the driver saves, and what can be done to them without running it.
import type { StateEntry } from '../core/agent.ts'
import type { HeldContent } from '../core/keyed-agent.ts'
import type { Cell } from '../core/schema.ts'
import type { SavedEvent } from './event-buffer.ts'

export const OWN_ENTRY = 'driver'
export const KEY_ENTRY = 'key '
export const HELD_ENTRY = 'held '
export const WATERMARK_ENTRY = 'watermark '
export const CLOCK_ENTRY = 'clock'

/** The entry of a step that begins in the middle of its input, with nothing else saved. */
export const MIDWAY_ENTRY = 'midway'

export function heldRecordsIn(entries: Iterable<StateEntry>): number {
  for (const [name, value] of entries) if (name === OWN_ENTRY) return (value as number[])[2]
  return 0
}

/** Saved entries, with the state of each key and the values of each held event replaced. One that loses all goes. */
export const mapSaved = <State>(
  entries: readonly StateEntry[],
  changeState: (state: State) => State,
  changeValues: (buffer: string, values: readonly Cell[]) => Cell[],
) =>
  entries.flatMap(([name, value]): StateEntry[] => {
    if (name.startsWith(HELD_ENTRY)) {
      const [key, buffer, time, content] = value as SavedEvent
      const values = changeValues(buffer, content.values)
      return values.length === 0 && content.values.length > 0
        ? []
        : [[name, [key, buffer, time, { ...content, values }]]]
    }
    if (!name.startsWith(KEY_ENTRY)) return [[name, value]]
    const [state, ...timer] = value as [State, ...unknown[]]
    return [[name, [changeState(state), ...timer]]]
  })

/** `id` is for a step whose timers go by it. Otherwise the events are numbered as they come. */
type Hold = (buffer: string, time: number, content: HeldContent, id?: number) => void

/** The upgrade from version 1, in which a key's state had its events in it. `split` gives what is left of that. */
export const movingEventsOut =
  <State>(split: (state: State, hold: Hold) => unknown) =>
  (entries: readonly StateEntry[]): StateEntry[] => {
    const held: StateEntry[] = []
    const others = entries.map(([name, value]): StateEntry => {
      if (!name.startsWith(KEY_ENTRY)) return [name, value]
      const [state, ...timer] = value as [State, ...unknown[]]
      const hold: Hold = (buffer, time, content, id = held.length + 1) =>
        held.push([HELD_ENTRY + id, [name.slice(KEY_ENTRY.length), buffer, time, content]])
      return [name, [split(state, hold), ...timer]]
    })
    return [...others, ...held]
  }

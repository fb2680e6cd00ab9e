import { type Batch, keyReader } from '../../core/batch.ts'
import type { RawField } from '../../core/format.ts'
import type { Repeats } from '../../formats/rows/batch-builder.ts'
import { HOUR } from '../../time/civil.ts'
import { type Zone, zoneNamed } from '../../time/zone.ts'

/** `isFalling` says that the key came into the repeated hour from after it, as in input that is newest first. */
type LastTime = readonly [id: string, time: number, isFalling?: boolean]

/** By column and key, the last time, for as long as that is in an hour that clocks repeat or soon after. */
export type LastTimes = readonly LastTime[]

const SOON = 4 * HOUR

/** Whether clocks went back shortly before a time. Neighbouring rows mostly share their hour. */
function createSetBackTest(zone: Zone): (time: number) => boolean {
  let [known, answer] = [Number.NaN, false]
  return (time) => {
    const hour = Math.floor(time / HOUR) * HOUR
    if (hour !== known) [known, answer] = [hour, !Number.isNaN(hour) && zone(hour - SOON) > zone(hour)]
    return answer
  }
}

/**
 * Gives a time of the repeated hour the first reading that keeps its key's time going the way it was.
 * It edits a batch that no one has seen yet, and gives the state as it is before any row.
 */
export function createRepeatResolver(fields: readonly RawField[], keyColumns: readonly number[]) {
  const setBackTests: ((time: number) => boolean)[] = []

  return (
    { columns, rows }: Batch,
    repeats: Repeats,
    before: LastTimes,
  ): ((through: number) => LastTimes) => {
    if (repeats.size === 0) return () => before
    const stateBefore = () => new Map(before.map((entry) => [entry[0], entry]))
    const last = stateBefore()
    const changes: { row: number; id: string; entry?: LastTime }[] = []
    for (const [column, laters] of repeats) {
      const times = columns[column] as Float64Array
      const keyOf = keyReader(columns, keyColumns)
      setBackTests[column] ??= createSetBackTest(zoneNamed(fields[column].terms.timeZone as string) as Zone)
      for (const row of rows) {
        const later = laters.get(row)
        const isKept = later !== undefined || setBackTests[column](times[row])
        if (Number.isNaN(times[row]) || (!isKept && last.size === 0)) continue
        const id = `${column} ${keyOf(row)}`
        if (!isKept) {
          if (last.delete(id)) changes.push({ row, id })
          continue
        }
        const [, previous = -Infinity, isFalling = false] = last.get(id) ?? []
        // A time after the hour leads into it only if it is the key's first there, or earlier than its last.
        let falls = previous === -Infinity || times[row] < previous || (isFalling && times[row] === previous)
        if (later !== undefined) {
          falls = isFalling
          const isLater = isFalling ? later < previous : times[row] <= previous && previous <= later
          if (isLater) times[row] = later
        }
        const entry: LastTime = falls ? [id, times[row], true] : [id, times[row]]
        last.set(id, entry)
        changes.push({ row, id, entry })
      }
    }

    return (through) => {
      if (changes.length === 0) return before
      const state = stateBefore()
      for (const { row, id, entry } of changes) {
        if (row >= through) continue
        if (entry) state.set(id, entry)
        else state.delete(id)
      }
      return [...state.values()]
    }
  }
}

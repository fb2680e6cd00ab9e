// Gives a year to times that have none.
import type { Batch, Flaw } from '../../core/batch.ts'
import { Unusable } from '../../core/errors.ts'
import type { RawField } from '../../core/format.ts'
import { createInstantFinder, RepeatedTime } from '../../formats/cells/times.ts'
import type { Repeats, Yearless } from '../../formats/rows/batch-builder.ts'
import { addMonths, DAY } from '../../time/civil.ts'
import { ANY_YEAR } from '../../time/pattern.ts'

/** By a property's name and `sc:year`, what the clock showed in the last record. */
export type LastDates = Readonly<Record<string, number>>

/** Records may go back this far. One that seems to go back further is from the next year. */
const FURTHEST_BACK = 120 * DAY
const HALF_A_YEAR = 183 * DAY

const inYear = (local: number, year: number) => addMonths(local, 12 * (year - ANY_YEAR))

function firstFrom(earliest: number, local: number): number {
  const year = new Date(earliest).getUTCFullYear()
  return inYear(local, year) >= earliest ? inYear(local, year) : inYear(local, year + 1)
}

/** It edits a batch that no one has seen yet, and gives the state as it is before any row. */
export function createYearResolver(fields: readonly RawField[]) {
  const finders: ReturnType<typeof createInstantFinder>[] = []

  return (batch: Batch, yearless: Yearless, repeats: Repeats, before?: LastDates) => {
    const changes: { row: number; id: string; local: number }[] = []
    for (const [column, readings] of yearless) {
      const { name, terms } = fields[column]
      const [times, id] = [batch.columns[column] as Float64Array, `${name} ${terms.year}`]
      finders[column] ??= createInstantFinder(terms)
      let last = before?.[id]
      for (const row of batch.rows) {
        const reading = readings.get(row)
        if (!reading || Number.isNaN(times[row])) continue
        const local =
          terms.year === undefined
            ? firstFrom(batch.arrival - HALF_A_YEAR, reading.local)
            : last === undefined
              ? inYear(reading.local, terms.year)
              : firstFrom(last - FURTHEST_BACK, reading.local)
        const date = new Date(local)
        const time =
          date.getUTCDate() === new Date(reading.local).getUTCDate()
            ? finders[column]({ local, offset: reading.offset })
            : new Unusable(`is 29 February, which ${date.getUTCFullYear()} does not have. Check sc:year`)
        if (time instanceof Unusable) {
          times[row] = Number.NaN
          ;(batch.flaws as Map<number, Flaw>).set(row, { reason: `${name} ${time.why}`, undecodable: false })
          continue
        }
        if (time instanceof RepeatedTime) repeats.get(column)?.set(row, time.later)
        // The column is ahead of the reading by what sc:step has added.
        times[row] += (time instanceof RepeatedTime ? time.earlier : time) - reading.local
        last = local
        if (terms.year !== undefined) changes.push({ row, id, local })
      }
    }
    return (through: number): LastDates | undefined => {
      if (changes.length === 0) return before
      const state = { ...before }
      for (const { row, id, local } of changes) if (row < through) state[id] = local
      return state
    }
  }
}

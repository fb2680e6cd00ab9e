// Times that an input gives as a start, and a step or the time since.
import { type Column, cellAt } from '../../core/batch.ts'
import type { RawField } from '../../core/format.ts'
import type { Document } from '../../core/source.ts'
import { isInTimeRange } from '../../time/civil.ts'
import { parseDuration } from '../../time/duration.ts'
import { isTimeUnit, knownUnit } from '../../units/catalogue.ts'
import { fraction, toNumber } from '../../units/fraction.ts'

/** For each column with a step, its latest start and how many rows have come since. */
type Series = Map<number, { start: number; count: number }>

export const isStart = ({ terms }: RawField) => (terms.step ?? terms.elapsed) !== undefined

/** The column that holds a field's step or elapsed time, or -1. */
export function stepColumnOf({ terms }: RawField, fields: readonly RawField[]): number {
  const step = terms.step ?? terms.elapsed
  return typeof step === 'object' ? fields.findIndex(({ name, isUnit }) => name === step.from && !isUnit) : -1
}

/** A step is a time, or a rate such as 50 Hz. */
export const isStepUnit = (unit: string) =>
  isTimeUnit(unit) || knownUnit(unit).quantity === knownUnit('HZ').quantity

/** An ISO 8601 duration or a span such as `00:00:05` in milliseconds, or NaN. */
const spanOf = (text: string) =>
  parseDuration(text.replace(/^(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$/, 'PT$1H$2M$3S')) ?? Number.NaN

/** Gives each row's step in milliseconds, or NaN. */
function stepReader(field: RawField, fields: readonly RawField[], columns: readonly Column[]) {
  const from = stepColumnOf(field, fields)
  if (from < 0) return () => Number(field.terms.step)
  const {
    unit,
    scale = 1,
    offset = 0,
  } = fields[from].terms as { unit?: string; scale?: number; offset?: number }
  if (!unit) return (row: number) => spanOf(String(cellAt(columns[from], row)))
  const factor = toNumber(fraction(knownUnit(unit).multiplier))
  const isRate = !isTimeUnit(unit)
  const sizeAt = (row: number) => Number(cellAt(columns[from], row) ?? Number.NaN) * scale + offset
  return (row: number) => (isRate ? 1000 / (sizeAt(row) * factor) : sizeAt(row) * (1000 * factor))
}

/** Counts the rows of each document. One that is taken up again is read from its start, so no count is saved. */
export class StepCounter {
  private readonly series = new WeakMap<Document, Series>()
  private rows: Series[] = []
  private readonly fields: readonly RawField[]

  constructor(fields: readonly RawField[]) {
    this.fields = fields
  }

  restart(document: Document): void {
    this.series.delete(document)
  }

  addRows(document: Document, count: number): void {
    const series = this.series.get(document) ?? new Map()
    this.series.set(document, series)
    for (let i = 0; i < count; i++) this.rows.push(series)
  }

  /** Adds the steps to the times of the rows so far. A row that cannot be read takes its step too. */
  apply(columns: readonly Column[], refuse: (row: number, reason: string) => void): void {
    const { fields, rows } = this
    this.rows = []
    for (const [column, field] of fields.entries()) {
      const { name, terms } = field
      if (!isStart(field)) continue
      const [times, stepAt] = [columns[column] as Float64Array, stepReader(field, fields, columns)]
      for (let row = 0; row < times.length; row++) {
        const start = times[row]
        let place = rows[row].get(column)
        if (!place || (start !== place.start && !Number.isNaN(start + place.start))) {
          place = { start, count: 0 }
          rows[row].set(column, place)
        }
        const count = place.count++
        if (Number.isNaN(start)) continue
        place.start = start
        const step = stepAt(row)
        // Digits past the millisecond are cut off, but not for binary noise.
        times[row] = start + Math.floor((terms.elapsed ? 1 : count) * step + 1e-4)
        if ((terms.elapsed || step > 0) && isInTimeRange(times[row])) continue
        times[row] = Number.NaN
        const why = terms.elapsed ? 'sc:elapsed is missing' : 'sc:step is missing, not above zero,'
        refuse(row, `${name}: its ${why} or too large`)
      }
    }
  }
}

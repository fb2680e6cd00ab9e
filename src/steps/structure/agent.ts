import type { Agent, Outcomes } from '../../core/agent.ts'
import { type Batch, type Column, cellAt, END, mapWatermarks, NO_WATERMARK } from '../../core/batch.ts'
import { emptyColumnOf } from '../../core/columns.ts'
import { Unusable } from '../../core/errors.ts'
import { type Cell, isNumeric, type Scalar, type ValueType } from '../../core/schema.ts'
import type { ColumnSource, Picks, StructureStep } from '../../plan/columns.ts'
import { CASTS, NOT_AVAILABLE } from '../../scalars/casts.ts'
import { buildColumn, type Target, transform } from '../../scalars/transform.ts'
import { formatIso } from '../../time/iso.ts'

export interface CastStep {
  readonly kind: 'cast'
  readonly casts: readonly Cast[]
}

export interface Cast extends Target {
  readonly from: ValueType
  readonly to: ValueType
  /** A truth value counts as 1 or 0, although its type was not stated. */
  readonly takesTruth?: boolean
  /** Otherwise a text such as NaN gives a missing number, as it does in a raw property of a numeric type. */
  readonly isRequired?: boolean
}

export function pick(cell: Cell, picks: Picks, depth = 0): Cell {
  if (depth === picks.length || !Array.isArray(cell)) return cell
  const index = picks[depth]
  if (index === null) return cell.map((item) => pick(item, picks, depth + 1))
  return pick(cell[index] ?? null, picks, depth + 1)
}

function constantColumn(value: Cell, size: number): Column {
  if (value === null) return emptyColumnOf(size)
  return Number.isFinite(value) ? new Float64Array(size).fill(value as number) : new Array(size).fill(value)
}

export function columnOf(batch: Batch, source: ColumnSource): Column {
  if ('arrival' in source) return new Float64Array(batch.size).fill(batch.arrival)
  if ('constant' in source) return constantColumn(source.constant, batch.size)
  const { tag } = source
  if (tag) {
    const [values, names] = [columnOf(batch, { ...source, tag: undefined }), batch.columns[tag.column]]
    return buildColumn(batch, (row) => (`${names[row]}` === tag.name ? cellAt(values, row) : null))
  }
  const column = batch.columns[source.from]
  if (source.picks.every((index) => index === null)) return column
  return (column as readonly Cell[]).map((cell) => pick(cell, source.picks))
}

const keepOnlyEnd = (watermark: number) => (watermark === END ? END : NO_WATERMARK)

export const createStructuralAgent = ({ columns, hasOwnTime }: StructureStep): Agent => ({
  process(batch) {
    const moved = { ...batch, columns: columns.map((source) => columnOf(batch, source)) }
    return hasOwnTime ? mapWatermarks(moved, keepOnlyEnd) : moved
  },
})

const TRUTHS = new Map<Scalar, number>([
  [true, 1],
  [false, 0],
  ['true', 1],
  ['false', 0],
])

function casterOf({ from, to, takesTruth, isRequired }: Cast): (value: Scalar) => Scalar | null | Unusable {
  if (from === 'dateTime' && to === 'string') return (time) => formatIso(time as number)
  if (!isNumeric(to)) return CASTS[to]
  return (value) => {
    if ((takesTruth || from === 'boolean') && TRUTHS.has(value)) return TRUTHS.get(value) as number
    const number = CASTS[to](value)
    return number instanceof Unusable && !isRequired && NOT_AVAILABLE.test(`${value}`.trim()) ? null : number
  }
}

export const createCastAgent = ({ casts }: CastStep, outcomes: Outcomes): Agent => ({
  process: (input) => casts.reduce((batch, cast) => transform(batch, cast, outcomes, casterOf(cast)), input),
})

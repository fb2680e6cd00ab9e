import type { Agent, Outcomes } from '../../core/agent.ts'
import { type Batch, cellAt, select, withColumn } from '../../core/batch.ts'
import type { Cell, Scalar, ValueSpecification } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import type { Bound } from '../../model/model.ts'
import { createJudge } from '../../scalars/specification.ts'
import { buildColumn, type Target } from '../../scalars/transform.ts'
import { formatIso } from '../../time/iso.ts'
import { createConverter, isIdentity, type Linear } from '../../units/convert.ts'

export interface Limit extends Target {
  readonly term: Bound
  /** To the unit of the value that is tested. */
  readonly linear: Linear
}

export interface Check extends Target {
  readonly specification: ValueSpecification
  /** In place of the specification, a bound that each row has for itself. */
  readonly limit?: Limit
  readonly isTime: boolean
  /** Its column holds the reason why another step has found the value invalid. */
  readonly isVerdict?: boolean
  readonly policy: 'Drop' | 'SetNull' | 'Flag'
  /** The published value that is nulled or flagged. It differs from `column` for a range on a raw property. */
  readonly affects: Target
}

export interface FilterStep {
  readonly kind: 'filter'
  readonly checks: readonly Check[]
  /** The column of the `invalid` array, if any check flags. */
  readonly flagColumn?: number
}

type Judge = (value: Scalar) => string | undefined

const MOST_LIMITS_KEPT = 10_000

/** Gives what a limit asks of a value, from the cell that a row has for it. */
export function createBound({ term, linear }: Limit): (cell: Cell) => ValueSpecification {
  const convert = createConverter(linear)
  return (cell) => (cell === null ? {} : { [term]: isIdentity(linear) ? cell : convert(Number(cell)) })
}

/** Gives the judge of a row. */
function createJudges(
  { specification, limit }: Check,
  write: (value: Scalar) => string = show,
): (batch: Batch, row: number) => Judge {
  const fixed = createJudge(specification, write)
  if (!limit) return () => fixed
  const boundOf = createBound(limit)
  const judges = new Map<Cell, Judge>()
  return ({ columns }, row) => {
    const cell = cellAt(columns[limit.column], row)
    let judge = judges.get(cell)
    if (judge) return judge
    judge = createJudge(boundOf(cell), (value) => `${write(value)} of ${limit.name}`)
    if (judges.size === MOST_LIMITS_KEPT) judges.clear()
    judges.set(cell, judge)
    return judge
  }
}

function firstBreach(cell: Cell, judge: Judge): Scalar | undefined {
  if (Array.isArray(cell))
    return cell.map((item) => firstBreach(item, judge)).find((value) => value !== undefined)
  return cell !== null && judge(cell) ? cell : undefined
}

/** In a list, only the items that break the specification become null. */
function nulled(published: Cell, tested: Cell, judge: Judge): Cell {
  if (Array.isArray(published) && Array.isArray(tested))
    return published.map((item, i) => nulled(item, tested[i], judge))
  return firstBreach(tested, judge) === undefined ? published : null
}

/** Marks the doubles that are plainly inside a range, in one loop that boxes none of them. */
function withinBounds(values: Float64Array, specification: ValueSpecification): Uint8Array | undefined {
  const {
    minValue = -Infinity,
    maxValue = Infinity,
    minExclusive = -Infinity,
    maxExclusive = Infinity,
  } = specification
  if (specification.oneOf || specification.noneOf) return undefined
  const [low, high] = [
    Math.max(Number(minValue), Number(minExclusive)),
    Math.min(Number(maxValue), Number(maxExclusive)),
  ]
  const marks = new Uint8Array(values.length)
  for (let row = 0; row < values.length; row++) marks[row] = values[row] > low && values[row] < high ? 1 : 0
  return marks
}

function createDrop(check: Check, outcomes: Outcomes) {
  const write = check.isTime ? (time: Scalar) => formatIso(time as number) : show
  const judgeOf = createJudges(check, write)
  return (batch: Batch) => {
    const column = batch.columns[check.column]
    const isSafe =
      column instanceof Float64Array && !check.limit ? withinBounds(column, check.specification) : undefined
    return select(batch, (row) => {
      if (isSafe?.[row]) return true
      const judge = judgeOf(batch, row)
      const value = firstBreach(cellAt(column, row), judge)
      if (value === undefined) return true
      const why = check.isVerdict ? value : `${write(value)} ${judge(value)}`
      outcomes.deadLetter('filtered', `${check.name}: ${why}`, {
        origins: batch.origins,
        row,
      })
      return false
    })
  }
}

/** Every check sees the values as they came in, so that one that nulls a value hides nothing from the next. */
export function createFilterAgent({ checks, flagColumn }: FilterStep, outcomes: Outcomes): Agent {
  const under = (policy: Check['policy']) => checks.filter((check) => check.policy === policy)
  const withJudge = (check: Check) => ({ ...check, judgeOf: createJudges(check) })
  const drops = under('Drop').map((check) => createDrop(check, outcomes))
  const [nulls, flags] = [under('SetNull').map(withJudge), under('Flag').map(withJudge)]

  return {
    process(input) {
      let batch = drops.reduce((remaining, drop) => drop(remaining), input)
      const tested = (check: Check, row: number) => cellAt(input.columns[check.column], row)
      for (const check of nulls) {
        const published = batch.columns[check.affects.column]
        const cells = buildColumn(batch, (row) =>
          nulled(cellAt(published, row), tested(check, row), check.judgeOf(input, row)),
        )
        batch = withColumn(batch, check.affects.column, cells)
      }
      if (flagColumn === undefined) return batch
      const names = buildColumn(batch, (row) => {
        const failed = flags.filter(
          (check) => firstBreach(tested(check, row), check.judgeOf(input, row)) !== undefined,
        )
        const earlier = (input.columns[flagColumn][row] ?? []) as string[]
        return [...new Set([...earlier, ...failed.map((check) => check.affects.name)])]
      })
      return withColumn(batch, flagColumn, names)
    },
  }
}

// src/windows/aggregates/accumulator.ts in SQL. Flink's own AVG, STDDEV_SAMP and FIRST_VALUE give other results.
import type { Aggregate } from '../../../steps/window/aggregates/summary.ts'
import { asDouble, isFiniteSql, withoutNoise } from '../expressions/arithmetic.ts'
import { UnknownStep } from '../refusals.ts'
import type { Scope, Value } from '../scope.ts'
import { double } from '../sql.ts'

/** What the aggregates of one window are made with. */
export interface Grouping {
  /** The event time of each row. */
  readonly time: string
  /** The values worked out from a group's results. */
  readonly results: Scope
  /** Names an expression of aggregate functions. */
  gather(hint: string, sql: string): string
  /** Names an aggregate of a second pass over the group's values, each of which is given to `of`. */
  gatherAgain(hint: string, value: string, of: (value: string) => string): string
}

/** Each piece of a value has at most 32 bits, so that millions of them add up with no rounding. */
function exactSum(value: string): string {
  const grids = [16, -16, -48].map((power) => `POWER(2E0, ${power})`)
  const [coarse, middle, fine] = grids.map((grid) => `FLOOR(${value} / ${grid} + 0.5E0) * ${grid}`)
  return `(SUM(${coarse}) + SUM(${middle} - ${coarse}))
      + (SUM(${fine} - ${middle}) + SUM(${value} - ${fine}))`
}

export function aggregateOf(aggregate: Aggregate, value: Value, grouping: Grouping): Value {
  const { time, results, gather } = grouping
  const { sql, kind } = value
  const count = () => gather('count', `COUNT(${sql})`)
  const extreme = (name: string) => gather(name, `${name.toUpperCase()}(${sql})`)
  const sum = () => gather('sum', kind === 'whole' ? `SUM(${sql})` : exactSum(sql))
  const mean = () => `${asDouble({ kind, sql: sum() })} / NULLIF(${count()}, 0)`

  function largestBeside(result: string): string {
    const sizes = [result, ...['min', 'max'].map((name) => asDouble({ kind, sql: extreme(name) }))]
    return `GREATEST(${sizes.map((size) => `ABS(${size})`).join(', ')})`
  }

  function clean(given: string): Value {
    const result = results.bind(aggregate, given)
    const short = withoutNoise(results, aggregate, result, largestBeside(result))
    const cleaned = `CASE WHEN ${isFiniteSql(result)} THEN IF(${result} = FLOOR(${result}), ${result}, ${short}) END`
    return { kind: 'double', sql: results.bind(aggregate, cleaned) }
  }

  /** Of values with one timestamp, the first to arrive is the first, and the last the last. */
  function byTime(pick: 'MIN' | 'MAX'): Value {
    const present = (call: string) => `${call} FILTER (WHERE ${sql} IS NOT NULL)`
    const inOrder = (list: string) => (pick === 'MIN' ? list : `ARRAY_REVERSE(${list})`)
    const [values, times] = [sql, time].map((each) => inOrder(present(`ARRAY_AGG(${each})`)))
    return {
      ...value,
      sql: gather(aggregate, `${values}[ARRAY_POSITION(${times}, ${present(`${pick}(${time})`)})]`),
    }
  }

  /** From the distances to the smallest value, which are exact for whole numbers, and then to their mean. */
  function standardDeviation(): Value {
    const [min, n] = [extreme('min'), count()]
    const centre =
      kind === 'whole'
        ? `${asDouble({ kind, sql: `${sum()} - ${min} * ${n}` })} / NULLIF(${n}, 0)`
        : `(${mean()})`
    const distance = (each: string) =>
      `(${kind === 'whole' ? asDouble({ kind, sql: `${each} - ${min}` }) : each} - ${centre})`
    const squares = grouping.gatherAgain(
      'squares',
      sql,
      (each) =>
        `SUM(${distance(each)} * ${distance(each)}) - POWER(SUM(${distance(each)}), 2) / COUNT(${each})`,
    )
    const result = clean(`CASE WHEN ${n} > 1 THEN SQRT(GREATEST(${squares}, ${double(0)}) / (${n} - 1)) END`)
    // The running mean of `run` drifts with the size of the values, and with their number.
    return { ...result, doubt: `${double(Number.EPSILON)} * (4 + ${n} / 4) * ${largestBeside(result.sql)}` }
  }

  switch (aggregate) {
    case 'count':
      return { kind: 'whole', sql: count() }
    case 'min':
    case 'max':
      return { ...value, sql: extreme(aggregate) }
    case 'first':
      return byTime('MIN')
    case 'last':
      return byTime('MAX')
    case 'sum':
      return kind === 'whole' ? { kind, sql: sum() } : clean(sum())
    case 'mean':
      return clean(mean())
    case 'stdDev':
      return standardDeviation()
    default:
      throw new UnknownStep(aggregate)
  }
}

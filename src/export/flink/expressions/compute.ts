// src/agents/compute.ts in SQL, with the same account of binary noise. A missing value is NULL.
import type { ComputeStep, Expression, Operator } from '../../../steps/compute/agent.ts'
import { UnknownStep } from '../refusals.ts'
import type { Scope, Value } from '../scope.ts'
import { double } from '../sql.ts'
import { asDouble, isFiniteSql, roundToDigits } from './arithmetic.ts'

interface Estimate {
  readonly value: string
  readonly scale: string
}

const NOISE = double(4 * Number.EPSILON)

const isExact = (value: string) =>
  `${value} = FLOOR(${value}) AND ABS(${value}) <= ${Number.MAX_SAFE_INTEGER}`

const larger = (a: Estimate, b: Estimate) => `GREATEST(${a.scale}, ${b.scale})`

const choosing = (choose: string) => (a: Estimate, b: Estimate) => ({
  value: `${choose}(${a.value}, ${b.value})`,
  scale: `IF(${choose}(${a.value}, ${b.value}) = ${a.value}, ${a.scale}, ${b.scale})`,
})

/** Each gives its result, and the scale that this inherits. */
const OPERATIONS: Record<Operator, (a: Estimate, b: Estimate) => Estimate> = {
  '+': (a, b) => ({ value: `(${a.value} + ${b.value})`, scale: larger(a, b) }),
  '-': (a, b) => ({ value: `(${a.value} - ${b.value})`, scale: larger(a, b) }),
  '*': (a, b) => ({
    value: `(${a.value} * ${b.value})`,
    scale: `GREATEST(${a.scale} * ABS(${b.value}), ${b.scale} * ABS(${a.value}))`,
  }),
  '/': (a, b) => {
    const divisor = `NULLIF(${b.value}, 0E0)`
    const value = `(${a.value} / ${divisor})`
    return { value, scale: `(GREATEST(${a.scale}, ${b.scale} * ABS(${value})) / ABS(${divisor}))` }
  },
  min: choosing('LEAST'),
  max: choosing('GREATEST'),
  abs: (a) => ({ value: `ABS(${a.value})`, scale: a.scale }),
  sqrt: (a) => ({
    value: `CASE WHEN ${a.value} >= 0 THEN SQRT(${a.value}) END`,
    scale: `CASE WHEN ${a.value} > 0 THEN ${a.scale} / SQRT(${a.value}) ELSE 0E0 END`,
  }),
}

export function computed(scope: Scope, columns: readonly Value[], { name, expression }: ComputeStep): Value {
  const estimate = ({ value, scale }: Estimate): Estimate => ({
    value: scope.bind(
      name,
      `CASE WHEN ${isFiniteSql(value)} THEN IF(ABS(${value}) <= ${NOISE} * ${scale}, 0E0, ${value}) END`,
    ),
    scale: scope.bind(
      'scale',
      `IF(${scale} = 0 AND ${isExact(value)}, 0E0, GREATEST(${scale}, ABS(${value})))`,
    ),
  })

  function evaluate(part: Expression): Estimate {
    if ('number' in part) {
      const { number } = part
      return { value: double(number), scale: double(Number.isSafeInteger(number) ? 0 : Math.abs(number)) }
    }
    if ('column' in part) {
      const value = asDouble(columns[part.column])
      return { value, scale: `IF(${isExact(value)}, 0E0, ABS(${value}))` }
    }
    if ('linear' in part) {
      const [{ factor, offset }, { value, scale }] = [part.linear, evaluate(part.of)]
      return estimate({
        value: `(${value} * ${double(factor)} + ${double(offset)})`,
        scale: `GREATEST(${scale} * ${double(Math.abs(factor))}, ${double(Math.abs(offset))})`,
      })
    }
    if (!Object.hasOwn(OPERATIONS, part.operator)) throw new UnknownStep(part.operator)
    const [a, b = a] = part.operands.map(evaluate)
    return estimate(OPERATIONS[part.operator](a, b))
  }

  const { value, scale } = evaluate(expression)
  const short = roundToDigits(scope, name, value, 13, scale)
  const settled = `CASE WHEN ABS(${short} - ${value}) <= ${NOISE} * ${scale} THEN ${short} ELSE ${value} END`
  return { kind: 'double', sql: scope.bind(name, settled) }
}

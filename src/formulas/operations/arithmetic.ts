import type { Call, Operation, Operations } from '../operation.ts'
import { FormulaError } from '../parse.ts'
import {
  alike,
  haveOneUnit,
  inOwnUnit,
  isTime,
  type Measure,
  power,
  product,
  type Quantity,
  quantityIn,
} from '../quantity.ts'
import { larger, NOISE, put, putScalar, wholeAt } from '../vector.ts'

export const ONE_NUMBER = { takes: ['number'], gives: 'number' } as const
export const TWO_NUMBERS = { takes: ['number', 'number'], gives: 'number' } as const

/** The rule of an operation that works in SI. */
export const inSi =
  (measure: (operands: readonly Quantity[], call: Call) => Measure) =>
  (operands: readonly Quantity[], call: Call): Quantity => ({
    measure: measure(operands, call),
    expression: call.of(operands.map(({ expression }) => expression)),
  })

const sum = (sign: 1 | -1): Operation => ({
  ...TWO_NUMBERS,
  units: inSi(([a, b], call) => alike(a, b, call, sign)),
  loop(out, count, [a, b]) {
    for (let i = 0; i < count; i++)
      put(out, i, a.values[i] + sign * b.values[i], larger(a.scales[i], b.scales[i]))
  },
  sql: ([a, b], { number }) =>
    number(`(${a.value} ${sign > 0 ? '+' : '-'} ${b.value})`, `GREATEST(${a.scale}, ${b.scale})`),
})

const extreme = (sign: 1 | -1, inSql: string): Operation => ({
  ...TWO_NUMBERS,
  repeats: true,
  units: inSi(([a, b], call) => alike(a, b, call)),
  loop(out, count, [a, b]) {
    for (let i = 0; i < count; i++) {
      const value = sign * Math.max(sign * a.values[i], sign * b.values[i])
      put(out, i, value, value === a.values[i] ? a.scales[i] : b.scales[i])
    }
  },
  sql([a, b], { number }) {
    const value = `${inSql}(${a.value}, ${b.value})`
    return number(value, `IF(${value} = ${a.value}, ${a.scale}, ${b.scale})`)
  },
})

const rounding = {
  ...ONE_NUMBER,
  units: ([a], call) => quantityIn(a.measure, call.of([inOwnUnit(a, call)])),
} satisfies Partial<Operation>

/** Floor, or with a sign of -1 ceiling. A value that is only noise short of a whole number is that number. */
const floor = (sign: 1 | -1): Operation => ({
  ...rounding,
  loop(out, count, [{ values, scales }]) {
    for (let i = 0; i < count; i++) {
      const value = sign * values[i]
      const above = Math.ceil(value)
      put(out, i, sign * (above - value <= NOISE * scales[i] ? above : Math.floor(value)), 0)
    }
  },
  sql([{ value, scale }], { number, bind, double }) {
    const [near, far] = sign > 0 ? ['CEIL', 'FLOOR'] : ['FLOOR', 'CEIL']
    const isNoise = `ABS(${near}(${value}) - ${value}) <= ${double(NOISE)} * ${scale}`
    return number(bind(`IF(${isNoise}, ${near}(${value}), ${far}(${value}))`), '0E0')
  },
})

export const ARITHMETIC: Operations = {
  '+': sum(1),
  '-': sum(-1),
  '*': {
    ...TWO_NUMBERS,
    units: inSi(([a, b], call) => product(a, b, call, 1)),
    loop(out, count, [a, b]) {
      for (let i = 0; i < count; i++) {
        const scale = larger(a.scales[i] * Math.abs(b.values[i]), b.scales[i] * Math.abs(a.values[i]))
        put(out, i, a.values[i] * b.values[i], scale)
      }
    },
    sql: ([a, b], { number }) =>
      number(
        `(${a.value} * ${b.value})`,
        `GREATEST(${a.scale} * ABS(${b.value}), ${b.scale} * ABS(${a.value}))`,
      ),
  },
  '/': {
    ...TWO_NUMBERS,
    units: inSi(([a, b], call) => product(a, b, call, -1)),
    loop(out, count, [a, b]) {
      for (let i = 0; i < count; i++) {
        const quotient = a.values[i] / b.values[i]
        put(out, i, quotient, larger(a.scales[i], b.scales[i] * Math.abs(quotient)) / Math.abs(b.values[i]))
      }
    },
    sql([a, b], { number }) {
      const divisor = `NULLIF(${b.value}, 0E0)`
      const value = `(${a.value} / ${divisor})`
      return number(value, `(GREATEST(${a.scale}, ${b.scale} * ABS(${value})) / ABS(${divisor}))`)
    },
  },
  '%': {
    ...TWO_NUMBERS,
    units([a, b], call) {
      // What is left of a time is a duration.
      const measure = isTime(a.measure)
        ? { ...a.measure, words: 'a duration', zeros: 0, isOnScale: false }
        : a.measure
      if (haveOneUnit(measure, b.measure) || b.isBare) {
        if (!b.isBare) alike({ ...a, measure }, b, call)
        return quantityIn(measure, call.of([inOwnUnit(a, call), inOwnUnit(b, call)]))
      }
      if (measure.zeros && measure.isOnScale)
        throw new FormulaError(call, `% of ${measure.words} takes a bare number, which is in that unit`)
      alike({ ...a, measure }, b, call)
      return { measure, expression: call.of([a.expression, b.expression]) }
    },
    loop(out, count, [a, b]) {
      for (let i = 0; i < count; i++) {
        const divisor = a.cells[i] === null ? null : wholeAt(b, i)
        if (divisor) {
          putScalar(out, i, (a.cells[i] as bigint) % BigInt(divisor))
          continue
        }
        const rest = a.values[i] % b.values[i]
        const scale = larger(a.scales[i], b.scales[i] * Math.abs(a.values[i] / b.values[i]))
        out.cells[i] = null
        put(out, i, Math.abs(b.values[i]) - Math.abs(rest) <= NOISE * scale ? 0 : rest, scale)
      }
    },
    // Flink's MOD takes no doubles.
    sql([a, b], { integer, whole, refuse }) {
      if (!a.isInteger || !b.isInteger) refuse('Flink has % only for integers')
      return integer(`MOD(${whole(a)}, NULLIF(${whole(b)}, 0))`)
    },
  },
  min: extreme(-1, 'LEAST'),
  max: extreme(1, 'GREATEST'),
  abs: {
    ...ONE_NUMBER,
    units: inSi(([{ measure }], call) => {
      if (!measure.zeros || !measure.isOnScale) return measure
      const advice = 'Subtract a reference first'
      throw new FormulaError(call, `abs of ${measure.words} would be taken from absolute zero. ${advice}`)
    }),
    loop(out, count, [{ values, scales }]) {
      for (let i = 0; i < count; i++) put(out, i, Math.abs(values[i]), scales[i])
    },
    sql: ([{ value, scale }], { number }) => number(`ABS(${value})`, scale),
  },
  sqrt: {
    ...ONE_NUMBER,
    units: inSi(([a]) => power(a, 0.5)),
    loop(out, count, [{ values, scales }]) {
      for (let i = 0; i < count; i++)
        put(out, i, Math.sqrt(values[i]), values[i] > 0 ? scales[i] / Math.sqrt(values[i]) : 0)
    },
    sql: ([{ value, scale }], { number }) =>
      number(
        `CASE WHEN ${value} >= 0 THEN SQRT(${value}) END`,
        `CASE WHEN ${value} > 0 THEN ${scale} / SQRT(${value}) ELSE 0E0 END`,
      ),
  },
  floor: floor(1),
  ceil: floor(-1),
  // Halves go away from zero, as with sc:resolution.
  round: {
    ...rounding,
    loop(out, count, [{ values, scales }]) {
      for (let i = 0; i < count; i++) {
        const size = Math.abs(values[i])
        const below = Math.floor(size)
        const isUp = size > below && size - below >= 0.5 - NOISE * scales[i]
        put(out, i, Math.sign(values[i]) * (isUp ? below + 1 : below), 0)
      }
    },
    sql([{ value, scale }], { number, bind, double }) {
      const [size, below] = [`ABS(${value})`, `FLOOR(ABS(${value}))`]
      const isUp = `${size} > ${below} AND ${size} - ${below} >= 0.5E0 - ${double(NOISE)} * ${scale}`
      return number(bind(`SIGN(${value}) * (${below} + IF(${isUp}, 1E0, 0E0))`), '0E0')
    },
  },
  ':convert': {
    ...ONE_NUMBER,
    loop(out, count, [{ values, scales }], [factor, offset]) {
      for (let i = 0; i < count; i++)
        put(out, i, values[i] * factor + offset, larger(scales[i] * Math.abs(factor), Math.abs(offset)))
    },
    sql: ([{ value, scale }], { number, double }, [factor, offset]) =>
      number(
        `(${value} * ${double(factor)} + ${double(offset)})`,
        `GREATEST(${scale} * ${double(Math.abs(factor))}, ${double(Math.abs(offset))})`,
      ),
  },
}

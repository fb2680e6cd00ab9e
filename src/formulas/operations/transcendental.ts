import { knownUnit } from '../../units/catalogue.ts'
import { isPure, without } from '../../units/dimension.ts'
import type { Call, Operation, Operations } from '../operation.ts'
import { FormulaError } from '../parse.ts'
import { alike, type Measure, measureOf, PLAIN, power, type Quantity } from '../quantity.ts'
import { put } from '../vector.ts'
import { inSi, ONE_NUMBER, TWO_NUMBERS } from './arithmetic.ts'

const refused =
  (name: string): Operation['sql'] =>
  (_, { refuse }) =>
    refuse(`the last digit of Java's ${name} can differ from ours`)

function ofPlain(operands: readonly Quantity[], call: Call): Measure {
  const other = operands.find(({ measure }) => !isPure(measure.dimension))?.measure
  if (!other) return PLAIN
  const advice = 'Divide it by a reference, such as 1[BAR]'
  throw new FormulaError(call, `${call.operator} takes a plain number, not ${other.words}. ${advice}`)
}

function ofAngle([{ measure }]: readonly Quantity[], call: Call): Measure {
  if (isPure(without(measure.dimension, 'angle')) && (measure.dimension.angle ?? 1) === 1) return PLAIN
  throw new FormulaError(call, `${call.operator} takes an angle or a number of radians, not ${measure.words}`)
}

/** `slope` says how much of the operand's noise reaches the result. */
const curve = (
  name: string,
  rule: typeof ofPlain,
  valueAt: (x: number) => number,
  slope: (x: number, y: number) => number,
): Operation => ({
  ...ONE_NUMBER,
  units: inSi(rule),
  loop(out, count, [{ values, scales }]) {
    for (let i = 0; i < count; i++) {
      const value = valueAt(values[i])
      const scale = scales[i] * Math.abs(slope(values[i], value))
      // At a pole, as for the tangent of 90°, there is nothing but noise.
      put(out, i, Math.abs(value) > 1e12 && scale > 1e12 * Math.abs(value) ? Number.NaN : value, scale)
    }
  },
  sql: refused(name),
})

export const TRANSCENDENTAL: Operations = {
  pow: {
    ...TWO_NUMBERS,
    units: inSi(([a, b], call) =>
      b.constant === undefined ? ofPlain([a, b], call) : power(a, Number(b.constant)),
    ),
    loop(out, count, [a, b]) {
      for (let i = 0; i < count; i++) {
        const [base, exponent] = [a.values[i], b.values[i]]
        const value = Number.isNaN(base) ? base : base ** exponent
        const noise = Math.max(
          Math.abs(exponent / base) * a.scales[i],
          Math.abs(Math.log(Math.abs(base))) * b.scales[i],
        )
        put(out, i, value, base === 0 ? 0 : noise * Math.abs(value))
      }
    },
    sql: refused('pow'),
  },
  exp: curve('exp', ofPlain, Math.exp, (_, y) => y),
  ln: curve('ln', ofPlain, Math.log, (x) => 1 / x),
  log10: curve('log10', ofPlain, Math.log10, (x) => Math.LOG10E / x),
  sin: curve('sin', ofAngle, Math.sin, Math.cos),
  cos: curve('cos', ofAngle, Math.cos, Math.sin),
  tan: curve('tan', ofAngle, Math.tan, (_, y) => 1 + y * y),
  atan2: {
    ...TWO_NUMBERS,
    // It is an angle or, where none fits, a plain number of radians.
    units([y, x], call) {
      alike(y, x, call)
      const expression = call.of([y.expression, x.expression])
      return [{ ...measureOf(knownUnit('RAD')), unit: undefined }, PLAIN].map((measure) => ({
        measure,
        expression,
      }))
    },
    loop(out, count, [y, x]) {
      for (let i = 0; i < count; i++) put(out, i, Math.atan2(y.values[i], x.values[i]), 0)
    },
    sql: refused('atan2'),
  },
}

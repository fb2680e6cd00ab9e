import type { Agent, Outcomes } from '../../core/agent.ts'
import type { Adjustment } from '../../plan/calibration.ts'
import { type Arithmetic, type Target, transformNumbers } from '../../scalars/transform.ts'
import { createConverter, type Linear } from '../../units/convert.ts'
import { fraction } from '../../units/fraction.ts'
import { createRounder, roundWhole } from '../../units/rounding.ts'

export interface UnitStep {
  readonly kind: 'unit'
  readonly adjustments: readonly Adjustment[]
}

// Each has a loop of its own, because one shared loop could inline neither and would box every double.
function converting(linear: Linear): Arithmetic {
  const one = createConverter(linear)
  return {
    one,
    all(values, results) {
      for (let row = 0; row < values.length; row++) results[row] = one(values[row])
    },
  }
}

function rounding(resolution: number): Arithmetic {
  const one = createRounder(resolution)
  return {
    one,
    whole: (value) => roundWhole(value, resolution),
    all(values, results) {
      for (let row = 0; row < values.length; row++) results[row] = one(values[row])
    },
  }
}

/** Binary noise is below a ten-thousandth of a step in a value of fewer steps than this. */
const MOST_STEPS = 1e9
const NEARLY_HALF = 0.499

/** The two in one pass. Noise decides only near a half step, so elsewhere it need not be removed first. */
function convertingAndRounding(linear: Linear, resolution: number): Arithmetic {
  const [convert, round] = [createConverter(linear), createRounder(resolution)]
  const one = (value: number) => round(convert(value))
  const [factor, offset] = [linear.factor / resolution, linear.offset / resolution]
  const most = MOST_STEPS - Math.abs(offset)
  const exact = fraction(resolution)
  const [over, under] = [Number(exact.over), Number(exact.under)]
  return {
    one,
    all(values, results) {
      for (let row = 0; row < values.length; row++) {
        const product = values[row] * factor
        const nearest = Math.floor(product + offset + 0.5)
        const isClear = Math.abs(product) < most && Math.abs(product + offset - nearest) < NEARLY_HALF
        results[row] = isClear ? (nearest * over) / under : one(values[row])
      }
    },
  }
}

function changesOf(adjustments: readonly Adjustment[]): [Target, Arithmetic][] {
  const changes: [Target, Arithmetic][] = []
  for (let i = 0; i < adjustments.length; i++) {
    const [each, next] = [adjustments[i], adjustments.at(i + 1)]
    if ('resolution' in each) changes.push([each, rounding(each.resolution)])
    else if (next?.column === each.column && 'resolution' in next) {
      changes.push([each, convertingAndRounding(each.linear, next.resolution)])
      i++
    } else changes.push([each, converting(each.linear)])
  }
  return changes
}

export function createUnitAgent({ adjustments }: UnitStep, outcomes: Outcomes): Agent {
  const changes = changesOf(adjustments)
  return {
    process: (input) =>
      changes.reduce((batch, [target, change]) => transformNumbers(batch, target, outcomes, change), input),
  }
}

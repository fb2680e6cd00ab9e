import type { Agent, Ledger } from '../core/agent.ts'
import { createConverter, type Linear } from '../units/convert.ts'
import { createRounder, roundWhole } from '../units/rounding.ts'
import { type Arithmetic, type Target, transformNumbers } from './transform.ts'

/** Calibration, a change of unit, or rounding to a resolution. */
export type Adjustment = Target & ({ readonly linear: Linear } | { readonly resolution: number })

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

export function createUnitAgent({ adjustments }: UnitStep, ledger: Ledger): Agent {
  const changes = adjustments.map((each) =>
    'linear' in each ? converting(each.linear) : rounding(each.resolution),
  )
  return {
    process: (input) =>
      adjustments.reduce((batch, target, i) => transformNumbers(batch, target, ledger, changes[i]), input),
  }
}

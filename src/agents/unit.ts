import type { Agent, Ledger } from '../core/agent.ts'
import { createConverter, type Linear } from '../units/convert.ts'
import { createRounder } from '../units/rounding.ts'
import { type Target, transformNumbers } from './transform.ts'

/** Calibration, a change of unit, or rounding to a resolution. */
export type Adjustment = Target & ({ readonly linear: Linear } | { readonly resolution: number })

export interface UnitStep {
  readonly kind: 'unit'
  readonly adjustments: readonly Adjustment[]
}

export function createUnitAgent({ adjustments }: UnitStep, ledger: Ledger): Agent {
  const changes = adjustments.map((each) =>
    'linear' in each ? createConverter(each.linear) : createRounder(each.resolution),
  )
  return {
    process: (input) =>
      adjustments.reduce((batch, target, i) => transformNumbers(batch, target, ledger, changes[i]), input),
  }
}

// A counter rolls over in raw counts, so each value remembers its way from them, through any number of sensors.

import { isDeepStrictEqual } from 'node:util'
import type { Leaf } from '../core/schema.ts'
import type { Target } from '../scalars/transform.ts'
import { IDENTITY, type Linear } from '../units/convert.ts'
import type { Upstream } from './draft.ts'

type Calibration = Leaf['calibration']

export function calibrationIn({ raw }: Upstream, { column, calibration }: Leaf): Calibration {
  if (!raw) return calibration
  if (raw.unitColumns.has(column)) return 'varying'
  const { adjustment } = raw.calibrations.find((each) => each.adjustment.column === column) ?? {}
  return adjustment && 'linear' in adjustment ? adjustment.linear : undefined
}

export function recalibrated({ calibration = IDENTITY }: Leaf, { factor, offset }: Linear): Calibration {
  if (calibration === 'varying') return calibration
  return { factor: calibration.factor * factor, offset: calibration.offset * factor + offset }
}

export const commonCalibration = ([{ calibration }, ...others]: readonly Leaf[]): Calibration =>
  others.every((other) => isDeepStrictEqual(other.calibration, calibration)) ? calibration : 'varying'

/** Calibration, a change of unit, or rounding to a resolution. */
export type Adjustment = Target & ({ readonly linear: Linear } | { readonly resolution: number })

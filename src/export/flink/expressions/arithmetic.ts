// src/units/rounding.ts in SQL, operation for operation, so that the same doubles come out.
import type { Adjustment } from '../../../plan/calibration.ts'
import { createConverter, isIdentity, type Linear } from '../../../units/convert.ts'
import { fraction } from '../../../units/fraction.ts'
import { createRounder } from '../../../units/rounding.ts'
import type { Scope, Value } from '../scope.ts'
import { double, stop, whole } from '../sql.ts'

export const isFiniteSql = (value: string) => `ABS(${value}) <= ${double(Number.MAX_VALUE)}`

export function asDouble({ sql, kind }: Value): string {
  if (kind === 'boolean') return `CASE WHEN ${sql} THEN 1E0 WHEN NOT ${sql} THEN 0E0 END`
  return kind === 'double' ? sql : `CAST(${sql} AS DOUBLE)`
}

export function roundToDigits(scope: Scope, name: string, value: string, digits: number, magnitude: string) {
  const decimals = scope.bind('decimals', `${digits - 1} - FLOOR(LOG10(${magnitude}))`)
  const power = `POWER(10E0, ${decimals})`
  const isLeftAlone = `${value} = FLOOR(${value}) AND ABS(${value}) <= ${double(Number.MAX_SAFE_INTEGER)}`
  return scope.bind(
    name,
    `CASE WHEN ${decimals} BETWEEN 0 AND 22 THEN FLOOR(${value} * ${power} + 0.5E0) / ${power}
      WHEN ${isLeftAlone} THEN ${value}
      WHEN ${isFiniteSql(value)} THEN ROUND(${value}, CAST(${digits - 1} - FLOOR(LOG10(ABS(${value}))) AS INT)) END`,
  )
}

export function withoutNoise(scope: Scope, name: string, value: string, magnitude: string): string {
  const short = roundToDigits(scope, name, value, 13, magnitude)
  return `CASE WHEN ABS(${short} - ${value}) <= ${double(2 * Number.EPSILON)} * ${magnitude} THEN ${short} ELSE ${value} END`
}

export function converted(scope: Scope, name: string, value: string, linear: Linear): string {
  if (isIdentity(linear)) return value
  const { factor, offset } = linear
  const product = `${value} * ${double(factor)}`
  if (offset === 0) return roundToDigits(scope, name, `(${product})`, 15, `ABS(${product})`)
  const magnitude = `GREATEST(ABS(${product}), ${double(Math.abs(offset))})`
  return roundToDigits(scope, name, `(${product} + ${double(offset)})`, 14, magnitude)
}

function rounded(scope: Scope, name: string, value: string, step: number): string {
  const exact = fraction(step)
  const [over, under] = [Number(exact.over), Number(exact.under)]
  const below = `FLOOR(ABS(${value}) / ${double(step)})`
  const halfway = `(2 * ${below} + 1) * ${double(over)} / ${double(2 * under)}`
  const steps = `${below} + CASE WHEN ABS(${value}) >= ${halfway} THEN 1 ELSE 0 END`
  return scope.bind(
    name,
    `CASE WHEN ${below} >= ${double(2 ** 52)} THEN ${value}
      ELSE SIGN(${value}) * ((${steps}) * ${double(over)} / ${double(under)}) END`,
  )
}

const TOO_FINE = 'the last digits of this result would decide its rounding. Set a coarser sc:resolution'

/** Stops where `run` might round the other way. Both clear an exact half of its noise, and round that alike. */
function roundedSafely(scope: Scope, name: string, { sql, doubt }: Value, step: number): string {
  const [low, result, high] = ['-1', '0', '1'].map((side) =>
    rounded(scope, name, scope.bind('side', `${sql} + ${side} * ${doubt}`), step),
  )
  const half = scope.bind('half', `(${low} + ${high}) / 2`)
  const isHalf = `${high} - ${low} < ${double(1.5 * step)} AND ABS(${half} - ${sql}) <= ${double(Number.EPSILON)} * ${sql}`
  const stopped = stop(TOO_FINE, `CAST(${sql} AS STRING)`, 'DOUBLE')
  return scope.bind(
    name,
    `CASE WHEN ${low} <> ${high} AND NOT (${isHalf}) THEN ${stopped} ELSE ${result} END`,
  )
}

function roundedWhole(scope: Scope, name: string, value: string, step: number): string {
  const size = `(ABS(${value}) + ${whole(Math.floor(step / 2))})`
  return scope.bind(name, `SIGN(${value}) * (${size} - MOD(${size}, ${whole(step)}))`)
}

/** Calibration, a change of unit, or rounding to a resolution. */
export function adjust(scope: Scope, value: Value, adjustment: Adjustment): Value {
  const { name } = adjustment
  if ('resolution' in adjustment && value.kind === 'whole' && Number.isInteger(adjustment.resolution))
    return { kind: 'whole', sql: roundedWhole(scope, name, value.sql, adjustment.resolution) }

  if ('resolution' in adjustment && value.doubt)
    return { kind: 'double', sql: roundedSafely(scope, name, value, adjustment.resolution) }

  const given = asDouble(value)
  const [sql, convert] =
    'linear' in adjustment
      ? [converted(scope, name, given, adjustment.linear), createConverter(adjustment.linear)]
      : [rounded(scope, name, given, adjustment.resolution), createRounder(adjustment.resolution)]
  const before = value.origin ?? { sql: given, convert: (number: number) => number }
  return {
    kind: 'double',
    sql,
    isRounded: 'resolution' in adjustment && Number.isInteger(adjustment.resolution),
    origin: { sql: before.sql, convert: (number) => convert(before.convert(number)) },
  }
}

// Numbers that stand for "no value": they have a telling shape, and lie far from their column's other values.
import { listOf } from '../../core/text.ts'

/** Nines, their neighbours, and the ends of what 16 and 32 bits hold. */
const TELLING =
  /^(-?([67]9)?99+(\.(9+|25))?|-(9\.99+|9998|99998|9900|9990|888+(\.8+)?|777+(\.7+)?)|-?3276[.]?[78]|-?327\.6[78]|655[.]?3[.]?5|-?214748364[78]|4294967295|-127)$/
const HUGE = 1e20
/** What is often near 99 in earnest. */
const SHARE = /%|percent|humid|\brh\b|batt|\bsoc\b|quality|cloud|sat/i

export interface Sentinels {
  readonly values: number[]
  readonly doubts: string[]
}

const isTelling = (value: number) => TELLING.test(String(value)) || Math.abs(value) > HUGE

/** No instrument is likely to read this, whatever else its column holds. */
export const isBlatant = (value: number) => (value <= -999 && isTelling(value)) || Math.abs(value) > HUGE

/** `counts` has how often each number occurs. `suspected` has in how many of the source's columns each is a sentinel by itself. */
export function sentinelsIn(
  counts: ReadonlyMap<number, number>,
  about: string,
  suspected?: ReadonlyMap<number, number>,
): Sentinels {
  const areUsual = Boolean(suspected?.size)
  const isShared = (value: number) => (suspected?.get(value) ?? 0) > 1
  const all = [...counts.keys()].sort((a, b) => a - b)
  const repeats = (value: number) => counts.get(value) ?? 0
  const isRound = (value: number) => value === all[0] && value % 100 === 0 && value < 0 && repeats(value) > 1
  const suspects = all.filter((value) => isTelling(value) || isRound(value))
  const rest = all.filter((value) => !suspects.includes(value))
  const [low, high] = [rest[0], rest[rest.length - 1]]
  const values: number[] = []
  const unsure: number[] = []

  for (const value of suspects) {
    const isOrdinary = value > 0 && value < 100 && SHARE.test(about)
    if (rest.length === 0) {
      if (isBlatant(value) || (isTelling(value) && !isOrdinary && (areUsual || value >= 9999)))
        values.push(value)
      else if (repeats(value) > 2 && isTelling(value) && !isOrdinary) unsure.push(value)
      continue
    }
    const gap = Math.max(low - value, value - high)
    const isAlone = low > value / 4 && (rest.length > 5 || areUsual)
    const isFar = value < 0 ? value <= 2 * low && gap > 0 : value >= 2 * Math.max(high, -low)
    if (
      isFar &&
      !isOrdinary &&
      (isTelling(value) || (isAlone && (!suspected || isShared(value) || gap > (high - low) / 4)))
    )
      values.push(value)
    else if (!isOrdinary && gap > (high - low) / 4 && (isFar || Math.abs(value) >= 999 || repeats(value) > 1))
      unsure.push(value)
  }
  if (/^-(1|9(\.9+)?)$/.test(String(low)) && repeats(low) > 1 && rest[1] >= 0 && rest.length > 3)
    unsure.push(low)

  const range = rest.length > 0 ? `the other values run from ${low} to ${high}` : 'there are no other values'
  const named = (some: number[]) => listOf(some.map(String), 'or')
  const doubts = [
    ...(values.length > 0
      ? [
          `${named(values)} is taken to mean "no value", since ${values.every(isShared) ? 'several columns have it far from their other values' : range}. If it is a reading, remove it from sc:missingValue`,
        ]
      : []),
    ...(unsure.length > 0
      ? [`${named(unsure)} is kept as a reading. If it means "no value", state it as sc:missingValue`]
      : []),
  ]
  return { values, doubts }
}

const NO_VALUE = /no[ _-]?data|missing|fill[ _]?value|bad[ _]?(flag|value)|invalid|fehlwert|ausfallwert/i

/** Those that the text around the records names, as in `NODATA = -9.99`. A count of missing values has no such shape. */
export const sentinelsStatedIn = (remarks: readonly string[]) =>
  remarks
    .flatMap((remark) => remark.split(/[;|]|\. /))
    .filter((remark) => NO_VALUE.test(remark))
    .flatMap((remark) => remark.match(/(?<![\w.-])-?\d+(\.\d+)?(e-?\d+)?(?![\w-])/gi) ?? [])
    .map(Number)
    .filter((value) => value < 0 || (value > 99 && isTelling(value)))

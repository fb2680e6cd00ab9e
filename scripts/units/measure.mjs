// A measure is an exact fraction times powers of base quantities: all that converting needs of a unit.
const PI = '3.14159265358979323846264338328'

const gcd = (a, b) => (b === 0n ? a : gcd(b, a % b))

export function scalar(text) {
  const [digits, exponent = 0] = (text === 'pi' ? PI : text).split(/e/i)
  const [whole, decimals = ''] = digits.split('.')
  const power = Number(exponent) - decimals.length
  const scale = 10n ** BigInt(Math.abs(power))
  const value = BigInt(whole + decimals)
  return { over: power < 0 ? value : value * scale, under: power < 0 ? scale : 1n, powers: {} }
}

/** The product of `[measure, exponent]` pairs, or null if one of them does not convert. */
export function product(terms) {
  const result = scalar('1')
  for (const [measure, exponent] of terms) {
    if (!measure || !Number.isInteger(exponent)) return null
    const power = BigInt(Math.abs(exponent))
    result.over *= (exponent > 0 ? measure.over : measure.under) ** power
    result.under *= (exponent > 0 ? measure.under : measure.over) ** power
    for (const [base, count] of Object.entries(measure.powers)) {
      result.powers[base] = (result.powers[base] ?? 0) + count * exponent
    }
    result.cyclic ||= measure.cyclic
  }
  const divisor = gcd(result.over, result.under)
  return { ...result, over: result.over / divisor, under: result.under / divisor }
}

/** The powers in a QUDT dimension vector such as `A0E0L1I0M0H0T-1D0`. */
export function powersOf(vector) {
  const pairs = [...vector.replaceAll('dot', '.').matchAll(/([AELIMHT])(-?[\d.]+)/g)]
  return Object.fromEntries(pairs.map(([, base, count]) => [base, Number(count)]))
}

export const signature = (powers) =>
  Object.entries(powers)
    .filter(([, count]) => count !== 0)
    .map(([base, count]) => `${base}${count}`)
    .sort()
    .join(' ')

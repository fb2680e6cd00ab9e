/** Exact arithmetic for working out a conversion once, before any value is touched. */
export interface Fraction {
  readonly over: bigint
  readonly under: bigint
}

/** A number as its decimal reads, or text such as `5/9`. */
export function fraction(value: number | string): Fraction {
  const text = String(value)
  if (text.includes('/')) {
    const [over, under] = text.split('/').map(BigInt)
    return { over, under }
  }
  const [digits, exponent = '0'] = text.split('e')
  const [whole, decimals = ''] = digits.split('.')
  const power = Number(exponent) - decimals.length
  const scale = 10n ** BigInt(Math.abs(power))
  const over = BigInt(whole + decimals)
  return power < 0 ? { over, under: scale } : { over: over * scale, under: 1n }
}

export const times = (a: Fraction, b: Fraction) => ({ over: a.over * b.over, under: a.under * b.under })

export const divide = (a: Fraction, b: Fraction) => ({ over: a.over * b.under, under: a.under * b.over })

export const minus = (a: Fraction, b: Fraction) => ({
  over: a.over * b.under - b.over * a.under,
  under: a.under * b.under,
})

export function toNumber({ over, under }: Fraction): number {
  const shift = Math.max(0, 30 + String(under).length - String(over).length)
  return Number(`${(over * 10n ** BigInt(shift)) / under}e-${shift}`)
}

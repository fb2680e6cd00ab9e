const LEAST_NORMAL = 2 ** -126

/** The decimal that a 32-bit float stands for: 21.3, rather than 21.299999237060547. */
export function shortestDecimal(float: number): number {
  // A normal float holds any six digits, so fewer need no try of their own.
  for (let digits = Math.abs(float) < LEAST_NORMAL ? 1 : 6; digits <= 9; digits++) {
    const decimal = Number(float.toPrecision(digits))
    if (Math.fround(decimal) === float) return decimal
  }
  return float
}

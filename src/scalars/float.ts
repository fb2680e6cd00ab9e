/** The decimal that a 32-bit float means: 21.3, rather than 21.299999237060547. */
export function shortestDecimal(float: number): number {
  for (let digits = 6; digits <= 9; digits++) {
    const decimal = Number(float.toPrecision(digits))
    if (Math.fround(decimal) === float) return decimal
  }
  return float
}

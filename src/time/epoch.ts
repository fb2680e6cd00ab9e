import { knownUnit } from '../units/catalogue.ts'
import { divide, fraction } from '../units/fraction.ts'
import { DAY } from './civil.ts'

const COUNT = /^[+-]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})(e[+-]?\d\d?)?$/

/** A fraction of a day is rarely exact, so it is rounded: to the second, unless its digits show milliseconds. */
function parseDays(count: string | number | bigint): number {
  const text = String(count).toLowerCase()
  const grain = /\.\d{9}/.test(text) ? 1 : 1000
  return COUNT.test(text) ? Math.round((Number(text) * DAY) / grain) * grain : Number.NaN
}

/** Reads a count of `unit` since `epoch` as epoch milliseconds, or NaN. */
export function createCountParser(unit: string, epoch?: number): (count: string | number | bigint) => number {
  if (epoch === undefined) return createEpochParser(unit)
  const parse = unit === 'DAY' ? parseDays : createEpochParser(unit)
  return (count) => epoch + parse(count)
}

/** Reads a count of `unit` since 1970 as epoch milliseconds, or NaN. Digits past the millisecond are cut off. */
export function createEpochParser(unit: string): (count: string | number | bigint) => number {
  const { over, under } = divide(fraction(knownUnit(unit).multiplier), fraction('0.001'))
  const wholeFactor = over % under === 0n ? Number(over / under) : undefined
  return (count) => {
    if (wholeFactor && Number.isSafeInteger(count)) return (count as number) * wholeFactor
    const text = String(count).toLowerCase()
    if (!COUNT.test(text)) return Number.NaN
    const exact = fraction(text)
    const [dividend, divisor] = [exact.over * over, exact.under * under]
    return Number(dividend / divisor - (dividend % divisor < 0n ? 1n : 0n))
  }
}

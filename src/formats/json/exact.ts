// JSON with bigints for the integers that a number would round.
import { digitsOf } from '../tree/values.ts'
import { parseJson } from './parse.ts'

const LONG_INTEGER = /\d{16}/

function withBigints(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map(withBigints)
  const digits = digitsOf(value)
  if (digits !== undefined) return digits.includes('.') ? Number(digits) : BigInt(digits)
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, withBigints(each)]))
}

/** The value, or `undefined` if the text is not JSON. */
export const parseExactly = (text: string): unknown =>
  LONG_INTEGER.test(text) ? withBigints(parseJson(text)) : parseJson(text, false)

function withDigits(value: unknown): string {
  if (typeof value === 'bigint') return String(value)
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  if (Array.isArray(value)) return `[${value.map(withDigits)}]`
  const members = Object.entries(value).filter(([, each]) => each !== undefined)
  return `{${members.map(([name, each]) => `${JSON.stringify(name)}:${withDigits(each)}`)}}`
}

/** As `JSON.stringify`, but writes a bigint with all its digits. */
export function stringifyExactly(value: unknown): string {
  try {
    return JSON.stringify(value)
  } catch {
    // It holds a bigint, which is rare enough for the slow way.
    return withDigits(value)
  }
}

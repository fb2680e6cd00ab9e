import { DIGITS } from '../tree/values.ts'

/** A whole number that a double rounds, or a time whose fraction it might round up. */
const MAY_LOSE_DIGITS = /(?:^|[:,[\s-])\d{9}(?:\d{7}|\d*\.\d{4})/
const LOSES_DIGITS = /^-?(?:[1-9]\d{15,}|[1-9]\d{8,}\.\d{4,})$/
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?Infinity|-?\b(?:NaN|nan)\b|[-\d][\d.eE+-]*/g

function rewrite(token: string): string {
  // Python and C write these for a failed reading.
  if (/^-?(nan|Infinity)$/i.test(token)) return 'null'
  const isExact = !LOSES_DIGITS.test(token) || (!token.includes('.') && Number.isSafeInteger(Number(token)))
  return isExact ? token : JSON.stringify({ [DIGITS]: token })
}

/** The value, or `undefined` if the text is not JSON. With `keepsDigits`, no long number is rounded. */
export function parseJson(text: string, keepsDigits = true): unknown {
  try {
    if (!keepsDigits || !MAY_LOSE_DIGITS.test(text)) return JSON.parse(text)
  } catch {
    if (!/nan|Infinity/i.test(text)) return undefined
  }
  try {
    return JSON.parse(text.replace(TOKEN, rewrite))
  } catch {
    return undefined
  }
}

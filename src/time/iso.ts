import { type ClockReading, startOfDate, timeOfDay } from './civil.ts'
import { parseOffset } from './zone.ts'

const OFFSET = String.raw`\s?(Z|UTC|GMT|(?:UTC|GMT)?[+\-\u2212]\d\d?(?::?\d\d)?)?(?: UTC|\[[\w/+-]+\])?`
const EXTENDED = new RegExp(
  String.raw`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:(?:[T_]|,?\s+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:\s?([AP])M)?)?${OFFSET}$`,
  'i',
)
const BASIC = new RegExp(
  String.raw`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(?:(\d\d)(?:[.,](\d+))?)?()${OFFSET}$`,
  'i',
)

/** The hour of the day that a twelve-hour clock shows, or NaN. */
export const hourOfDay = (hour: number, isAfternoon: boolean) =>
  hour > 12 ? Number.NaN : (hour % 12) + (isAfternoon ? 12 : 0)

/** Digits past the millisecond are cut off. */
export const millisecondsOf = (fraction: string) => Number(fraction.slice(0, 3).padEnd(3, '0'))

/** ISO 8601 and its everyday spellings. */
export function readIso(text: string): ClockReading | undefined {
  const match = EXTENDED.exec(text) ?? BASIC.exec(text)
  if (!match) return undefined
  const [, year, month, day, shownHour, minute = 0, second = 0, fraction, half, zone] = match
  // In 2026-01-01-12, the last number is more likely an hour than an offset.
  if (!shownHour && zone && /^-\d+$/.test(zone)) return undefined
  const hour = half ? hourOfDay(+shownHour, /p/i.test(half)) : +(shownHour ?? 0)
  const time = timeOfDay(hour, +minute, +second, fraction ? millisecondsOf(fraction) : 0)
  const local = startOfDate(+year, +month, +day) + time
  const offset = zone === undefined ? undefined : zone === 'Z' ? 0 : parseOffset(zone)
  return Number.isNaN(local + (offset ?? 0)) ? undefined : { local, offset }
}

/** As epoch milliseconds, or NaN. With no offset it is UTC. */
export function parseIso(text: string): number {
  const reading = readIso(text)
  return reading ? reading.local - (reading.offset ?? 0) : Number.NaN
}

/** A time as a user gives it: ISO 8601, or epoch milliseconds with more digits than a compact date has. */
export const parseMoment = (text: string) => (/^-?\d{9,}$|^0$/.test(text) ? Number(text) : parseIso(text))

const MINUTE = 60_000
let lastMinute = { start: 0, text: '1970-01-01T00:00:' }

/** As `toISOString`, which is slow, and so is called once for the times that share a minute. */
export function formatIso(time: number): string {
  const whole = Math.trunc(time)
  const start = Math.floor(whole / MINUTE) * MINUTE
  if (start !== lastMinute.start)
    lastMinute = { start, text: new Date(whole).toISOString().slice(0, -'00.000Z'.length) }
  const digits = String(100_000 + whole - start)
  return `${lastMinute.text}${digits.slice(1, 3)}.${digits.slice(3)}Z`
}

import { startOfDate, timeOfDay } from './civil.ts'

const ISO =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:(?:[Tt_]| +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)? ?(?:([Zz]|UTC|GMT)|(?:UTC|GMT)?([+-])(\d\d)(?::?(\d\d))?)?$/

/** ISO 8601 and its everyday spellings as epoch milliseconds, or NaN. With no offset it is UTC. */
export function parseIso(text: string): number {
  const match = ISO.exec(text)
  if (!match) return Number.NaN
  const [, year, month, day, hour = 0, minute = 0, second = 0, fraction = '', , sign, hours, minutes = 0] =
    match
  const millisecond = Number(fraction.slice(0, 3).padEnd(3, '0'))
  const local = startOfDate(+year, +month, +day) + timeOfDay(+hour, +minute, +second, millisecond)
  if (!sign) return local
  const offset = +hours < 24 ? timeOfDay(+hours, +minutes, 0, 0) : Number.NaN
  return sign === '-' ? local + offset : local - offset
}

export const formatIso = (time: number) => new Date(time).toISOString()

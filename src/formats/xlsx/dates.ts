// A spreadsheet holds a time as a number of days, and only the cell's format says so.
import { DAY, isInTimeRange } from '../../time/civil.ts'
import { formatIso } from '../../time/iso.ts'

export type DateKind = 'date' | 'time' | 'both'

const DAYS_TO_1970 = { from1900: 25_569, from1904: 24_107 }

/** `code` is absent for the formats that are built in. */
export function dateKindOf(id: number, code?: string): DateKind | undefined {
  if (code === undefined) {
    if (id === 22) return 'both'
    if ((id >= 18 && id <= 21) || id === 32 || id === 33 || id === 45 || id === 47) return 'time'
    return (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? 'date' : undefined
  }
  const isDuration = /\[(h+|m+|s+)\]/i.test(code)
  const letters = code.replace(/"[^"]*"|\[[^\]]*\]|[\\_*].|General/gi, '')
  const [hasDate, hasTime] = [/[dy]|mmm/i.test(letters), /[hs]/i.test(letters)]
  // A digit's placeholder marks a number with an unquoted unit, such as 0.0 m/s.
  if (isDuration || /[#?]|^[^a-z]*0/i.test(letters) || !(hasDate || hasTime)) return undefined
  return hasDate && hasTime ? 'both' : hasDate ? 'date' : 'time'
}

/** As ISO 8601 with no zone: the date, the time of day, or both. */
export function serialAsText(serial: number, kind: DateKind, isFrom1904: boolean): string {
  // Excel counts a 29 February 1900 that never was.
  const origin = isFrom1904 ? DAYS_TO_1970.from1904 : DAYS_TO_1970.from1900 - (serial < 60 ? 1 : 0)
  const time = Math.round(serial * DAY) - origin * DAY
  if (serial < 0 || !isInTimeRange(time)) return String(serial)
  const [date, clock] = formatIso(time)
    .replace(/(\.000)?Z/, '')
    .split('T')
  if (serial < 1 && kind !== 'date') return clock
  return kind === 'date' && time % DAY === 0 ? date : `${date} ${clock}`
}

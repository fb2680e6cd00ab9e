const DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]

export const HOUR = 3_600_000
export const DAY = 86_400_000

/** The years 0 to 9999, which ISO 8601 writes without a sign. */
export const [FIRST_TIME, LAST_TIME] = [-62_167_219_200_000, 253_402_300_799_999]

export const isInTimeRange = (time: number) => time >= FIRST_TIME && time < LAST_TIME + 1

const isLeapYear = (year: number) => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0)

const daysInMonth = (year: number, month: number) =>
  month === 2 && isLeapYear(year) ? 29 : DAYS_IN_MONTH[month - 1]

/** Milliseconds from 1970 to the start of a date, or NaN if there is no such date. */
export function startOfDate(year: number, month: number, day: number): number {
  if (!(day >= 1 && day <= daysInMonth(year, month))) return Number.NaN
  // Counting years from March puts the leap day last.
  const years = month > 2 ? year : year - 1
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400)
  const dayOfYear = Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 1
  return (years * 365 + leapDays + dayOfYear - 719_468) * DAY
}

/** The same day and time some months later, or the last day of that month if it is shorter. */
export function addMonths(time: number, months: number): number {
  const date = new Date(time)
  const count = date.getUTCFullYear() * 12 + date.getUTCMonth() + months
  const year = Math.floor(count / 12)
  const month = count - year * 12 + 1
  const day = Math.min(date.getUTCDate(), daysInMonth(year, month))
  return startOfDate(year, month, day) + (time - Math.floor(time / DAY) * DAY)
}

/** Milliseconds into the day, or NaN if no clock shows it. 24:00:00 is the day's end. */
export function timeOfDay(hour: number, minute: number, second: number, millisecond: number): number {
  const time = ((hour * 60 + minute) * 60 + second) * 1000 + millisecond
  return minute < 60 && second <= 60 && time <= DAY ? time : Number.NaN
}

/** What a clock showed, counted as if it were UTC, and how far ahead of UTC it was if the text says so. */
export interface ClockReading {
  readonly local: number
  readonly offset?: number
}

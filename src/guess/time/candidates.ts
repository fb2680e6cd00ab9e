// The columns, alone or together, that could be the time of a record.
import { DAY, startOfDate } from '../../time/civil.ts'
import { offsetNamed } from '../../time/names.ts'
import { headOf, wordsOf } from '../names.ts'
import { type Column, isInList } from '../survey.ts'
import { best, shareOf, spread } from '../tally.ts'
import { holdsSlots, SLOT_START } from './slots.ts'

export interface Candidate {
  readonly parts: readonly Column[]
  /** Given where the names of the parts settle it. */
  readonly timeFormat?: string
  /** The pattern of the parts after the first, where they are bare numbers. */
  readonly clockFormat?: string
  readonly endsInZone?: boolean
  /** How many columns from the date its clock stands. */
  readonly distance?: number
  /** Takes the time out of longer text. */
  readonly pattern?: string
  /** The date from which it counts days. */
  readonly epoch?: string
  readonly doubt?: string
}

export const TIME_WORD =
  /(^| )(ts|dt|tst|utc|gmt|epoch|unix|rtc|clock|when|at|seen|valid|day|year|fecha|hora|data|heure|tijd|tid|dato|yyyy\w*|czas|aika|tarih|дата|время)( |$)|time|date|datum|zeit|stamp|日時|日付|時刻|时间|時間|日期|일시|시간/

const FIELDS = {
  year: /^(year|yr|y|yy|yyyy|jahr|ann[eé]e|a(n|ñ|nn|gn)o|jaar|år|rok|年)$/,
  month: /^(month|mon|mo|m|mm|mnth|monat|mois|m[eê]s|mese|maand|månad|måned|月)$/,
  day: /^(day|dy|d|dd|da|tag|jour|d[ií]a|giorno|dag|day of month|日)$/,
  dayOfYear: /^(doy|jday|jd|yday|ddd|day ?of ?year|julian( ?day)?|day)$/,
  hour: /^(hour|hr|hh|h|stunde|heure|hora|ora|uur|時|hhmm|hrmn|hr mn|hour ?minute|hour ending|time|zeit|uhrzeit)$/,
  minute: /^(minute|min|mn|mi|mm|minuto)$/,
  second: /^(second|sec|ss|seconds)$/,
}
/** Takes the start of `01.01.2026 00:00 - 01.01.2026 01:00`, or of an ISO 8601 interval. */
const INTERVAL = '^(.*?:[^ /]*)(?: - |/| to | bis | ?[–~] ?)[0-9P]'
const BY_START = 'each value is an interval, whose start is taken'
/** Takes the milliseconds out of `/Date(1773500700000+0100)/`, which are in UTC whatever follows them. */
const WRAPPED_COUNT = '^/Date[(]([0-9]+)'
/** Takes a time up to its offset, where the zone's name follows: `+0200 CEST`, `+02:00[Europe/Rome]`. */
const UP_TO_OFFSET = '^(.*:[0-9.]+(?:Z| ?(?:GMT|UTC)?[+-][0-9]{2}:?[0-9]{2})) ?(?:[A-Z]{2,5}|[(].*|\\[.*)$'
const CLOCK = /^\d\d?([:.h])\d\d(\1\d\d([.,:]\d+)?)?( ?[ap](\.?m\.?)?)?( ?([A-Z]{1,4}|[+-]\d\d:?\d\d))?$/i
/** What a spreadsheet or a database adds to a date. */
export const MIDNIGHT = /[ T](0?0:00(:00(\.0*)?)?|12:00(:00)? ?AM)$/
const COMPACT_CLOCK = /^([01]\d|2[0-4])[0-5]\d([0-5]\d)?$/
const MARKED_CLOCK = /^\d{4} (?:UTC|GMT)$|^\d\d?( Uhr|[時时시])$/

function sampledTexts({ values }: Column): string[] {
  return spread(values, 200).flatMap((value) => (value === null ? [] : String(value)))
}

const mostly = (column: Column, test: (text: string) => unknown) => shareOf(sampledTexts(column), test) > 0.8

const within = (column: Column, low: number, high: number) =>
  mostly(column, (text) => /^\d{1,4}(\.0)?$/.test(text) && +text >= low && +text <= high)

const isNamed = ({ label }: Column, name: RegExp) =>
  name.test(wordsOf(headOf(label)).replace(/ (utc|gmt|lst|local|rtm)$|^(utc|obs|local) /, ''))

/** A column of clock readings. 18.30 is one only under the name of a time, and 17.05.26 unless under that of a date. */
export const isClock = (column: Column) =>
  (mostly(column, (text) => /^\d\d?:\d\d ?[-–]/.test(text)) && holdsSlots(column)) ||
  mostly(column, (text) => {
    if (/^\d+\.\d+\.\d+$/.test(text) && isNamed(column, /^(dat[aeo]|datum|day|tag|fecha)$/)) return false
    return CLOCK.test(text) && (!/^\d+\.\d+$/.test(text) || isNamed(column, FIELDS.hour))
  })

/** The columns that give the time of day, and their pattern unless it is to be read off the values. */
function clockAfter(date: Column, columns: readonly Column[], taken: readonly Column[]) {
  const at = columns.indexOf(date)
  const free = columns.filter((column) => !taken.includes(column) && column.outer === date.outer)
  const near = free.toSorted(
    (a, b) => Math.abs(columns.indexOf(a) - at - 0.4) - Math.abs(columns.indexOf(b) - at - 0.4),
  )
  const next = (column: Column) =>
    free.find((other) => columns.indexOf(other) === columns.indexOf(column) + 1)
  const isEvent = ({ label }: Column) =>
    /rise\b|set\b|\b(t?max|t?min|gust|peak|high|low|duration)/.test(wordsOf(label))
  const stated = free.find(({ clockFormat }) => clockFormat)
  if (stated) return { parts: [stated], timeFormat: stated.clockFormat }
  const clock = near.find((column) => isClock(column) && !isEvent(column))
  if (clock) {
    const half = next(clock)
    return { parts: half && mostly(half, (text) => /^[ap]m$/i.test(text)) ? [clock, half] : [clock] }
  }
  // Under any name, digits that follow the date are its clock if they are padded as one.
  const isPaddedClock = (column: Column) => {
    const [texts, distance] = [sampledTexts(column), columns.indexOf(column) - at]
    const isPadded = column.label ? texts.some((text) => text[0] === '0') : distance === 1
    return distance > 0 && distance < 3 && isPadded && texts.every((text) => COMPACT_CLOCK.test(text))
  }
  const isHour = (column: Column) =>
    isNamed(column, FIELDS.hour) ||
    (/^[A-Z]{3}$/.test(column.label) && !Number.isNaN(offsetNamed(column.label))) ||
    isPaddedClock(column)
  const hour = near.find((column) => isHour(column) && mostly(column, (text) => /^\d{1,6}$/.test(text)))
  if (!hour) {
    const marked = near.find((column) => mostly(column, (text) => MARKED_CLOCK.test(text)))
    const [, mark] = MARKED_CLOCK.exec(marked ? sampledTexts(marked)[0] : '') ?? []
    return marked && { parts: [marked], timeFormat: mark ? `HH'${mark}'` : 'HHmm z' }
  }
  const widest = Math.max(...sampledTexts(hour).map(({ length }) => length))
  if (widest > 2) return { parts: [hour], timeFormat: widest > 4 ? 'Hmmss' : 'Hmm' }
  const parts = [hour]
  for (const name of [FIELDS.minute, FIELDS.second]) {
    const part = free.find((column) => isNamed(column, name) && within(column, 0, 60))
    if (!part) break
    parts.push(part)
  }
  return { parts, timeFormat: ['HH', 'mm', 'ss'].slice(0, parts.length).join(' ') }
}

/** A year, a month and a day in columns of their own, or a year and its day. */
function fromFields(columns: readonly Column[]): Candidate[] {
  const find = (name: RegExp, low: number, high: number) =>
    columns.find((column) => isNamed(column, name) && within(column, low, high))
  const year = find(FIELDS.year, 0, 2200)
  if (!year) return fromPositions(columns)
  const numbered = find(FIELDS.month, 1, 12)
  const month =
    numbered ??
    columns.find((column) => isNamed(column, FIELDS.month) && mostly(column, (text) => /^\p{L}/u.test(text)))
  const day = month ? find(FIELDS.day, 1, 31) : find(FIELDS.dayOfYear, 1, 366)
  const date = [year, month, day].filter((column) => column !== undefined)
  if (date.length < 2) return []
  const symbols = [
    within(year, 0, 99) ? 'yy' : 'yyyy',
    month && (numbered ? 'MM' : 'MMM'),
    day && (month ? 'dd' : 'DDD'),
    // A data frame with a gap saves whole numbers as 2026.0.
  ]
    .flatMap((symbol) => symbol ?? [])
    .map((symbol, i) => (sampledTexts(date[i])[0].endsWith('.0') ? `${symbol}.0` : symbol))
  const clock = day && clockAfter(day, columns, date)
  const written = clock && !clock.timeFormat ? sampledTexts(clock.parts[0])[0] : ''
  const hours = (clock?.parts.some(holdsSlots) ? written.replace(/ ?[-–].*/, '') : written)
    .replace(/^\d+/, clock?.parts[1] || /m/i.test(written) ? 'hh' : 'HH')
    .replace(/\d+/, 'mm')
    .replace(/\d+/, 'ss')
    .replace(/\d+/, 'SSS')
    .replace(/[ap]m$/i, 'a')
  const timeFormat = [...symbols, clock?.timeFormat ?? hours, clock?.parts[1] && written && 'a']
    .filter(Boolean)
    .join(' ')
  return [{ parts: [...date, ...(clock?.parts ?? [])], timeFormat }]
}

type Form = readonly (readonly [symbol: string, low: number, high: number])[]

const BY_MONTH: Form = [
  ['MM', 1, 12],
  ['dd', 1, 31],
  ['HH', 0, 24],
  ['mm', 0, 59],
  ['ss', 0, 59],
]
const BY_DAY: Form = [
  ['DDD', 1, 366],
  ['Hmm', 0, 2400],
]

/** With no names to go by: a year, followed by numbers that could be the rest of a time. */
function fromPositions(columns: readonly Column[]): Candidate[] {
  const at = columns.findIndex((column) => !column.label && within(column, 1900, 2100))
  if (at < 0) return []
  const after = columns.slice(at + 1, at + 7)
  const saysDayTwice = columns[at].values.slice(0, 200).every((year, i) => {
    const [dayOfYear, month, day] = after.map(({ values }) => Number(values[i]))
    return startOfDate(Number(year), month, day) === startOfDate(Number(year), 1, 1) + (dayOfYear - 1) * DAY
  })
  const rest = after.slice(saysDayTwice ? 1 : 0)
  const fitting = (form: Form) => {
    const failed = form.findIndex(([, low, high], i) => !rest[i] || !within(rest[i], low, high))
    return form.slice(0, failed < 0 ? undefined : failed)
  }
  const used = best([BY_MONTH, BY_DAY].map(fitting), ({ length }) => length) as Form
  const timeFormat = ['yyyy', ...used.map(([symbol]) => symbol)].join(' ')
  const doubt = `the columns from number ${at + 1} on have no names, and are taken for ${timeFormat}`
  return used.length > 0 ? [{ parts: [columns[at], ...rest.slice(0, used.length)], timeFormat, doubt }] : []
}

/** Days as a spreadsheet counts them, from 1990 to 2050, under the name of a time and with no unit such as seconds. */
function fromDayNumbers(column: Column): Candidate[] {
  const { label, captions = [] } = column
  const isJulian = /\bmjd\b/.test(wordsOf(label))
  const [epoch, low, high] = isJulian ? ['1858-11-17', 40_000, 70_000] : ['1899-12-30', 32_874, 54_789]
  const isCount = (text: string) =>
    /^\d{5}([.,]\d+)?$/.test(text) && Number.parseInt(text, 10) > low && Number.parseInt(text, 10) < high
  const hasOtherUnit = /\b(s|ms|us|secs?|seconds|millis\w*|min|h|hours)\b/.test(
    wordsOf([label, ...captions].join(' ')),
  )
  const isTime = isJulian || (/time|date|datum|zeit|fecha/i.test(label) && !hasOtherUnit)
  if (!isTime || !mostly(column, isCount)) return []
  const doubt = isJulian
    ? undefined
    : `its numbers are taken for days as a spreadsheet counts them. If they are not, remove sc:epoch`
  return [{ parts: [column], epoch, doubt }]
}

export function candidatesIn(all: readonly Column[]): Candidate[] {
  const columns = all.filter((column) => !isInList(column) && (!column.isSupplied || column.reference))
  const joinable = columns.filter(({ reference }) => reference)
  const zone = joinable.find(
    (column) =>
      /(^| )(tz|time ?zone|zone|offset)( |$)|^(utc|gmt) ?of/.test(wordsOf(column.label)) &&
      mostly(column, (text) => !Number.isNaN(offsetNamed(text))),
  )
  const written = columns
    .filter(
      (column) =>
        mostly(
          column,
          (text) => /\d.*\d.*\d.*\d/.test(text.slice(0, 60)) && !/^-?\d{0,5}([.,]\d*)?$/.test(text),
        ) && !isClock(column),
    )
    .flatMap((date): Candidate[] => {
      if (mostly(date, (text) => text.length < 100 && new RegExp(INTERVAL).test(text)))
        return [{ parts: [date], pattern: INTERVAL, doubt: BY_START }]
      if (mostly(date, (text) => new RegExp(WRAPPED_COUNT).test(text)))
        return [{ parts: [date], pattern: WRAPPED_COUNT }]
      if (mostly(date, (text) => text.length < 100 && new RegExp(UP_TO_OFFSET).test(text)))
        return [{ parts: [date], pattern: UP_TO_OFFSET }]
      const hasClock = mostly(date, (text) => /.{6}\d:\d\d|^\d{9}/.test(text) && !MIDNIGHT.test(text))
      const clock = date.reference && !hasClock ? clockAfter(date, joinable, [date]) : undefined
      const distance = clock && Math.abs(columns.indexOf(clock.parts[0]) - columns.indexOf(date) - 0.4)
      return [
        { parts: [date] },
        ...(clock ? [{ parts: [date, ...clock.parts], clockFormat: clock.timeFormat, distance }] : []),
      ]
    })
  const zoned = written
    .filter(
      ({ parts, pattern }) =>
        zone &&
        !pattern &&
        // An offset beside a time in UTC is that of another, local time.
        parts.every(
          ({ reference, outer, label }) => reference && outer === zone.outer && !/utc|gmt/i.test(label),
        ),
    )
    .map((candidate) => ({ ...candidate, parts: [...candidate.parts, zone as Column], endsInZone: true }))
  return [...fromFields(joinable), ...written, ...zoned, ...columns.flatMap(fromDayNumbers)].map(
    (candidate) =>
      candidate.parts.some(holdsSlots) ? { ...candidate, pattern: SLOT_START, doubt: BY_START } : candidate,
  )
}

import { Unusable } from '../../core/errors.ts'
import type { CellTerms } from '../../core/format.ts'
import type { Scalar } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { checkTime, parseDecimal } from '../../scalars/casts.ts'
import { type ClockReading, isInTimeRange } from '../../time/civil.ts'
import { createCountParser } from '../../time/epoch.ts'
import { readIso } from '../../time/iso.ts'
import { offsetNamed, offsetsNamedIn } from '../../time/names.ts'
import { compilePattern, lacksYear, type TimeParser } from '../../time/pattern.ts'
import { instantsAt, zoneNamed } from '../../time/zone.ts'

/** A local time that the clocks showed twice. */
export class RepeatedTime {
  readonly earlier: number
  readonly later: number

  constructor(earlier: number, later: number) {
    this.earlier = earlier
    this.later = later
  }
}

/** A time that does not say its year. `local` is what the clock showed, in `ANY_YEAR`. */
export class YearlessTime {
  readonly local: number
  readonly offset?: number

  constructor({ local, offset }: ClockReading) {
    this.local = local
    this.offset = offset
  }
}

function whyNotIso(text: string): string {
  if (!Number.isNaN(parseDecimal(text)))
    return 'is a number. If it counts from 1970, set its sc:unit, such as unit:SEC or unit:MilliSEC'
  if (!/^\d\d?[-/.]\d\d?[-/.]\d\d/.test(text))
    return 'is not an ISO 8601 time. If it is a time, set its sc:timeFormat'
  return 'is not an ISO 8601 time. Set the order of day and month with sc:timeFormat, such as "dd/MM/yyyy HH:mm"'
}

const offsetOfAnyName = (name: string) => (/\d/.test(name) ? offsetNamed(name) : 0)

function createClockReader({ timeFormat, timeZone, unit, epoch, localEpoch }: CellTerms) {
  if (unit) {
    const parse = createCountParser(unit, epoch)
    return (value: Scalar): ClockReading | Unusable => {
      const text = typeof value === 'number' ? value : String(value).trim()
      // As with 1,234 elsewhere: this may be a thousands separator.
      const local = parse(typeof text === 'string' && /^\d{4,},/.test(text) ? text.replace(',', '.') : text)
      // A spreadsheet shortens a long number to 1.76723E+12, which would pass for a time.
      if (typeof text === 'string' && /^\d[.,]\d{1,5}E\+\d\d$/.test(text))
        return new Unusable('has lost digits, as a spreadsheet shortens long numbers. Export it in full')
      return Number.isNaN(local)
        ? new Unusable('is not a count')
        : { local, offset: localEpoch ? undefined : 0 }
    }
  }
  const parse = timeFormat
    ? (compilePattern(timeFormat, timeZone ? offsetsNamedIn(timeZone) : undefined) as TimeParser)
    : readIso
  const parseInAnyZone = timeFormat && (compilePattern(timeFormat, offsetOfAnyName) as TimeParser)
  function whyNot(text: string): string {
    if (!parseInAnyZone) return whyNotIso(text)
    if (!parseInAnyZone(text)) return `is not a time like ${show(timeFormat)}`
    return timeZone
      ? `names a zone whose meaning beside ${timeZone} is not certain. If it is local time there, write it in single quotes in sc:timeFormat; if not, correct sc:timeZone`
      : 'names a zone that is unknown or has several meanings. Set sc:timeZone'
  }
  return (value: Scalar): ClockReading | Unusable => {
    const text = String(value).trim()
    return parse(text) ?? new Unusable(whyNot(text))
  }
}

/** Reads a time as its property's terms direct, in epoch milliseconds. */
export function createTimeCast(terms: CellTerms) {
  const readClock = createClockReader(terms)
  const instantOf = createInstantFinder(terms)
  const isYearless = lacksYear(terms.timeFormat)
  return (value: Scalar): number | RepeatedTime | YearlessTime | Unusable => {
    const reading = readClock(value)
    if (reading instanceof Unusable) return reading
    return isYearless ? new YearlessTime(reading) : instantOf(reading)
  }
}

/** When the clocks of the property's zone showed a reading. */
export function createInstantFinder(
  terms: CellTerms,
): (reading: ClockReading) => number | RepeatedTime | Unusable {
  const zone = terms.timeZone ? zoneNamed(terms.timeZone) : undefined
  return ({ local, offset }) => {
    if (!zone || offset !== undefined || !isInTimeRange(local)) return checkTime(local - (offset ?? 0), '')
    const [earlier, later] = instantsAt(zone, local)
    if (earlier === undefined)
      return new Unusable(`does not exist in ${terms.timeZone}, where clocks skip it`)
    return later === undefined ? checkTime(earlier, '') : new RepeatedTime(earlier, later)
  }
}

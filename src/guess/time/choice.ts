// Chooses the event time.
import { listOf, show } from '../../core/text.ts'
import { DAY, HOUR } from '../../time/civil.ts'
import { lacksYear } from '../../time/pattern.ts'
import { instantsAt, zoneNamed } from '../../time/zone.ts'
import { isIdentifier } from '../keys.ts'
import { headOf, unusedName, wordsOf } from '../names.ts'
import { type Column, type Hints, type Property, propertyFor, type Survey } from '../survey.ts'
import { best, distinct, shareOf, spread } from '../tally.ts'
import { isNumberText } from '../values/numbers.ts'
import { type Candidate, candidatesIn, isClock, TIME_WORD } from './candidates.ts'
import { type Reading, readingOf, textsOf } from './reading.ts'
import { advanceFrom, dateInTitles, startInTitles } from './starts.ts'
import { zoneOf } from './zone.ts'

interface Time extends Candidate {
  readonly reading: Reading
  /** The share of records that have it. */
  readonly coverage: number
  /** What its name says: above 0 that it is a reading's time, and below 0 that it is some other. */
  readonly rank: number
  readonly isZoned: boolean
  readonly score: number
}

const THE_TIME =
  /^(t|ts|dt|tst|_?time|date|datum|date ?time|time ?stamp)( utc| gmt)?$|observ|measur|sampl|phenomenon/
const OTHER_TIME =
  /updat|modif|expir|generat|sunrise|sunset|moon|boot|install|calibrat|next|since|issued|publish|change|(^| )(stop|end|to|until|bis|tot|ende|fin)( |$)/
const CLOCK_NAME = /^(time|hour|hr|hh|hhmm|zeit|uhrzeit|stunde|hora|heure|ora|tid|tijd|uur)( |$)/

function rankOf({ parts, timeFormat }: Candidate): number {
  const words = wordsOf(headOf(parts[0].label))
  if (timeFormat) return 2
  if (OTHER_TIME.test(words)) return /^last |updated$/.test(words) ? 0 : -1
  return THE_TIME.test(words)
    ? 2
    : Number(TIME_WORD.test(wordsOf(parts[0].label)) || /^(start|begin|from)$/.test(words))
}

/** Any serial number or counter could pass for a count since 1970, and many for a date of six digits. */
function mayBeTime(column: Column, rank: number, { terms: { timeFormat } }: Reading): boolean {
  const { label } = column
  if (isIdentifier(column) || /(up|run|life|down)_?time|duration|timeout|elapsed/i.test(label)) return false
  if (timeFormat)
    return (
      (/^yyyyMMdd/.test(timeFormat) && /^(19|20)/.test(String(column.values[0]))) ||
      (rank > 0 && (timeFormat.length > 7 || /dat|day|yy/i.test(label)))
    )
  return rank !== 0 || label.length <= 2 || OTHER_TIME.test(label)
}

/** The share of the steps from one time to the next that are about the usual one. */
function regularityOf(times: readonly number[]): number {
  const steps = times.slice(1).flatMap((time, i) => Math.abs(time - times[i]) || [])
  const usual = steps.toSorted((a, b) => a - b)[steps.length >> 1]
  return shareOf(steps, (step) => Math.abs(step - usual) <= usual / 10)
}

function judge(candidate: Candidate, hints: Hints): Time[] {
  const [first] = candidate.parts
  const rank = rankOf(candidate)
  const all = textsOf(candidate)
  const texts = spread(all, 500)
  const isNumber =
    candidate.parts.length === 1 &&
    shareOf(distinct(texts), (text) => isNumberText(text) && !/[.,].*[.,]| /.test(text)) > 0.5
  const reading = first.isFilledDown && candidate.parts.length === 1 ? undefined : readingOf(candidate, hints)
  if (!reading || (isNumber && !mayBeTime(first, candidate.epoch ? 1 : rank, reading))) return []
  const readings = texts.flatMap((text) => (text && reading.parse(text)) || [])
  const coverage = readings.length / texts.length
  const variety = distinct(readings.map(({ local }) => local)).length / Math.max(1, readings.length)
  const isZoned =
    readings[0]?.offset !== undefined || candidate.parts.some(({ label }) => /utc|gmt/i.test(label))
  const hasClock = readings.some(({ local }) => local % DAY !== 0)
  const run = all.slice(0, 500).flatMap((text) => (text && reading.parse(text)?.local) || [])
  const score =
    10 * coverage +
    3 * variety +
    // Readings come by the clock, and a time of sending or storing does not.
    2.5 * regularityOf(run) * Number(hasClock) +
    rank +
    1.2 * Number(isZoned) +
    2 * Number(hasClock) +
    0.01 * candidate.parts.length -
    0.0001 * (candidate.distance ?? 0) -
    3 * Number(Boolean(candidate.epoch) || lacksYear(reading.terms.timeFormat)) -
    1.1 * first.path.length -
    2 * Number(first.outer === true)
  return coverage > 0.3 ? [{ ...candidate, reading, coverage, rank, isZoned, score }] : []
}

export const timesIn = (columns: readonly Column[], hints: Hints): Time[] =>
  candidatesIn(columns).flatMap((candidate) => judge(candidate, hints))

const nameOf = ({ parts }: Candidate) => parts.map(({ path }) => show(path.join('.'))).join(' with ')

/** Other times of the record that could as well be meant. One that is the same in another zone, or ends its interval, is none. */
function rivalsOf(chosen: Time, all: readonly Time[]): Time[] {
  const secondsOf = (time: Time) =>
    textsOf(time)
      .slice(0, 50)
      .map((text) => time.reading.parse(text ?? ''))
      .map((reading) => Math.floor(((reading?.local ?? Number.NaN) - (reading?.offset ?? 0)) / 1000))
  const own = secondsOf(chosen)
  const step = Math.abs(distinct(own)[1] - own[0])
  function isImplied(other: Time): boolean {
    const shifts = distinct(secondsOf(other).map((second, i) => second - own[i]))
    const isZone = (shift: number) => shift % 900 === 0 && Math.abs(shift) <= 14 * 3600
    return shifts.every(
      (shift) => shift === 0 || shift === step || (chosen.isZoned && !other.isZoned && isZone(shift)),
    )
  }
  return all.filter(
    (other) =>
      other.score > chosen.score - 3.5 &&
      other.rank >= 0 &&
      !other.parts.some((part) => chosen.parts.includes(part)) &&
      !isImplied(other),
  )
}

/** Its hours stay between 1 and 12, and 1 follows 12 on one date. */
function isTwelveHourClock(times: readonly number[]): boolean {
  const hours = times.map((time) => Math.floor(time / HOUR))
  const ofDay = (hour: number) => ((hour % 24) + 24) % 24
  return (
    hours.every((hour) => ofDay(hour) >= 1 && ofDay(hour) <= 12) &&
    hours.some((hour, i) => Math.abs(hour - hours[i - 1]) === 11)
  )
}

/** The year that the text around the records names, or else the latest in which the last of them is not yet to come. */
function yearOf({ remarks }: Survey, locals: readonly number[]): { year: number; doubt: string } {
  const named = remarks
    .map((remark) => /(?<![\w.])(19[89]|20[0-4])\d(?!\w)|(?<=\d\.)20[0-4]\d\b/.exec(remark)?.[0])
    .find(Boolean)
  const newYears = locals.filter((local, i) => local < locals[i - 1] - 120 * DAY).length
  const now = new Date()
  const isToCome = new Date(locals[locals.length - 1]).setUTCFullYear(now.getUTCFullYear()) > +now + DAY
  const year = named ? Number(named) : now.getUTCFullYear() - newYears - Number(isToCome)
  return {
    year,
    doubt: `it has no year. The first record is taken to be from ${year}; if it is not, correct sc:year`,
  }
}

/** Where the records have no time: a date from around the table for their clock times, or else a start. */
function timesAround(survey: Survey, hints: Hints): Time[] {
  if (!survey.titles) return []
  const isHour = ({ label }: Column) => /^(hour|stunde)\b/i.test(label)
  if (!survey.columns.some((column) => isClock(column) || isHour(column)))
    return timesIn(startInTitles(survey), hints)
  return [...survey.columns.filter(({ isSupplied }) => isSupplied), dateInTitles(survey) ?? []]
    .flat()
    .flatMap((date) => timesIn([{ ...date, reference: date.path as string[] }, ...survey.columns], hints))
    .filter(({ parts }) => parts.length > 1)
}

export function eventTimeOf(survey: Survey, hints: Hints & { readonly kind?: string }) {
  const known = { ...hints, remarks: survey.remarks }
  const own = timesIn(survey.columns, known)
  const all = own.length > 0 ? own : timesAround(survey, known)
  const chosen = best(all, ({ score }) => score)
  if (!chosen) return undefined
  const { parts, reading } = chosen
  const texts = textsOf(chosen)
  const readings = texts.map((text) => (text ? reading.parse(text) : undefined))
  const advance = advanceFrom(
    readings.map((each) => each?.local),
    survey,
  )
  const isDated = own.length === 0 && parts.some((part) => survey.columns.includes(part))
  if (own.length === 0 && !isDated && !advance) return undefined
  const unzoned = texts[readings.findIndex((each) => each && each.offset === undefined)]
  // What an abbreviation means may depend on the zone.
  const needsZone = unzoned || /z$/.test(reading.terms.timeFormat ?? '')
  const stated: ReturnType<typeof zoneOf> = { timeZone: needsZone ? hints.timeZone : undefined }
  const zone = unzoned && !hints.timeZone ? zoneOf(parts, survey, unzoned) : stated

  const needsYear = lacksYear(reading.terms.timeFormat) && hints.kind !== 'DataStream'
  const dated = needsYear
    ? yearOf(
        survey,
        readings.flatMap((each) => each?.local ?? []),
      )
    : undefined

  const doubts = [advance?.doubt, chosen.doubt, reading.doubt, dated?.doubt, zone.doubt].filter(
    (doubt) => doubt !== undefined,
  )
  if (isDated)
    doubts.push(
      `the date of every record is taken from ${show(parts[0].values[0])} ${parts[0].isSupplied ? 'in the name of each file that fits sc:path' : 'above the table'}, and does not move on at midnight`,
    )
  const rivals = rivalsOf(chosen, all)
  if (rivals.length > 0)
    doubts.push(`it is taken for the event time, rather than ${listOf(rivals.map(nameOf), 'or', 4)}`)
  else if (chosen.rank < 0 || (chosen.rank === 0 && /^[\d.,]+$/.test(texts[0] ?? '')))
    doubts.push('it is taken for the event time by its values alone')
  const clock = survey.columns.find(
    (column) => !parts.includes(column) && CLOCK_NAME.test(wordsOf(column.label)),
  )
  if (clock && !advance && readings.every((each) => !each || each.local % DAY === 0))
    doubts.push(`it is a date alone, since ${show(clock.label)} could not be read as its time of day`)
  if (isTwelveHourClock(readings.flatMap((each) => each?.local ?? [])))
    doubts.push(
      'it looks like a 12-hour clock with no AM or PM, so afternoons are read as mornings. Export it with a 24-hour clock',
    )
  if (!needsZone && hints.timeZone)
    doubts.push(`its values say which instant they mean, so ${hints.timeZone} is not applied`)
  if (/^(H|HH|Hmm)$/.test(chosen.clockFormat ?? '') || /dd HH( mm)?$/.test(chosen.timeFormat ?? '')) {
    const hour = parts.find(
      ({ values }, i) =>
        i > 0 && /^h|stunde|uur/i.test(parts[i].label) && values.some((value) => Number(value) === 24),
    )
    if (hour)
      doubts.push(
        'its hours run to 24, so each is taken for the end of an hour, and 24 for the next midnight',
      )
  }

  const terms = {
    runtimeType: reading.terms.timeFormat ? undefined : 'dateTime',
    pattern: chosen.pattern,
    ...reading.terms,
    year: dated?.year,
    ...advance?.terms,
    localEpoch: chosen.epoch && zone.timeZone ? true : undefined,
    timeZone: zone.timeZone,
  }
  const name = unusedName('time', (each) =>
    survey.columns.some((column) => column.path[0] === each && !parts.includes(column)),
  )
  const joined = {
    path: [name],
    label: name,
    values: [],
    outer: parts[0].outer,
    isFilledDown: parts[0].isFilledDown,
  }
  const property: Property =
    parts.length === 1
      ? propertyFor(parts[0], terms, doubts)
      : propertyFor(joined, { parts: parts.map(({ reference }) => reference ?? []), ...terms }, doubts)
  property.functionality = 'Timestamp'
  const helpers = parts
    .filter(
      ({ preamble, index, reference }) =>
        parts.length > 1 && (preamble || (index !== undefined && index !== reference?.[0])),
    )
    .map(
      (part): Property => ({
        ...propertyFor({ ...part, isFilledDown: undefined }, { runtimeType: 'string' }),
        isHelper: true,
      }),
    )
  // Local times that the clocks showed twice say nothing of whether records share an instant.
  const clocks = zoneNamed(zone.timeZone ?? 'UTC')
  const times = readings.map((each) =>
    !each || advance || (clocks && each.offset === undefined && instantsAt(clocks, each.local).length > 1)
      ? null
      : each.local - (each.offset ?? 0),
  )
  return {
    property,
    helpers: [...helpers, advance?.helper ?? []].flat(),
    parts,
    times,
    seconds: advance?.seconds,
  }
}

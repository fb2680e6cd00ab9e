// Finds the terms by which a candidate's values read as times.

import { Unusable } from '../../core/errors.ts'
import { show } from '../../core/text.ts'
import { createMatcher, extracted } from '../../scalars/patterns.ts'
import { type ClockReading, DAY } from '../../time/civil.ts'
import { createCountParser } from '../../time/epoch.ts'
import { readIso } from '../../time/iso.ts'
import { offsetNamed, offsetsNamedIn } from '../../time/names.ts'
import { compilePattern, type TimeParser } from '../../time/pattern.ts'
import { wordsOf } from '../names.ts'
import { type Concern, type Hints, type Question, question } from '../survey.ts'
import { best, commonest, distinct, shareOf, spread } from '../tally.ts'
import { type Candidate, MIDNIGHT } from './candidates.ts'
import { type DateOrder, loosened, type Spelling, spellingsOf } from './patterns.ts'

export interface Reading {
  readonly terms: { readonly timeFormat?: string; readonly unit?: string; readonly epoch?: string }
  readonly parse: TimeParser
  readonly doubt?: Concern
}

const EPOCH_UNITS = ['SEC', 'MilliSEC', 'MicroSEC', 'NanoSEC']
const ORDER_NAMES = { dmy: 'the day first', mdy: 'the month first', ymd: 'the year first' }

const isBetween = (reading: ClockReading | undefined, from: number, to: number) =>
  reading !== undefined && reading.local >= Date.UTC(from, 0) && reading.local < Date.UTC(to, 0)

export function textsOf({ parts, pattern }: Candidate): (string | null)[] {
  const expression = pattern && createMatcher(pattern)
  if (expression) return textsOf({ parts }).map((text) => extracted(expression, text ?? '') ?? null)
  return parts[0].values.map((first, i) =>
    first === null
      ? null
      : parts
          .map(({ values }) => values[i] ?? '')
          .join(' ')
          .trim(),
  )
}

function countIn(unit: string, epoch?: string): Reading {
  const parse = createCountParser(unit, epoch ? Date.parse(epoch) : undefined)
  return {
    terms: { unit, epoch },
    parse(text) {
      const local = parse(text.replace(/^(\d{4,}),/, '$1.'))
      return Number.isNaN(local) ? undefined : { local, offset: unit === 'DAY' ? undefined : 0 }
    },
  }
}

/** Instruments also count from 1904 or from 2000, which shows as a year that is unlikely. */
function asCount(texts: readonly string[], remarks?: readonly string[]): Reading | undefined {
  const fits = ({ parse }: Reading, from: number, to: number) =>
    shareOf(texts, (text) => isBetween(parse(text), from, to)) > 0.7
  const count = EPOCH_UNITS.map((unit) => countIn(unit)).find((each) => fits(each, 1980, 2100))
  if (!count || fits(count, 2000, 2060)) return count
  const recent = countIn(count.terms.unit as string, '2000-01-01')
  if (
    isAmong(
      plainDatesIn(remarks),
      texts.flatMap((text) => recent.parse(text)?.local ?? []),
    )
  )
    return { ...recent, doubt: 'it is taken to count from 2000, going by a date above the table' }
  return fits(count, 2060, 2100)
    ? {
        ...countIn(count.terms.unit as string, '1904-01-01'),
        doubt:
          'from 1970 it would count to after 2060, so it is taken to count from 1904. If it does not, correct sc:epoch',
      }
    : {
        ...count,
        doubt:
          'it is taken to count from 1970, which puts it before 2000. If it counts from another date, add sc:epoch',
      }
}

function spellingsFor(
  { timeFormat, clockFormat, endsInZone, parts }: Candidate,
  texts: readonly string[],
  readOffset: typeof offsetNamed,
): Spelling[] {
  if (timeFormat) return [{ timeFormat }]
  const written = clockFormat ? distinct(spread(parts[0].values, 20)).map(String) : spread(texts, 20)
  const suffix = clockFormat ? ` ${clockFormat}${endsInZone ? ' z' : ''}` : ''
  const all = written.flatMap((text) => {
    const idle = (clockFormat && MIDNIGHT.exec(text)?.[0]) || ''
    return spellingsOf(text.slice(0, text.length - idle.length), readOffset).map((each) => ({
      ...each,
      timeFormat: each.timeFormat + (idle && `'${idle}'`) + suffix,
    }))
  })
  return [...new Map(all.map((each) => [each.timeFormat, each])).values()]
}

/** A heading such as `Date (dd/mm/yyyy)` says the order. */
function orderInNames({ parts: [{ label, captions = [] }] }: Candidate): DateOrder | undefined {
  const text = [label, ...captions].join(' ')
  if (/(yy|jj|aa)\W?mm\W?(dd|tt)/i.test(text)) return 'ymd'
  return /(dd|tt|jj)\W?mm\W?[yja]{2}/i.test(text) ? 'dmy' : /mm\W?dd\W?yy/i.test(text) ? 'mdy' : undefined
}

/** How far the times jump about. Under the wrong order they leap a month at each midnight. */
function roughness(times: readonly number[]): number {
  return times.reduce((sum, time, i) => sum + Math.abs(time - (times[i - 1] ?? time)), 0)
}

const WRITTEN_DATE = /\d{1,4}[-/. ](?:\d\d?|\p{L}{3,9})[-/. ]\d{2,4}|\p{L}{3,9} \d\d?,? \d{4}/gu

/** The dates around the records that can be read in only one way. */
const plainDatesIn = (remarks: readonly string[] = []) =>
  remarks
    .slice(0, 500)
    .flatMap((remark) => remark.match(WRITTEN_DATE) ?? [])
    .flatMap((text) => {
      const parsers = spellingsOf(text, offsetNamed).map(({ timeFormat }) => compilePattern(timeFormat))
      const dates = distinct(parsers.map((parse) => (parse instanceof Unusable ? null : parse(text)?.local)))
      return dates.length === 1 ? dates : []
    })

/** A title's date is that of the first or last record, or near it. */
const isAmong = (dates: readonly number[], times: readonly number[]) =>
  dates.some((date) => [times[0], times[times.length - 1]].some((time) => Math.abs(time - date) < 7 * DAY))

const longestLeap = (times: readonly number[]) =>
  Math.max(...times.map((time, i) => Math.abs(time - (times[i - 1] ?? time))))

/** Ten digits such as 1893010101 are an hour in 1893, and as well a count of seconds that ends in 2029. */
function asOldHours(texts: readonly string[], label: string): Reading | undefined {
  const timeFormat = 'yyyyMMddHH'
  const parse = compilePattern(timeFormat) as TimeParser
  const isOld = (text: string) => isBetween(parse(text), 1700, 1900)
  if (!texts.some(isOld) || !texts.every((text) => isBetween(parse(text), 1700, 2100))) return undefined
  const either = `${texts.find(isOld)} could be a date with its hour, or seconds since 1970. It is read as the`
  const count = texts.length < 50 && !/\b(date|datum|yy)/.test(wordsOf(label)) && asCount(texts)
  return count
    ? {
        ...count,
        doubt: `${either} second; for the first, replace sc:unit with sc:timeFormat "${timeFormat}"`,
      }
    : {
        terms: { timeFormat },
        parse,
        doubt: `${either} first; for the second, replace sc:timeFormat with sc:unit unit:SEC`,
      }
}

function askForOrder(example: string, chosen: DateOrder, others: readonly DateOrder[]): Question {
  const doubt = `day, month and year cannot be told apart in ${show(example)}. It is read with ${ORDER_NAMES[chosen]}`
  const flags = others.map((order) => `for ${ORDER_NAMES[order]} give --date-order ${order}`)
  return question('dateOrder', doubt, {
    withFlag: `; ${flags.join(', and ')}`,
    inForm: '. If that is wrong, give the date order',
  })
}

export function readingOf(
  candidate: Candidate,
  hints: Hints & { remarks?: readonly string[] },
): Reading | undefined {
  if (candidate.epoch) return countIn('DAY', candidate.epoch)
  const all = distinct(textsOf(candidate))
  const texts = spread(all, 2000)
  const isCompact = shareOf(texts, (text) => /^\d+$/.test(text)) > 0.5
  const probes = spread(texts, 20)
  const iso = { terms: {}, parse: readIso }
  const isoShare = candidate.timeFormat ? 0 : shareOf(texts, readIso)
  if (isoShare > 0.95) return iso
  const old = isCompact && !candidate.pattern && asOldHours(texts, candidate.parts[0].label)
  if (old) return old

  const readOffset = hints.timeZone ? offsetsNamedIn(hints.timeZone) : offsetNamed
  const fits = spellingsFor(candidate, texts, readOffset).flatMap((spelling) => {
    const loose = loosened(spelling.timeFormat, candidate.parts.length === 1)
    const parse = compilePattern(loose, readOffset)
    if (parse instanceof Unusable) return []
    const isTime = (text: string) =>
      isBetween(parse(text), isCompact && text.length === 10 ? 1900 : 1700, isCompact ? 2100 : 2200)
    if (!probes.some(isTime)) return []
    const times = texts.filter(isTime).map((text) => (parse(text) as ClockReading).local)
    return { ...spelling, loose, parse, times }
  })
  const most = Math.max(0, ...fits.map(({ times }) => times.length))
  if (isoShare >= 0.5 && isoShare * texts.length >= most) return iso
  // Ten digits are a count of seconds unless every one is a date and an hour.
  if (most < texts.length * (isCompact ? 0.95 : 0.5) || most === 0)
    return candidate.parts.length === 1 ? asCount(texts, hints.remarks) : undefined

  const wanted = hints.dateOrder ?? orderInNames(candidate)
  const obeying = fits.filter(({ order }) => order && order === wanted)
  const longest = Math.max(0, ...obeying.map(({ times }) => times.length))
  let rivals =
    longest > 0 && (hints.dateOrder || longest === most)
      ? obeying.filter(({ times }) => times.length === longest)
      : fits.filter(({ times }) => times.length === most)
  // Those who write 20120110 do not mean the year 110, nor 10-Jan-12 the year 2010.
  const usual = rivals.filter(
    ({ timeFormat, order }) =>
      timeFormat.startsWith('yyyyMM') || (timeFormat.includes('MMM') && order === 'dmy'),
  )
  if (usual.length > 0) rivals = usual
  // Nor is 29.10.22 a day in 2029, unless it makes the times run smoother.
  const dotted = rivals.find(({ timeFormat }) => timeFormat.startsWith('dd.MM.yy'))
  if (dotted)
    rivals = rivals.filter(
      ({ order, times }) => order !== 'ymd' || roughness(times) < roughness(dotted.times),
    )

  const dates = rivals.length > 1 ? plainDatesIn(hints.remarks) : []
  const borneOut = rivals.filter(({ times }) => isAmong(dates, times))
  if (borneOut.length === 1) rivals = borneOut

  const example = commonest(probes) as string
  const habit = /\d ?[ap]m?\b|^\d\/\d|^\d\d\/\d\//i.test(example)
    ? 'mdy'
    : /^\d{6}/.test(example)
      ? 'ymd'
      : 'dmy'
  const chosen = best(
    // Nobody writes the month first with dots, and 01.02. after 01.01. is the next month.
    rivals.filter(({ order }) => !dotted || order !== 'mdy'),
    ({ times, order }) => -roughness(times) + Number(order === habit),
  ) as (typeof fits)[0]
  // Times that run on through midnight, where another order would leap a month, settle it.
  const isRuledOut = ({ times }: typeof chosen) =>
    new Set(chosen.times.map((time) => Math.floor(time / DAY))).size < chosen.times.length / 2 &&
    longestLeap(chosen.times) < DAY &&
    longestLeap(times) > 20 * DAY
  const open = rivals.filter((rival) => !isRuledOut(rival))
  const others = distinct(open.map(({ order }) => order)).filter((order) => order !== chosen.order)
  const doubt = chosen.order && others.length > 0 ? askForOrder(example, chosen.order, others) : undefined
  const strict = compilePattern(chosen.timeFormat, readOffset) as TimeParser
  const timeFormat = all.every((text) => strict(text) || !chosen.parse(text))
    ? chosen.timeFormat
    : chosen.loose
  const isOverruled =
    hints.dateOrder &&
    chosen.order &&
    chosen.order !== hints.dateOrder &&
    !timeFormat.startsWith('yyyy') &&
    !timeFormat.includes('MMM')
  const misfit = `${hints.dateOrder} does not fit ${show(example)}, which is read as ${timeFormat}`
  const overruled: Question = {
    hint: 'dateOrder',
    withFlag: `--date-order ${misfit}`,
    inForm: `the date order ${misfit}`,
  }
  return { terms: { timeFormat }, parse: chosen.parse, doubt: isOverruled ? overruled : doubt }
}

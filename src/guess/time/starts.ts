// Records that have no time of their own, but a start and their distance from it.
import { escapeRegExp, show } from '../../core/text.ts'
import { isStepUnit } from '../../formats/rows/steps.ts'
import { DAY } from '../../time/civil.ts'
import { formatDuration, parseDuration } from '../../time/duration.ts'
import { isTimeUnit } from '../../units/catalogue.ts'
import { countApart } from '../keys.ts'
import { unusedName, wordsOf } from '../names.ts'
import { type Column, type Property, propertyFor, type Survey, type Terms } from '../survey.ts'
import { best, commonest, shareOf } from '../tally.ts'
import { unitCalled } from '../values/spellings.ts'
import { unitOf } from '../values/units.ts'

/** How records move on from their start. */
export interface Advance {
  readonly terms: Terms
  /** A raw property that is needed for it, and is no column. */
  readonly helper?: Property
  /** A column that states no unit, and is taken to count seconds. */
  readonly seconds?: Column
  readonly doubt?: string
}

const DATES = [
  '[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}',
  '[0-9]{1,2}[-. ]+[A-Za-zäéû]{3,9}[-. ]+[0-9]{4}',
  '[A-Z][a-z]{2,8}[.]? [0-9]{1,2},? [0-9]{4}',
]
const CLOCK = '[0-9]+:[0-9][0-9:.]*[0-9](?:,[0-9]{3,})?(?: ?[AP]M)?(?:Z| ?[+-][0-9:]+)?'
const OTHER_DATE = /export|creat|print|generat|calib|firmware|version|download|\b(end|stop)/i
const STEP =
  /^(\D*(?:interval|step|delta|period|increment|sampl\w* ?(?:rate|freq))\D*?)(\d[\d.,:]*(?:E-?\d+)?) ?(\p{L}*)/iu
const ELAPSED =
  /^(t|(test |run |rel\w* |total )?(time|zeit|temps)|x value|minutes|seconds|secs?|ms|msec|millis\w*)\b|elapsed/
const SLOTS_A_DAY = [24, 48, 96, 144, 288]

const nameIn = ({ columns }: Survey, wanted: string) =>
  unusedName(wanted, (name) => columns.some(({ path }) => path[0] === name))

/** The words before a value. Their digits and separators may differ in the next file. */
const leadOf = (text: string) =>
  `^${escapeRegExp(text)
    .replace(/\d+/g, '[0-9]+')
    .replace(/[,;\t]/g, '[,;\\t]')}`

function inTitles(survey: Survey, name: string, shape: string): Column | undefined {
  const found = (survey.titles ?? [])
    .flatMap((line) => {
      const match = new RegExp(shape).exec(line)
      return match ? { lead: line.slice(0, match.index), value: match[0] } : []
    })
    .filter(({ lead }) => !OTHER_DATE.test(lead) && !STEP.test(`${lead}0`))
  const { lead, value } = found.find(({ lead }) => /start|begin/i.test(lead)) ?? found[0] ?? {}
  if (lead === undefined) return undefined
  const path = [nameIn(survey, name)]
  return {
    path,
    label: name,
    reference: path,
    preamble: `${leadOf(lead)}(${shape})`,
    values: survey.origins.map(() => value),
  }
}

export const dateInTitles = (survey: Survey) =>
  DATES.map((date) => inTitles(survey, 'date', date)).find(Boolean)

/** A date and its time of day from above the table, in one line or in two. */
export function startInTitles(survey: Survey): Column[] {
  const whole = DATES.map((date) => inTitles(survey, 'start time', `${date}[ T,;\\t]+${CLOCK}`)).find(Boolean)
  const [date, clock] = [dateInTitles(survey), inTitles(survey, 'start time', CLOCK)]
  return whole ? [whole] : date && clock ? [date, clock] : []
}

function byStepInTitles(survey: Survey): Advance | undefined {
  for (const line of survey.titles ?? []) {
    const [whole = '', lead, number, after] = STEP.exec(line) ?? []
    if (!lead || !/[1-9]/.test(number)) continue
    // Of "2 min 30 s", a pattern would take only the first part.
    const further = unitCalled(/^ ?\d+ ?(\p{L}+)/u.exec(line.slice(whole.length))?.[1] ?? '')
    if (further && isTimeUnit(further)) continue
    const isClock = /^\d+:\d\d:\d\d/.test(number)
    const stated = after || /[([](.+)[)\]]/.exec(lead)?.[1]
    const unit = isClock ? undefined : stated ? unitCalled(stated) : /rate|freq/i.test(lead) ? 'HZ' : 'SEC'
    if (!isClock && !(unit && isStepUnit(unit))) continue
    const preamble = `${leadOf(lead)}([0-9.,:]*[0-9](?:E-?[0-9]+)?)${after && ` ?${after}`}`
    const column = { path: [nameIn(survey, 'step')], label: 'step', values: [], preamble }
    const doubts = unit && !stated ? [`it has no unit, and is taken to be in unit:${unit}`] : []
    return {
      terms: { step: column.path },
      helper: { ...propertyFor(column, unit ? { unit } : { runtimeType: 'string' }, doubts), isHelper: true },
      doubt: 'it is taken for the start, from which the records follow by the step above the table',
    }
  }
  return undefined
}

export const holdsSteps = ({ values }: Column) => values.every((value) => parseDuration(String(value)))

/** For each record, how many before it in a row have the same start. */
function placesIn(starts: readonly unknown[]): number[] {
  const places: number[] = []
  for (const [i, start] of starts.entries()) places.push(i && start === starts[i - 1] ? places[i - 1] + 1 : 0)
  return places
}

/** `starts` has each record's time so far, if any, as local milliseconds. */
export function advanceFrom(starts: readonly (number | undefined)[], survey: Survey): Advance | undefined {
  const places = placesIn(starts)
  if (shareOf(places, Boolean) < 0.5) return undefined
  const columns = survey.columns.filter(({ path }) => path.length === 1)
  const numbersOf = ({ values }: Column) => values.map((value) => Number(String(value).replace(',', '.')))
  const rises = (numbers: number[]) =>
    numbers.every((number, i) => !places[i] || number >= numbers[i - 1]) &&
    new Set(numbers).size > (best(places, Number) as number) / 2

  // Without a unit, it takes a first value of 0, or of one step, to show that it counts from the start.
  const isSpan = (column: Column, unit = unitOf(column).unit) =>
    unit
      ? isTimeUnit(unit)
      : column.values[0] !== null && [0, numbersOf(column)[1] / 2].includes(numbersOf(column)[0])
  const clock = columns.find(
    (column) => ELAPSED.test(wordsOf(column.label)) && isSpan(column) && rises(numbersOf(column)),
  )
  if (clock) {
    const seconds = unitOf(clock).unit ? undefined : clock
    return {
      terms: { elapsed: clock.path as string[] },
      seconds,
      doubt: `it is taken for the start, and ${show(clock.label)} for the ${seconds ? 'seconds' : 'time'} since`,
    }
  }

  const counts = (column: Column) => numbersOf(column).every((number, i) => number === places[i] + 1)
  const step = columns.find(holdsSteps)
  if (step) {
    // Where names tell apart the records of one time, the step is only the length of their period.
    const isName = (value: unknown) => /\p{L}{2}/u.test(String(value ?? ''))
    const tellsApart = (column: Column) =>
      column.values.every(isName) &&
      countApart(starts.length, [column], starts.map(Number)) > starts.length * 0.9
    if (columns.some(tellsApart)) return undefined
    const place = columns.find(({ label }) => /^pos(ition)?$/i.test(label))
    const doubt = `each record is taken to be one ${show(step.label)} after the last, but ${show(place?.label)} skips some. The times after such a gap are too early`
    const unsure = step.outer
      ? undefined
      : `records that share it are taken to follow one ${show(step.label)} apart. If they are of one time, remove sc:step`
    return {
      terms: { step: step.path as string[] },
      doubt: place ? (counts(place) ? undefined : doubt) : unsure,
    }
  }

  const slot = columns.find(counts)
  const slots = commonest(places.flatMap((place, i) => (places[i + 1] ? [] : place + 1))) as number
  if (slot && SLOTS_A_DAY.includes(slots) && starts.every((start) => !start || start % DAY === 0)) {
    const duration = formatDuration(DAY / slots)
    return {
      terms: { step: duration },
      doubt: `${show(slot.label)} is taken to count the day's ${slots} periods, and each record for the start of one. A day that lacks a row would have wrong times after it`,
    }
  }
  return survey.origins.some((origin, i) => origin === survey.origins[i - 1] && !places[i])
    ? undefined
    : byStepInTitles(survey)
}

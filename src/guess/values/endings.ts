// The unit that ends a name, as in `flow_m3_h`, `I/mA`, `rad W m-2` or `windSpeedKmh`.
import { show } from '../../core/text.ts'
import { headOf, wordsOf } from '../names.ts'
import { isEveryday, unitCalled } from './spellings.ts'
import { impliedUnit, namesQuantity, type UnitGuess, unitIn, unknownUnit } from './unit-texts.ts'

/** Between words, and where a capital follows small letters or ends a name. */
const GAP = /[\s_.:/-]+|(?<=\p{L}\p{Ll}{2})(?=\p{Lu})|(?<=\p{Ll})(?=[CFKVW]$)/gu
const STATISTIC = /[ _.](avg|ave|max|min|tot|tota+l|sum|mean|std|sd|\d\d?h?)$/i
const MONEY = /\b(prices?|costs?|tariff|eur|usd)\b/
/** These are more often words or abbreviations. */
const WORDS =
  /^(.|in|min|mins|ms|sec|seconds?|minute|hr|hour|days?|mi|mb|ml|nm|pa|ma|mw|kn|kt|ph|ah|gal|lb|db|cmh|degrees?|meters?|feet|var|va|ka|um|us|atm|amp|therm|gw|mj)$/i
const PERIOD = /^(s|sec|min|h|hr|hour|d|day|week|month|yr|year)s?$/i
/** What amounts are counted by, apart from time. */
const BASIS = /^([ck]?m\^?[23²³]|ft[23]|[ck]m|ha|[md]?l|k?g|mol|[km]wh)$/i
/** A rate of these is usual. `energy_kwh_day` is rather a day's energy. */
const FLOWING = /^([kcm]?m|[mnuµ]sv|ft|[mu]?l|n?m[3³]|ft3|k?g|t|lb|gal)$/i
/** After these, or after another unit, an ending is only a part of a unit. */
const MODIFIER =
  /^(per|thousands?|millions?|k|normal|standard|imperial|sq|square|cubic|counts?|cells|particles)$/i

interface Ending {
  readonly stem: string
  /** What stands between the two. */
  readonly gap: string
  readonly text: string
}

/** In `speedMetersPerSecond`, capitals only start words. */
const fromCamelCase = (text: string) =>
  /^([A-Z][a-z]+\d?)+$/.test(text) ? text.replace(/\B[A-Z]/g, '_$&').toLowerCase() : text

/** The longest first. */
const endingsOf = (name: string): Ending[] => [
  { stem: '', gap: '', text: name },
  ...[...name.matchAll(GAP)].map(({ 0: gap, index }) => ({
    stem: name.slice(0, index),
    gap,
    text: gap ? name.slice(index + gap.length) : fromCamelCase(name.slice(index)),
  })),
]

/** Several words as one expression. A name has no room for a slash, so `mg_l` and `umol_m2_s` are quotients. */
function expressionIn(text: string): string | undefined {
  const words = text.replace(/(?<=[_.]m)[_.](?=[23]\b)/, '').split(/[\s_.]+/)
  const [first, ...rest] = words
  if (/\/|\bper\b|\p{L}\^?-[123]|^deg\w* [cf]$|^in hg$/iu.test(words.join(' '))) return words.join(' ')
  if (rest.length > 0 && words.every((word) => word.length > 3) && isEveryday(unitCalled(words.join(' '))))
    return words.join(' ')
  const divides = (word: string, i: number) =>
    BASIS.test(word) ||
    (word === 'm' && /.S$/.test(first)) ||
    (PERIOD.test(word) && (i > 0 || FLOWING.test(first)))
  return rest.length > 0 && rest.every(divides) ? words.join('/') : undefined
}

/** As in `V_U`, `V_V` and `V_W`: other names differ only in their last letter, which is a phase or a side. */
const isOneOfSeveral = (name: string, others: readonly string[]) =>
  others.some(
    (other) => other !== name && other.slice(0, -1) === name.slice(0, -1) && /[UNSEB]$/i.test(other),
  )

/** `isCustom` says that the names beside it end in their units. */
function unitOfWord({ stem, gap, text }: Ending, isCustom: boolean): UnitGuess | undefined {
  const found = unitIn(text, stem)
  const isImplied = impliedUnit(text, stem) !== undefined
  const taken = {
    ...found,
    doubt: `the ${show(text)} of its name is taken for unit:${found?.unit}. If it is no unit, remove that`,
  }
  if (!isEveryday(found?.unit)) return undefined
  // Alone, mm is a month, Hour a part of the time, and FT initials.
  if (!stem)
    return /^(ms|seconds)$/i.test(text) ||
      !(WORDS.test(text) || PERIOD.test(text) || /^(mm|[A-JL-Z][A-Z])$/.test(text))
      ? found
      : undefined
  // In temp_10_cm it is where the sensor is, and in 0.3-0.5 µm what is counted.
  if (/(^|[^\p{L}\d])\d+$/u.test(stem) && /^([cmnuµμ]?m|ft|in)$/i.test(text) && !impliedUnit('m', stem))
    return undefined
  // In temp_in the last word is a place, and in current_a a phase.
  if (isImplied) return /^(in|a)$/.test(text) ? taken : found
  // A quantity is divided by its unit, as in I/mA, but rain by the day.
  if (gap === '/' && BASIS.test(text)) return namesQuantity(stem) ? taken : unknownUnit(stem + gap + text)
  if (gap === '/') return /^([^VWAKsm%]|min|days?|in|hr|hour)$/i.test(text) ? undefined : found
  if (!gap) return namesQuantity(stem) && !PERIOD.test(text) && !WORDS.test(text) ? found : undefined
  if (!WORDS.test(text) || /^(mA|Pa|[Mm][WJ]|kN|Ah|mL|dB|Nm)$/.test(text)) return found
  if (isCustom && /^(m|VA)$/.test(text)) return found
  return (isCustom ? /^[VWAC]$/ : /^[VW]$/).test(text) && !/phase/i.test(stem) ? taken : undefined
}

function unitEnding(name: string, isCustom: boolean): UnitGuess | undefined {
  for (const ending of endingsOf(name)) {
    const { stem, gap, text } = ending
    const expression = text.startsWith('/') ? undefined : expressionIn(text)
    const isWord = !/[\s_.:/#-]/.test(text) || /^(watt|amp)-h\w*$|^m?A\.h$/i.test(text)
    const found = expression ? unitIn(expression, stem) : isWord ? unitOfWord(ending, isCustom) : undefined
    if (!found || (!stem && /^.\/.$/.test(text))) continue
    const before = /[^\s_.:/-]*$/.exec(stem)?.[0] ?? ''
    const isPart =
      MODIFIER.test(before) ||
      (/^[uµmn]$/i.test(before) && /^[sg][\s_.]/i.test(text)) ||
      (gap !== '' &&
        (BASIS.test(text) || /\/|per/.test(gap + text)) &&
        !/^([^g]|[Mm]?[Ii][Nn])$/.test(before) &&
        isEveryday(unitCalled(before)))
    return isPart ? unknownUnit(before + gap + text) : found
  }
  return undefined
}

const customs = new WeakMap<readonly string[], boolean>()

/** `others` are all the names of its table. */
export function unitAtEnd(label: string, others: readonly string[]): UnitGuess | undefined {
  if (MONEY.test(wordsOf(label))) return undefined
  const name = headOf(label.replace(/, (?=temp\w*$)/i, ' '))
    .trim()
    .replace(/[\s._]+$/, '')
    .replace(
      /(speed|gust)(?=mph$|kmh$)|^(temp[a-z\d]*?|dewpt|windchill)(?=[cf]$)|(rain|^barom[a-z]*?)(?=in$)/,
      '$& ',
    )
  if (/[\W_].$|[a-z][A-Z]$/.test(name) && isOneOfSeveral(label, others)) return undefined
  const isCustom =
    customs.get(others) ??
    others.filter((other) => unitEnding(other.slice(-80), false)?.unit).length >=
      Math.max(2, others.length / 4)
  customs.set(others, isCustom)
  // In level_m_min and water_l_min, only the quantity says what min is.
  const isRate =
    /time|dur|flow|rate|([ _](m?l|per)|(speed|velocity|feed)[ _]([cm]?m|ft))[ _]min$/i.test(name) &&
    /min$/i.test(name)
  const short = isRate ? name : name.replace(STATISTIC, '')
  if (short !== name && /^[VW]$/.test(short))
    return unitOfWord({ stem: name, gap: ' ', text: short }, isCustom)
  const whole = /m[_.][23]$/.test(name) ? unitEnding(name, isCustom) : undefined
  return (
    whole ??
    unitEnding(short, isCustom) ??
    unitEnding(short.replace(/[ _](day|month|year|today)$/i, ''), isCustom)
  )
}

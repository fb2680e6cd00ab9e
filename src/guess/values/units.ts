// Finds a column's unit in its name or in a row of units.
import { show } from '../../core/text.ts'
import { headOf, wordsOf } from '../names.ts'
import type { Column } from '../survey.ts'
import { isEveryday, spelledOut, unitCalled } from './spellings.ts'

export interface UnitGuess {
  readonly unit?: string
  readonly doubt?: string
}

/** Letters that are a unit only after the name of a quantity that has it: `temp_c`, but not `phase_c`. */
const AFTER_QUANTITY: readonly (readonly [RegExp, Readonly<Record<string, string>>])[] = [
  [/temp|therm|dew|chill|feels|heat ?index|\bt(max|min|avg)?\b/, { c: 'DEG_C', f: 'DEG_F', k: 'K' }],
  [/speed|wind|gust|velocity/, { ms: 'M-PER-SEC', kn: 'KN', kt: 'KN' }],
  [
    /rain|precip|snow|depth|height|level|elev|alt|dist|length|vis/,
    { m: 'M', meters: 'M', feet: 'FT', in: 'IN', mi: 'MI' },
  ],
  [/press|baro/, { mb: 'MilliBAR', pa: 'PA', in: 'IN_HG' }],
  [/baro/, { inch: 'IN_HG', inches: 'IN_HG' }],
  [/volt|batt|pwr|supply/, { v: 'V', mv: 'MilliV' }],
  [/accel|vibr|shock/, { g: 'G' }],
  [/weigh|mass/, { g: 'GM' }],
  [/current/, { a: 'A', ma: 'MilliA' }],
  [/vol(?!t)|water/, { l: 'L' }],
  [/power|leistung|watt|load/, { w: 'W' }],
  [/duration|uptime|time|period|latency|interval/, { s: 'SEC', ms: 'MilliSEC', sec: 'SEC' }],
]
/** At the end of a name, these are more often words or abbreviations. */
const WORDS =
  /^(.|in|min|mins|ms|sec|second|seconds|minute|hr|days|mi|mb|ml|nm|pa|ma|mw|kn|kt|ph|ah|gal|lb|db|cm[h]|degrees?|meters|feet|var|va|ka|um|atm|amp|therm|gw|mj)$/i
const AMBIGUOUS: Readonly<Record<string, string>> = {
  C: 'degrees Celsius, not coulombs',
  F: 'degrees Fahrenheit, not farads',
  g: 'grams, not an acceleration',
  t: 'tonnes, not tons',
  mwh: 'megawatt hours, not milliwatt hours',
  gal: 'US gallons, not imperial ones',
  gph: 'US gallons an hour, not imperial ones',
  gpm: 'US gallons a minute, not imperial ones',
}
/** A length from some datum, or a share of something: `m above sea level`, `% sat`. */
const QUALIFIED = /^(?:([cm]?m|ft|feet|met(?:er|re)s?)[ +]+|(%) ?)(\p{L}[\p{L} .]*)$/u
/** What two last words of a name mean together, as in `flow_kg_h`. */
const QUOTIENT =
  /^(([km]?m|ft|m?l|n?m3|ft3|kg|lb|gal)\/(s|sec|min|h|hr|d|day)|([muµk]g|[muµ]s|k?wh?)\/(l|kg|cm|m[23]))$/i
/** These are a unit wherever they stand in a name. */
const UNMISTAKABLE =
  /^([kM]?Wh|[kM]W|kVA[rR]?h?|kvarh?|kV|GJ|pp[mb]|[hk]Pa|mbar|psi|torr|rpm|Hz|m[VA]|deg[CF]|°[CF]|[kK]wh|kw|hpa)$/
const PRICE = /\b(price|cost|eur|usd)\b/
/** What is so called is not in the unit that its name mentions. */
export const ABOUT_A_UNIT =
  /\b(per|price|prices|cost|costs|tariff|eur|usd|flags?|status|quality|code|id|units?)\b/

export const unknownUnit = (text: string): UnitGuess => ({
  doubt: `${show(text)} is no unit that is known, so it has none in the model. If it is one under another name, add its sc:unit`,
})

export const isUnitText = (text: string) => /^[[(].*[\])]$/.test(text) || unitCalled(text) !== undefined

export function namesQuantity(label: string): boolean {
  const words = wordsOf(label)
  if (/\b(flags?|quality|qc|status|code|notes?|type|attributes)$/.test(words)) return false
  return /dir|hum|flow|energy|value/.test(words) || AFTER_QUANTITY.some(([quantity]) => quantity.test(words))
}

/** What a text that stands where units do says. `label` is the name of its column. */
export function unitIn(text: string, label: string): UnitGuess | undefined {
  const [, step, rest] = /^(?:in )?(0[.,]0*1|1\/10+|tenths of) ?(\D.*)$/.exec(text) ?? []
  const unitOfStep = step && unitCalled(rest)
  if (unitOfStep || (step && /^in |^tenths/.test(text))) {
    const scale = step[0] === '0' ? step.replace(',', '.') : 1 / Number(step.slice(2).replace(/.*of/, '10'))
    return {
      doubt: `it counts in ${show(text)}, and is kept so. To convert, add sc:scale ${scale} ${unitOfStep ? `; sc:unit unit:${unitOfStep}` : 'and its sc:unit'}`,
    }
  }
  const [, leading, trailing] = /^[x×]? ?10+s? (\D.*)$|^(\D.*?) ?[x×*] ?10+$/.exec(text) ?? []
  if (unitCalled(leading ?? trailing ?? ''))
    return { doubt: `it counts in ${show(text)}, and is kept so. To convert, add sc:scale and sc:unit` }
  const bare = text
    .replace(/^[[(](.*)[\])]$/, '$1')
    .replace(/^in (?=\S)(?!hg)/i, '')
    .trim()
  const implied = AFTER_QUANTITY.find(
    ([quantity, units]) => quantity.test(wordsOf(label)) && Object.hasOwn(units, bare.toLowerCase()),
  )
  const [, length, share, qualifier] = QUALIFIED.exec(bare) ?? []
  const isQualified = qualifier
    ?.split(' ')
    .every((word) => !unitCalled(word) && !/^(per|w\.?[cg]\.?)$/i.test(word))
  const unit =
    implied?.[1][bare.toLowerCase()] ??
    unitCalled(bare) ??
    (isQualified ? unitCalled(length ?? share) : undefined)
  if (!unit) return undefined
  const isDegrees =
    /^[CF]$/.test(bare) &&
    /\b(air|ambient|(in|out)(side|door)|room|soil|water|oil|inlet|outlet)\b/.test(wordsOf(label))
  const meaning = !implied && !isDegrees && Object.hasOwn(AMBIGUOUS, bare) ? AMBIGUOUS[bare] : undefined
  return { unit, doubt: meaning && `${show(bare)} is taken for ${meaning}` }
}

/** What stands in brackets, the last first. */
export const bracketedIn = (text: string) =>
  [...text.matchAll(/[([{]((?:bar|psi)\([ag]\)|[^()[\]{}]+)[)\]}]/g)]
    .map((match) => match[1].trim())
    .reverse()

/** What stands in brackets, after a comma or a slash, or after "in", the last first. */
export function asidesOf(text: string): string[] {
  const bracketed = bracketedIn(text)
  const rest = text.replace(/[([{][^()[\]{}]*[)\]}]/g, '').trim()
  const trailing = [/[,:] *([^,:]+)$/, / \/ ?(.+)$/, / in (.+)$/, /[ _]?([°%].*|\S+\/\S+)$/].map(
    (each) => each.exec(rest)?.[1],
  )
  const explained = bracketed.map((each) => /(?: in |, *)([^,]+)$/.exec(each)?.[1])
  return [...bracketed, ...trailing, ...explained].flatMap((each) => each?.trim() ?? [])
}

/** The one unmistakable unit among the words of a name, as in `kWh.total` or `UsageKwh`. */
function unitAmongWords(label: string): UnitGuess | undefined {
  const words = label.split(/[^\p{L}\p{N}°/^]+|(?<=\p{Ll})(?=Kwh$|kWh)|(?<=[^\0-\u2fff])(?=\w)/u)
  const units = words.filter((word) => UNMISTAKABLE.test(word) || /^(m[23²³]|h|hr|s|kg|k?Wp)$/.test(word))
  const isSure = units.length === 1 && UNMISTAKABLE.test(units[0]) && !ABOUT_A_UNIT.test(wordsOf(label))
  return isSure ? unitIn(units[0], label) : undefined
}

/** As in `I/mA`, where the quantity is divided by its unit. `Date/Time` and `A/C` are none. */
function unitAfterSlash(label: string): UnitGuess | undefined {
  const [, name, text] = /^([^/]+)\/(\S+)$/.exec(label) ?? []
  if (!text || /^([^VWAKsm%]|min|days?|in|d|hr|hour)$/i.test(text) || /[ _(](\S+)$/.test(name))
    return undefined
  const found = name.length > 1 && unitCalled(name) ? undefined : unitIn(text, name)
  return isEveryday(found?.unit) && (name + text).length > 2 ? found : undefined
}

/** An expression that ends a name, as in `flow_m3_per_h` or `rad W m-2`. It is the longest that is a unit. */
function unitSpelledInName(label: string): UnitGuess | undefined {
  const words = headOf(label)
    .trim()
    .split(/[\s_]+/)
  const per = words.findIndex((word) => /^per$|\p{L}\^?-[123]$/iu.test(word))
  if (per < 1 || PRICE.test(wordsOf(label))) return undefined
  const endings = words.slice(0, per).map((_, i) => words.slice(i).join(' '))
  const start = endings.findIndex(unitCalled)
  // After a multiple, a condition or another unit, the ending is only a part of one.
  const before = words[start - 1] ?? ''
  const isPart =
    /^(thousands?|millions?|k|normal|standard|std|imperial|\d+)$/i.test(before) || unitCalled(before)
  return start >= 0 && !isPart ? unitIn(endings[start], label) : undefined
}

function unitInName(label: string, others: readonly string[]): UnitGuess | undefined {
  if (/\bdB ?\(A\)/.test(label)) return { unit: 'DeciB_A' }
  const among = unitAmongWords(label)
  for (const aside of asidesOf(label)) {
    // In Gb(i), V(A) or Temp (S) a letter is an index as often as a unit.
    const isDays = aside === 'd' && /time|duration/i.test(label)
    const isIndex = /^[a-z]$/i.test(aside) && !isDays && !/^[VWKCFALNgmshВА]$|^[мсчл]$/.test(aside)
    const isOther =
      aside.length === 1 && (among || (/[ACF]/.test(aside) && /volt|phase|power|energy/i.test(label)))
    const found = isIndex || isOther ? undefined : unitIn(aside, label)
    if (found) return found
  }
  const [, afterIn = ''] =
    /[ _]in[ _](m3|kwh|kg|lit(?:er|re)s?)[ _](?:tota+l|sum|avg|min|max)$/i.exec(label) ?? []
  return (
    unitAfterSlash(label) ??
    unitSpelledInName(label) ??
    unitAtEnd(label, others) ??
    among ??
    unitIn(afterIn, label)
  )
}

function unitAtEnd(label: string, others: readonly string[]): UnitGuess | undefined {
  if (PRICE.test(wordsOf(label))) return undefined
  if (
    /^([km]wh|kw|psi|rpm|hpa|lux|ppm|volts|amps|watts|celsius|fahrenheit|seconds|msec|(milli|micro|nano)seconds|m3|(watt|amp)-h\w*)$/i.test(
      label,
    ) ||
    label === 'ms'
  )
    return unitIn(label, '')
  const words = headOf(label.replace(/, (?=temp\w*$)/i, ' '))
    .trim()
    .replace(/[ _](avg|max|min|tot|total|sum|mean|std|sd)$/i, (end) =>
      /time|dur|[ _]m?l[ _]min$/i.test(label) ? end : '',
    )
    .replace(/(?<=\p{Ll}{3})\p{Lu}\p{L}+$/u, (end, at) =>
      namesQuantity(label.slice(0, at)) &&
      isEveryday(unitCalled(end)) &&
      !/^(day|hour|week|month|year)/i.test(end)
        ? ` ${end}`
        : end,
    )
    .replace(/(speed|gust)(mph|kmh)$/, '$1 $2')
    .replace(/^(temp\w*?|dewpt|windchill)([cf])$|(\p{Ll})([CFKVW])$/u, '$1$3 $2$4')
    .split(/[\s_.-]+/)
  const before = (count: number) => words.slice(0, -count).join(' ')
  const pair = words.length > 2 ? words.slice(-2).join('/') : ''
  if (QUOTIENT.test(pair) || /^deg\/[cf]$/i.test(pair)) return unitIn(pair.replace(/^deg\//i, '°'), before(2))
  const last = words[words.length - 1]
  if (words.length < 2) return undefined
  const isImplied = AFTER_QUANTITY.some(
    ([quantity, units]) => quantity.test(wordsOf(before(1))) && Object.hasOwn(units, last.toLowerCase()),
  )
  // In temp_in the last word is a place, and in current_a beside current_b a phase.
  if (isImplied && /^(in|a)$/.test(last)) {
    const found = unitIn(last, before(1))
    return {
      ...found,
      doubt: `the ${show(last)} of its name is taken for unit:${found?.unit}. If it is no unit, remove that`,
    }
  }
  // V and W are also phases, the parts of a wind, and west: then others are named alike, with another letter.
  const isOneOfSeveral = others.some(
    (other) => other.slice(0, -1) === label.slice(0, -1) && /[UNSE]$/.test(other),
  )
  if (/[ _][VW]$/.test(label) && !isImplied && !isOneOfSeveral && !/phase/i.test(label))
    return {
      ...unitIn(last, ''),
      doubt: `the ${show(last)} of its name is taken for its unit. If it is none, remove sc:unit`,
    }
  if (!isImplied && (WORDS.test(last) || /^per$/i.test(words.at(-2) as string))) return undefined
  const found = unitIn(last, before(1))
  return isEveryday(found?.unit) ? found : undefined
}

export function unitOf(
  { label, captions = [] }: Pick<Column, 'label' | 'captions'>,
  columns: readonly Column[] = [],
): UnitGuess {
  const name = spelledOut(label.slice(0, 300))
  // Rows after the first also say "Min" or "Avg", so a short word there counts only in brackets.
  const stated = captions
    .filter((text) => !/^(Min|\d+[a-z])$/.test(text))
    .filter((text, i) => i === 0 || !/^[A-Z][a-z]{2,}$|^(min|[A-Z]{3,})$/.test(text))
    .map((text) => unitIn(text, name))
  return (
    stated.find(Boolean) ??
    unitInName(
      name,
      columns.map((other) => other.label),
    ) ??
    {}
  )
}

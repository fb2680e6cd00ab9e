// Finds a column's unit in its name, in a row of units, or in a legend. A wrong unit is worse than none.
import { show } from '../../core/text.ts'
import { aliases, type Unit } from '../../units/catalogue.ts'
import { unitsSpelled } from '../../units/spellings.ts'
import { headOf, wordsOf } from '../names.ts'
import type { Column } from '../survey.ts'

export interface UnitGuess {
  readonly unit?: string
  readonly doubt?: string
}

/** Letters that are a unit only after the name of a quantity that has it: `temp_c`, but not `phase_c`. */
const AFTER_QUANTITY: readonly (readonly [RegExp, Readonly<Record<string, string>>])[] = [
  [/temp|dew|chill|feels|heat ?index|\bt(max|min|avg)?\b/, { c: 'DEG_C', f: 'DEG_F', k: 'K' }],
  [/speed|wind|gust|velocity/, { ms: 'M-PER-SEC', kn: 'KN', kt: 'KN' }],
  [/rain|precip|snow|depth|height|level|elev|alt|dist|length|vis/, { m: 'M', in: 'IN', mi: 'MI' }],
  [/press|baro/, { mb: 'MilliBAR', pa: 'PA', in: 'IN_HG' }],
  [/volt|batt/, { v: 'V', mv: 'MilliV' }],
  [/current/, { a: 'A', ma: 'MilliA' }],
  [/power/, { w: 'W' }],
  [/duration|uptime|time|period|latency|interval/, { s: 'SEC', ms: 'MilliSEC', sec: 'SEC' }],
]
/** At the end of a name, these are more often words or abbreviations. */
const WORDS =
  /^(.|in|min|mins|ms|sec|second|seconds|minute|hr|days|mi|mb|ml|nm|pa|ma|mw|kn|kt|ph|ah|gal|lb|db|cm[h]|degrees?|meters|feet)$/i
const AMBIGUOUS: Readonly<Record<string, string>> = {
  C: 'degrees Celsius, not coulombs',
  F: 'degrees Fahrenheit, not farads',
  t: 'tonnes, not tons',
  gal: 'US gallons, not imperial ones',
  gpm: 'US gallons a minute, not imperial ones',
}
/** As in `W m-2` or `ugm-3`. Without a blank, `ms-1` could be either of two units. */
const NEGATIVE_POWER = /^(\p{L}+?)(?:[ .·]|(?=m\^?-[23]))(\p{L}+)\^?[-−]([123])$/u

let everyday: { names: Set<string>; byLowerCase: Map<string, string | undefined> } | undefined

function everydaySpellings() {
  if (everyday) return everyday
  const byLowerCase = new Map<string, string | undefined>()
  for (const [spelling, name] of aliases()) {
    const key = spelling.toLowerCase().normalize('NFKC').replace(/\s/g, '').replace('μ', 'u')
    // mW and MW cannot be told apart without their case.
    byLowerCase.set(key, byLowerCase.has(key) && byLowerCase.get(key) !== name ? undefined : name)
  }
  everyday = { names: new Set(aliases().map(([, name]) => name)), byLowerCase }
  return everyday
}

/** East Asian text has wide brackets, and one character for a unit such as ℃ or ㎾. */
const spelledOut = (text: string) =>
  text.replace(/[℃℉\u3380-\u33df\uff01-\uff5e]/g, (each) => each.normalize('NFKC')).replaceAll('∕', '/')

/** Nearly any two letters are some unit's code, so a rare unit counts only if it is spelled unmistakably. */
export function unitCalled(given: string): string | undefined {
  const text = spelledOut(given)
    .trim()
    .replace(/^[[(](.*)[\])]$/, '$1')
    .replace(/^(?:grad|deg\.) ?(?=[CF]$)/i, '°')
    .replace(/[º˚]|^o(?=[CF]$)/g, '°')
    .trim()
    .replace(NEGATIVE_POWER, (_, above, below, power) => `${above}/${below}${power === '1' ? '' : power}`)
  if (!text || text.length > 40) return undefined
  const { names, byLowerCase } = everydaySpellings()
  const isMeant = ({ name, symbol }: Unit) =>
    names.has(name)
      ? !/^[A-Z\d]{2,3}$/.test(text) || symbol === text
      : /[/°²³µμ·]|^\p{L}[\p{Ll} ]{4,}$/u.test(text)
  const singular = text.replace(/^(\p{L}{3,}?)s\b/u, '$1')
  const lowerCase = text.toLowerCase().normalize('NFKC').replace(/[\s^]/g, '').replace('μ', 'u')
  const spelled = /^[\W\d]*$/.test(text) && !/^[%°‰]/.test(text) ? [] : [text, singular].flatMap(unitsSpelled)
  return (
    spelled.find((unit) => names.has(unit.name) && isMeant(unit))?.name ??
    (text.length > 1 ? byLowerCase.get(lowerCase) : undefined) ??
    spelled.find(isMeant)?.name
  )
}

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
  const unit = implied?.[1][bare.toLowerCase()] ?? unitCalled(bare)
  if (!unit) return undefined
  const meaning = Object.hasOwn(AMBIGUOUS, bare) ? AMBIGUOUS[bare] : undefined
  return { unit, doubt: meaning && `${show(bare)} is taken for ${meaning}` }
}

/** What stands in brackets, after a comma or a slash, or after "in", the last first. */
function asidesOf(text: string): string[] {
  const bracketed = [...text.matchAll(/[([{]([^()[\]{}]+)[)\]}]/g)].map((match) => match[1]).reverse()
  const rest = text.replace(/[([{][^()[\]{}]*[)\]}]/g, '').trim()
  const trailing = [/, *([^,]+)$/, / \/ ?(.+)$/, / in (.+)$/, /[ _]?([°%].*|\S+\/\S+)$/].map(
    (each) => each.exec(rest)?.[1],
  )
  return [...bracketed, ...trailing.filter((each) => each !== undefined)].map((each) => each.trim())
}

function unitInName(label: string): UnitGuess | undefined {
  for (const aside of asidesOf(label)) {
    // In Gb(i), V(A) or Temp (S) a letter is an index as often as a unit.
    const isIndex = /^[a-z]$/i.test(aside) && !/^[VWKCFAms]$/.test(aside)
    const isOther = /^[ACF]$/.test(aside) && /volt|phase|power/i.test(label)
    const found = isIndex || isOther ? undefined : unitIn(aside, label)
    if (found) return found
  }
  if (/^(kwh|kw|psi|rpm|hpa|lux|ppm|volts|amps|watts|celsius|fahrenheit)$/i.test(label))
    return unitIn(label, '')
  const words = headOf(label)
    .trim()
    .replace(/^(temp\w*?|dewpt|windchill)([cf])$|(\p{Ll})([CFKVW])$/u, '$1$3 $2$4')
    .split(/[\s_.-]+/)
  const before = (count: number) => words.slice(0, -count).join(' ')
  if (
    words.length > 2 &&
    /^(m s|km h|w m2|ug m3|mg l|m3 h|m3 s|l min|l s|mm h|deg [cf])$/i.test(words.slice(-2).join(' '))
  )
    return unitIn(words.slice(-2).join(/^deg$/i.test(words.at(-2) as string) ? '' : '/'), before(2))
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
  if (!isImplied && (WORDS.test(last) || /^per$/i.test(words.at(-2) as string))) return undefined
  const found = unitIn(last, before(1))
  return found?.unit && everydaySpellings().names.has(found.unit) ? found : undefined
}

/** A line such as `T2m: air temperature (°C)` above or below the table. */
function unitInLegend(label: string, remarks: readonly string[]): UnitGuess | undefined {
  for (const remark of remarks) {
    const line = remark.replace(/^[#%\s"]+|[\s",;]+$/g, '')
    if (!label || !line.startsWith(label) || !/^\s*[:=]|^\s+- /.test(line.slice(label.length))) continue
    const asides = asidesOf(line.slice(label.length)).filter(
      (aside) => !/^[a-z]$/.test(aside) || aside === 'm',
    )
    const found = asides.map((aside) => unitIn(aside, line)).find(Boolean)
    if (found) return found
  }
  return undefined
}

export function unitOf({ label, captions = [] }: Column, remarks: readonly string[]): UnitGuess {
  const name = spelledOut(label.slice(0, 300))
  // Rows after the first also say "Min" or "Avg", so a short word there counts only in brackets.
  const stated = captions
    .filter((text) => !/^(Min|\d+[a-z])$/.test(text))
    .filter((text, i) => i === 0 || !/^[A-Z][a-z]{2,}$|^(min|[A-Z]{3,})$/.test(text))
    .map((text) => unitIn(text, name))
  return stated.find(Boolean) ?? unitInName(name) ?? unitInLegend(name, remarks) ?? {}
}

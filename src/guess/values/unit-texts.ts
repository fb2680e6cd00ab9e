// What a text says that stands where units do.
import { show } from '../../core/text.ts'
import { wordsOf } from '../names.ts'
import { unitCalled } from './spellings.ts'

export interface UnitGuess {
  readonly unit?: string
  readonly doubt?: string
}

/** Letters that are a unit only after the name of a quantity that has it: `temp_c`, but not `phase_c`. */
const AFTER_QUANTITY: readonly (readonly [RegExp, Readonly<Record<string, string>>])[] = [
  [
    /temp|therm(?!al (power|energy))|dew|taupunkt|chill|feels|heat ?index|\bt(max|min|avg)?\b/,
    { c: 'DEG_C', f: 'DEG_F', k: 'K' },
  ],
  [
    /speed|spd|wind(?!ow|ing| (response|delay|time))|gust|veloci|\bws\b/,
    { ms: 'M-PER-SEC', kn: 'KN', kt: 'KN' },
  ],
  [
    /rain|precip|snow|depth|height|level|elev|alt|dist|length|vis|stage|pegel|niveau|nivel|tiefe/,
    { m: 'M', meter: 'M', meters: 'M', feet: 'FT', in: 'IN', mi: 'MI' },
  ],
  [/dist|dst|visib/, { nm: 'MI_N' }],
  [/noise|sound|schall|snr|\bspl\b/, { db: 'DeciB' }],
  [/press(?!ed)|baro|druck|presi/, { mb: 'MilliBAR', db: 'DeciBAR', pa: 'PA', in: 'IN_HG' }],
  [/baro/, { inch: 'IN_HG', inches: 'IN_HG' }],
  [/volt|batt|pwr|supply|spannung|tensi|^u l\d/, { v: 'V', mv: 'MilliV' }],
  [/accel|vibr|shock/, { g: 'G' }],
  [/weigh|mass/, { g: 'GM' }],
  [/current|strom|courant|corriente|^i l\d/, { a: 'A', ma: 'MilliA' }],
  [/vol(?!t)|water/, { l: 'L' }],
  [/power|leistung|puissance|potencia|vermogen|watt|load/, { w: 'W' }],
  [
    /duration|uptime|time|period|latency|delay|response|window|interval|elapsed/,
    { s: 'SEC', ms: 'MilliSEC', sec: 'SEC', seconds: 'SEC', us: 'MicroSEC' },
  ],
]
const AMBIGUOUS: Readonly<Record<string, string>> = {
  C: 'degrees Celsius, not coulombs',
  F: 'degrees Fahrenheit, not farads',
  g: 'grams, not an acceleration',
  t: 'tonnes, not tons',
  kgs: 'kilograms, not kilograms a second',
  mwh: 'megawatt hours, not milliwatt hours',
  gal: 'US gallons, not imperial ones',
  gph: 'US gallons an hour, not imperial ones',
  gpm: 'US gallons a minute, not imperial ones',
}
/** A length from some datum, or a share of something: `m above sea level`, `% sat`. */
const QUALIFIED = /^(?:([cm]?m|ft|feet|met(?:er|re)s?)[ +]+|(%) ?)(\p{L}[\p{L} .]*)$/u
export const unknownUnit = (text: string): UnitGuess => ({
  doubt: `${show(text)} is no unit that is known, so it has none in the model. If it is one under another name, add its sc:unit`,
})

export const isUnitText = (text: string) => /^[[(].*[\])]$/.test(text) || unitCalled(text) !== undefined

export function namesQuantity(label: string): boolean {
  const words = wordsOf(label)
  if (/\b(flags?|quality|qc|status|code|notes?|type|attributes)$/.test(words)) return false
  return /dir|hum|flow|energy|value/.test(words) || AFTER_QUANTITY.some(([quantity]) => quantity.test(words))
}

export function impliedUnit(text: string, label: string): string | undefined {
  // Only without its capital is it a decibar.
  if (text === 'dB') return undefined
  const [letters, words] = [text.toLowerCase(), wordsOf(label)]
  return AFTER_QUANTITY.find(
    ([quantity, units]) => Object.hasOwn(units, letters) && quantity.test(words),
  )?.[1][letters]
}

/** `label` is the name of its column. */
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
  const implied = impliedUnit(bare, label)
  const [, length, share, qualifier] = QUALIFIED.exec(bare) ?? []
  const isQualified = qualifier
    ?.split(' ')
    .every((word) => !unitCalled(word) && !/^(per|w\.?[cg]\.?)$/i.test(word))
  const unit = implied ?? unitCalled(bare) ?? (isQualified ? unitCalled(length ?? share) : undefined)
  if (!unit) return undefined
  const isDegrees =
    /^[CF]$/.test(bare) &&
    /\b(air|ambient|(in|out)(side|door)|room|soil|water|oil|inlet|outlet)\b/.test(wordsOf(label))
  const meaning = !implied && !isDegrees && Object.hasOwn(AMBIGUOUS, bare) ? AMBIGUOUS[bare] : undefined
  return { unit, doubt: meaning && `${show(bare)} is taken for ${meaning}` }
}

// The unit that a text spells, as exports spell them. A wrong unit is worse than none.
import { aliases, type Unit, unitNamed } from '../../units/catalogue.ts'
import { unitsSpelled } from '../../units/spellings.ts'
import { unitOfExpression } from './expressions.ts'

/** Usual in a plant, beside the catalogue's everyday spellings. Each entry is a unit's name, and then its spellings. */
export const USUAL = `
  M3 m3 м3, FT3 ft3, L L л, M м, MilliM мм, CentiM см, MicroM um micron microns, MilliA milliamps mAmps, MilliMOL-PER-L mM,
  MicroMOL-PER-L uM, NanoMOL-PER-L nM, KiloGM kgs, BEAT-PER-MIN bpm, DeciBAR decibars, DeciB_Z dBZ,
  KiloGM_F-PER-CentiM2 kg/cm2 kgf/cm2, MegaBTU_IT MMBtu, PERMILLE ‰,
  M3-PER-SEC cumecs, L-PER-SEC lps, KiloGM-PER-HR kg/h, DEG_C Celcius, NanoM nm, M-PER-SEC м/с, HR h ч, SEC с,
  V В, KiloV kV кВ, A А Amp, KiloA kA, MicroA uA, KiloOHM kOhm kΩ, MegaOHM MOhm MΩ, MilliOHM mOhm mΩ, MilliS mS,
  W Вт, KiloW кВт, MegaW МВт, GigaW GW, KiloW-HR кВт·ч кВтч кВт*ч, GigaW-HR GWh, HZ Гц, KiloHZ kHz, MegaHZ MHz,
  VA VA, MegaVA MVA, VAR var VAr, MegaVAR Mvar MVAr, VA-HR VAh, KiloVA-HR kVAh,
  VAR-HR varh VArh, KiloVAR-HR kvarh kVArh, MegaVAR-HR Mvarh MVArh,
  KiloJ kJ, MegaJ MJ, GigaJ GJ, BTU_IT Btu, THM_US therm therms, N N, KiloN kN,
  HectoPA гПа, KiloPA кПа, MegaPA МПа, CentiBAR cbar, TORR Torr, MilliTORR mTorr, ATM atm,
  MilliM_H2O mmH2O mmWC mmWS, CentiM_H2O cmH2O, M_H2O mH2O mWC mWS, IN_H2O inH2O inWC, FT_H2O ftH2O,
  FT-PER-MIN fpm, GAL_US-PER-HR gph, NTU NTU, PSU PSU, DeciB_A dB(A), PERCENT pcnt`

const SUBSTANCE = '(?:[NP]|[CNS]?O[234]|[CN]H[34]|PO4|H2S|CaCO3|Cl2?)(?:-[NP])?'

/** Other spellings, each with the usual one. */
const RESPELLINGS: readonly (readonly [RegExp, string])[] = [
  // A degree sign that went through the wrong encoding, or that a keyboard lacks.
  [/Â(?=[°²³µ])/g, ''],
  [/[º˚]|^[oø*?'\ufffd](?=[CF]$)|^(?:grad|degr?\.?|degrees?) ?(?=[CF]$)/gi, '°'],
  [/°С/, '°C'],
  [/^uS$/, 'µS'],
  // A quotient in a name that can hold no slash.
  [/^(m3|m³|l|kg(?!s))p?(h|hr|min|s|d)$|^([uµm]g|g(?!l))[p ]?(m3|l|kwh)$/i, '$1$3/$2$4'],
  [/^([uµm]S)[p ]?(cm)$|^(k?Wh?)[p ]?(m ?[2²])$/i, '$1$3/$2$4'],
  [/(?<=\/m) (?=2$)/i, ''],
  [/^m ?(?:NAP|AOD|AHD|asl|NN|NHN|TAW|üM)$/, 'm'],
  [/^(?:vol|gew|wt)\W{0,2}%$/i, '%'],
  [/^% ?r\.? ?[hf]\.?$|^r[hf] ?%$/i, '%RH'],
  [/(?<=[WA])[- ]?hrs?\b/i, 'h'],
  [/(?<=^[µumn])secs?$/i, 's'],
  [/^degr[eé]s$|^grad[eo][ns]$|^(?:°|deg|degrees) ?true$/i, '°'],
  // A symbol that is spelled out again.
  [/(?<=^\S+) \((?!\w+\))[\p{L} -]+\)$/u, ''],
  // What is measured, or at which temperature.
  [/(?<=\/.+),? (?:as \w+|(?:@|at) ?\d+ ?(?:°|deg)? ?C)$/, ''],
  [new RegExp(`(?<=^[uµmk]?g) ?${SUBSTANCE}(?=/)|(?<=g/[lL] |^pp[mb] |^% ?)${SUBSTANCE}$`), ''],
  [/^in(ches)?\.? ?(of )?Hg$/i, 'inHg'],
  [/^(psi|m?bar|kPa) ?(?:[ag]|abs|\([ag]\))$/i, '$1'],
  [/^(m?[VA]|volts|amps) ?(?:[AD]C|rms)$|^[AD]C ?(m?[VA])$/i, '$1$2'],
  [/^(?:1\/min|min-1)$/, '/min'],
]

/** Beside other factors, these mean one thing. Alone, most could be anything. */
const FACTORS = `SEC s sec, HR h hr, DAY d day, YR yr year, MIN min, FT feet, CentiM3 cc, NUM # counts particles,
  MOL einstein einsteins, MicroMOL ueinstein ueinsteins`

/** The same where the text has lost its letter case. */
const CASELESS =
  'W w, M m, SEC s, HR h, DAY d, L l, GM g, J j, K k, MOL mol, MilliMOL mmol, MicroMOL umol, MilliGM mg, MicroGM ug'

const PREFIXES = 'Pico p, Nano n, Micro u, Milli m, Kilo k K, Mega M, Giga G, Tera T'
const PREFIXED = `GM g, L L l, SEC s, W W, W-HR Wh, V V, A A, A-HR Ah, J J, PA Pa, BAR bar, HZ Hz, N N, N-M Nm, S S,
  OHM Ω Ohm ohm, MOL mol, CAL cal, BTU_IT Btu BTU, SV Sv, BQ Bq, GRAY Gy, T T, LUX lx`

const plain = (text: string) => text.normalize('NFKC').replace(/[\s^]/g, '').replace('μ', 'u')

const pairsIn = (list: string) =>
  list.split(',').flatMap((entry) => {
    const [name, ...spellings] = entry.trim().split(' ')
    return spellings.map((spelling) => [plain(spelling), name] as const)
  })

const [factors, caseless, prefixes, prefixed] = [FACTORS, CASELESS, PREFIXES, PREFIXED].map(
  (list) => new Map(pairsIn(list)),
)

/** A prefix and a symbol, such as `kcal`. The catalogue may lack it, and yet have a quotient of it. */
function prefixedName(text: string): string | undefined {
  const [prefix, base] = [prefixes.get(plain(text)[0]), prefixed.get(plain(text).slice(1))]
  // Mg is magnesium, and two capitals are rather initials.
  return prefix && base && !/^(\p{Lu}\p{L}|ps|pA|[mp]T)$/u.test(text) ? prefix + base : undefined
}

let everyday: ReturnType<typeof listEveryday> | undefined

function listEveryday() {
  const usual = pairsIn(USUAL)
  const all = [...aliases(), ...usual]
  const byLowerCase = new Map<string, string | undefined>()
  for (const [spelling, name] of all) {
    const key = plain(spelling).toLowerCase()
    // mW and MW cannot be told apart without their case.
    byLowerCase.set(key, byLowerCase.has(key) && byLowerCase.get(key) !== name ? undefined : name)
  }
  // But nobody who leaves out the case means millisiemens or kilonewtons.
  for (const [key, name] of Object.entries({ ms: 'MilliSEC', kn: 'KN' })) byLowerCase.set(key, name)
  return { exact: new Map(usual), names: new Set(all.map(([, name]) => name)), byLowerCase }
}

function everydaySpellings() {
  everyday ??= listEveryday()
  return everyday
}

export const isEveryday = (unit?: string) => everydaySpellings().names.has(unit ?? '')

/** East Asian text has wide brackets, and one character for a unit such as ℃ or ㎾. */
export const spelledOut = (text: string) =>
  text.replace(/[℃℉\u3380-\u33df\uff01-\uff5e]/g, (each) => each.normalize('NFKC')).replaceAll('∕', '/')

function respelled(given: string): string {
  const bare = spelledOut(given)
    .trim()
    .replace(/^[[(]([^()]*|.*\(.*\).*)[\])]$/, '$1')
    .trim()
  return RESPELLINGS.reduce((text, [spelling, usual]) => text.replace(spelling, usual), bare)
}

const factorCalled = (word: string) =>
  factors.get(word.length > 1 ? plain(word).toLowerCase() : word) ??
  unitListedAs(word) ??
  prefixedName(word) ??
  unitsSpelled(word).find(({ symbol }) => plain(symbol) === plain(word))?.name

export function unitCalled(given: string): string | undefined {
  const text = given.length > 60 ? '' : respelled(given)
  if (!text || /^(n\/a|a\/c)$/i.test(text) || text.includes(':') !== /^(wmo)?unit:/i.test(text))
    return undefined
  // Waterworks mean megalitres by it, and others millilitres.
  if (/^M[Ll]\b/.test(text)) return undefined
  const listed = unitListedAs(text)
  // Capitals with no sign between them are rather initials.
  if (isEveryday(listed) || (/^[A-Z\d .-]+$/.test(text) && !/ [A-Z]+-[123]\b/.test(text))) return listed
  const isCaseless = text === text.toLowerCase() || text === text.toUpperCase()
  const inAnyCase = (word: string) => caseless.get(plain(word.toLowerCase())) ?? factorCalled(word)
  return (
    unitOfExpression(text, factorCalled) ??
    listed ??
    unitNamed(prefixedName(text) ?? '')?.name ??
    (isCaseless && /[/ ]/.test(text) ? unitOfExpression(text, inAnyCase) : undefined)
  )
}

/** Nearly any two letters are some unit's code, so a rare unit counts only if it is spelled unmistakably. */
function unitListedAs(text: string): string | undefined {
  const { exact, names, byLowerCase } = everydaySpellings()
  const parts = text.split(/ ?\/ ?| per /)
  const isMeant = ({ name, symbol }: Unit) =>
    names.has(name)
      ? !/^[A-Z\d]{2,3}$/.test(text) || symbol === text
      : /[/°²³µμ·]|^\p{L}[\p{Ll} ]{4,}$/u.test(text)
  const singular = text.replace(/^(\p{L}{3,}?)s\b/u, '$1')
  const spelled = (
    /^[\W\d]*$/.test(text) && !/^[%°‰]/.test(text) ? [] : [text, singular].flatMap(unitsSpelled)
  )
    // By their letters alone, meters/second are meter seconds.
    .filter(({ name, symbol }) => parts.length === 1 || `${name} ${symbol}`.match(/PER|\//))
  const inAnyCase = text.length > 1 ? byLowerCase.get(plain(text).toLowerCase()) : undefined
  const isMilli = /^m[A-Z]/.test(text)
  return (
    exact.get(plain(text)) ??
    spelled.find((unit) => names.has(unit.name) && isMeant(unit))?.name ??
    (isMilli && inAnyCase?.startsWith('Mega') ? undefined : inAnyCase) ??
    spelled.find(isMeant)?.name
  )
}

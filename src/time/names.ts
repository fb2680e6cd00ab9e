import { HOUR } from './civil.ts'
import { parseOffset, zoneNamed } from './zone.ts'

/** No name means different months in two of these. */
const LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'sv', 'da', 'nb']

/** In hours. Only those with one meaning: CST, IST and BST each have several. */
const ABBREVIATIONS = new Map(
  Object.entries({
    ...{ WET: 0, WEST: 1, CET: 1, CEST: 2, MEZ: 1, MESZ: 2, EET: 2, EEST: 3, JST: 9, KST: 9 },
    ...{ AWST: 8, ACST: 9.5, ACDT: 10.5, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13 },
    ...{ EST: -5, EDT: -4, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7, AKST: -9, AKDT: -8, HST: -10 },
  }),
)

const plain = (name: string) => name.toLowerCase().replace('.', '')

let months: Map<string, number> | undefined

function listMonths(): Map<string, number> {
  const formats = LANGUAGES.flatMap((language) =>
    (['long', 'short'] as const).map(
      (month) => new Intl.DateTimeFormat(language, { month, timeZone: 'UTC' }),
    ),
  )
  const names = formats.flatMap((format) =>
    Array.from({ length: 12 }, (_, i) => [plain(format.format(Date.UTC(2001, i, 15))), i + 1] as const),
  )
  return new Map([...names, ['mrz', 3]])
}

/** From 1 to 12, or NaN. */
export function monthNamed(name: string): number {
  months ??= listMonths()
  return months.get(plain(name)) ?? Number.NaN
}

/** An offset or a zone's abbreviation in milliseconds, or NaN. */
export function offsetNamed(name: string): number {
  const hours = ABBREVIATIONS.get(name.toUpperCase())
  return hours === undefined ? parseOffset(name) : hours * HOUR
}

/** In hours, abbreviations that are rare or have other meanings too. They count in a zone that has this offset. */
const MEANINGS: Record<string, number> = {
  ...{ CST: -6, BST: 1, AST: -4, ADT: -3, NST: -3.5, NDT: -2.5, HDT: -9, SST: -11, CHST: 10 },
  ...{ BRT: -3, ART: -3, MSK: 3, IDT: 3, PKT: 5, HKT: 8, SGT: 8, WIB: 7, WITA: 8, WIT: 9 },
  ...{ WAT: 1, CAT: 2, SAST: 2, EAT: 3 },
}

/** The zones in which an abbreviation means something of their own. Its offset alone would not tell. */
const OWN_MEANINGS: Record<string, Record<string, number>> = {
  'Asia/Shanghai': { CST: 8 },
  'Asia/Macau': { CST: 8 },
  'Asia/Taipei': { CST: 8 },
  'America/Havana': { CST: -5, CDT: -4 },
  'Asia/Manila': { PST: 8, PHT: 8 },
  'Asia/Kolkata': { IST: 5.5 },
  'Asia/Jerusalem': { IST: 2 },
  'Europe/Dublin': { IST: 1 },
  'Asia/Dhaka': { BST: 6 },
  'Asia/Riyadh': { AST: 3 },
  'Asia/Kuala_Lumpur': { MST: 8, MYT: 8 },
}

const canonical = (timeZone: string) => new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone

/** North America's, and the offsets at which others write them for their own time: Australia, Pakistan, Malaysia. */
const BORROWED = new Map(
  Object.entries({ EST: [10, 11], EDT: [10, 11], CDT: [9.5, 10.5], PST: [5, 8], MST: [6.5, 8] }),
)

/**
 * As `offsetNamed`, but an abbreviation that the zone uses means that zone's offset. One that might be its own, though
 * it is not known to be, is NaN.
 */
export function offsetsNamedIn(timeZone: string): (name: string) => number {
  const zone = zoneNamed(timeZone)
  if (!zone) return offsetNamed
  const seasons = [2000, 2012, 2024].flatMap((year) =>
    [0, 6].map((month) => zone(Date.UTC(year, month)) / HOUR),
  )
  const isNamed = Number.isNaN(parseOffset(timeZone))
  const [, own = {}] =
    Object.entries(OWN_MEANINGS).find(([name]) => isNamed && canonical(name) === canonical(timeZone)) ?? []
  const used = new Map([
    ...Object.entries(MEANINGS).filter(([, hours]) => seasons.includes(hours)),
    ...Object.entries(own),
  ])
  return (name) => {
    const hours = used.get(name.toUpperCase())
    if (hours !== undefined) return hours * HOUR
    const mayBeOwn = BORROWED.get(name.toUpperCase())?.some((each) => seasons.includes(each))
    return mayBeOwn ? Number.NaN : offsetNamed(name)
  }
}

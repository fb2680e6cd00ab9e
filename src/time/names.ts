import { HOUR } from './civil.ts'
import { parseOffset } from './zone.ts'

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

// Zones by the names that exports give them, other than IANA's.
import { parseOffset, type Zone, zoneNamed } from '../../time/zone.ts'

/** A zone's abbreviations for winter and summer, or what Windows calls it before "Standard Time". */
const NAMES: Readonly<Record<string, readonly string[]>> = {
  'Europe/Berlin': ['CET/CEST', 'MEZ/MESZ', 'W. Europe', 'Central Europe', 'Central European', 'Romance'],
  'Europe/London': ['GMT/BST', 'GMT'],
  'Europe/Lisbon': ['WET/WEST'],
  'Europe/Helsinki': ['EET/EEST', 'FLE', 'GTB'],
  'Europe/Chisinau': ['E. Europe'],
  'Europe/Moscow': ['Russian'],
  'Europe/Istanbul': ['Turkey'],
  'America/Halifax': ['AST/ADT', 'Atlantic'],
  'America/New_York': ['EST/EDT', 'Eastern'],
  'America/Chicago': ['CST/CDT', 'Central'],
  'America/Denver': ['MST/MDT', 'Mountain'],
  'America/Phoenix': ['US Mountain'],
  'America/Regina': ['Canada Central'],
  'America/Los_Angeles': ['PST/PDT', 'Pacific'],
  'America/Anchorage': ['AKST/AKDT', 'Alaskan'],
  'America/Bogota': ['SA Pacific'],
  'America/Cayenne': ['SA Eastern'],
  'America/Sao_Paulo': ['E. South America'],
  'Africa/Johannesburg': ['South Africa'],
  'Asia/Dubai': ['Arabian'],
  'Asia/Kolkata': ['India'],
  'Asia/Shanghai': ['China'],
  'Asia/Singapore': ['Singapore'],
  'Asia/Seoul': ['Korea'],
  'Asia/Tokyo': ['Tokyo'],
  'Australia/Perth': ['W. Australia'],
  'Australia/Darwin': ['AUS Central'],
  'Australia/Adelaide': ['ACST/ACDT', 'Cen. Australia'],
  'Australia/Brisbane': ['E. Australia'],
  'Australia/Sydney': ['AEST/AEDT', 'AUS Eastern'],
  'Pacific/Auckland': ['NZST/NZDT', 'New Zealand'],
}

const zoneCalled = (name?: string) => Object.keys(NAMES).find((zone) => NAMES[zone].includes(name ?? ''))

/** As Windows shows a zone: `(UTC+01:00) Amsterdam, Berlin`. The offset is that of winter. */
function zoneOfCities(text: string): string | undefined {
  const [, offset, cities] = /\(((?:UTC|GMT)[^)]{0,7})\) ?(.+)/.exec(text) ?? []
  if (!cities) return undefined
  const region = zoneCalled(/^(\w+) Time \(US/.exec(cities)?.[1])
  const names = cities.split(/ *[,;"] */).map((city) => `/${city.trim().replaceAll(' ', '_')}`)
  const fits = (zone: Zone) =>
    Math.min(zone(Date.UTC(2025, 0)), zone(Date.UTC(2025, 6))) === parseOffset(offset)
  return (
    region ??
    Intl.supportedValuesOf('timeZone').find(
      (zone) => names.some((name) => zone.endsWith(name)) && fits(zoneNamed(zone) as Zone),
    )
  )
}

/** The zone that a pair such as CET/CEST means. */
export const zoneOfPair = (text: string) =>
  zoneCalled(/([A-Z]{3,4}) ?\/ ?([A-Z]{3,4})/.exec(text)?.slice(1).join('/'))

export const zoneOfWindows = (text: string) =>
  zoneCalled(/((?:[A-Z][A-Za-z.]{0,12} ){1,3})Standard Time/.exec(text)?.[1].trim()) ?? zoneOfCities(text)

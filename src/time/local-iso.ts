import { formatIso } from './iso.ts'
import { type Zone, zoneNamed } from './zone.ts'

const MINUTE = 60_000
const zones = new Map<string, Zone>()

/** As `2026-07-01T14:00:00.000+02:00`, or in UTC without a zone. */
export function formatLocalIso(time: number, timeZone?: string): string {
  if (timeZone === undefined) return formatIso(time)
  if (!zones.has(timeZone)) zones.set(timeZone, zoneNamed(timeZone) as Zone)
  // ISO 8601 has no place for the odd seconds of the offsets before standard time.
  const minutes = Math.trunc((zones.get(timeZone) as Zone)(time) / MINUTE)
  const offset = formatIso(Math.abs(minutes) * MINUTE).slice(11, 16)
  return `${formatIso(time + minutes * MINUTE).slice(0, -1)}${minutes < 0 ? '-' : '+'}${offset}`
}

// What is saved of each key's health, and the report that is made of it.
import type { DeadLetter } from '../../core/agent.ts'
import type { StateReader } from '../../store/store.ts'
import { healthSpace, pastHoursSpace } from '../state/spaces.ts'

export const HOUR = 3_600_000
export const HOURS_KEPT = 48

const KEY_COUNTERS = [
  'read',
  'skipped',
  'rejected',
  'filtered',
  'duplicate',
  'reduced',
  'late',
  'published',
] as const

export type KeyCounters = Record<(typeof KEY_COUNTERS)[number], number>

/** By the time of arrival. `missing` counts among the `values` that its records should have had. */
export type SavedHour = KeyCounters & { start: number; values: number; missing: number }

export interface SavedKey {
  /** Null stands for the records whose key is unknown. */
  readonly key: string | null
  lastSeen: number
  /** As JSON. */
  lastEvent?: string
  lastDrop?: Pick<DeadLetter, 'kind' | 'reason'> & { readonly time: number }
  hour: SavedHour
}

/** One device, as `status` shows it. */
export interface KeyHealth {
  /** Its text, or a JSON array for several. Empty if the sensor has no key, and null for records without theirs. */
  readonly key: string | null
  /** When its last record arrived, in epoch milliseconds. Null if it is expected and has never been seen. */
  readonly lastSeen: number | null
  readonly lastEvent: unknown
  readonly lastDrop: SavedKey['lastDrop'] | null
  /** Absent unless the sensor has `sc:expect`. */
  readonly expected?: boolean
  /** The sums of `hours`. */
  readonly counters: KeyCounters
  readonly missingShare: number | null
  /** Those of the last two days in which something happened, oldest first. */
  readonly hours: readonly (KeyCounters & { readonly start: number; readonly missingShare: number | null })[]
}

export const emptyHour = (start: number): SavedHour => ({ start, values: 0, missing: 0, ...totalsOf([]) })

export const entryNameOf = (key: string | null) => JSON.stringify(key)

/** An hour takes the place of the one two days before it. */
export const hourNameOf = (key: string | null, start: number) =>
  `${(start / HOUR) % HOURS_KEPT} ${entryNameOf(key)}`

const sumOf = (hours: readonly SavedHour[], name: keyof SavedHour) =>
  hours.reduce((sum, hour) => sum + hour[name], 0)

const totalsOf = (hours: readonly SavedHour[]) =>
  Object.fromEntries(KEY_COUNTERS.map((name) => [name, sumOf(hours, name)])) as KeyCounters

const missingShareOf = (hours: readonly SavedHour[]) =>
  sumOf(hours, 'values') > 0 ? sumOf(hours, 'missing') / sumOf(hours, 'values') : null

/** The keys that were never seen come first, and then those that have been silent longest. */
export function healthIn(
  store: StateReader,
  sensor: string,
  now: number,
  expected?: ReadonlySet<string>,
): KeyHealth[] {
  const past = new Map<string, SavedHour[]>()
  for (const [name, hour] of store.load(pastHoursSpace(sensor))) {
    const owner = name.slice(name.indexOf(' ') + 1)
    past.set(owner, [...(past.get(owner) ?? []), hour as SavedHour])
  }
  const seen = new Map(
    Array.from(store.load(healthSpace(sensor)), ([, saved]) => [(saved as SavedKey).key, saved as SavedKey]),
  )
  const all = [...new Set([...(expected ?? []), ...seen.keys()])].map((key): KeyHealth => {
    const saved = seen.get(key)
    const hours = [...(past.get(entryNameOf(key)) ?? []), ...(saved ? [saved.hour] : [])]
      .filter(({ start }) => start + HOUR > now - HOURS_KEPT * HOUR)
      .sort((a, b) => a.start - b.start)
    return {
      key,
      lastSeen: saved?.lastSeen ?? null,
      lastEvent: saved?.lastEvent ? parseKeepingDigits(saved.lastEvent) : null,
      lastDrop: saved?.lastDrop ?? null,
      expected: expected?.has(key as string),
      counters: totalsOf(hours),
      missingShare: missingShareOf(hours),
      hours: hours.map((hour) => ({
        start: hour.start,
        ...totalsOf([hour]),
        missingShare: missingShareOf([hour]),
      })),
    }
  })
  return all.sort(
    (a, b) => (a.lastSeen ?? -1) - (b.lastSeen ?? -1) || `${a.key}`.localeCompare(`${b.key}`, 'en'),
  )
}

/** An integer that a double would round comes as text. */
const parseKeepingDigits = (json: string): unknown =>
  JSON.parse(
    json.replace(/"(?:[^"\\]|\\.)*"|-?[\d.e+-]+/g, (token) =>
      /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
    ),
  )

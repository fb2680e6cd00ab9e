// Where tumbling and sliding windows start and end.

import type { Settings } from '../../core/settings.ts'
import type { Problems } from '../../plan/problems.ts'
import type { Spacing } from '../../time/assigners.ts'
import { type Calendar, clockOf, firstInstant } from '../../time/calendar-windows.ts'
import { DAY } from '../../time/civil.ts'
import { formatDuration, lengthOf, type Period } from '../../time/duration.ts'
import { readIso } from '../../time/iso.ts'
import { NO_ZONE, type Zone, zoneNamed } from '../../time/zone.ts'
import type { AlignedWindow, Window } from './model.ts'

type Aligned = Settings & Pick<AlignedWindow, 'size' | 'advance' | 'anchor' | 'timeZone'>

const WEEK = 7 * DAY
/** 1970 began on a Thursday. */
const FIRST_MONDAY = -3 * DAY

export const isAligned = (window?: Window): window is AlignedWindow =>
  window?.type === 'Tumbling' || window?.type === 'Sliding'

const monthsOf = (period: Period) => (typeof period === 'number' ? undefined : period.months)

export const formatPeriod = (period: Period) =>
  typeof period === 'number' ? formatDuration(period) : `P${period.months}M`

/** What the windows' clock shows at the anchor. One that states no offset is a local time. */
function anchorOn(calendar: Calendar, { anchor, stated }: Aligned, advance: number): number {
  if (!stated.terms.anchor) return advance % WEEK === 0 && !calendar.advanceMonths ? FIRST_MONDAY : 0
  const isLocal = readIso(stated.terms.anchor.text.split('"')[1] ?? '')?.offset === undefined
  const instant = isLocal ? firstInstant(zoneNamed(calendar.timeZone) as Zone, anchor) : anchor
  return instant + clockOf(calendar, advance)(instant)
}

export function spacingOf(window: Aligned, problems: Problems): Spacing {
  const { size, advance = size, timeZone, anchor } = window
  const fixed = { size: lengthOf(size), advance: lengthOf(advance), anchor }
  const calendar = {
    timeZone: timeZone ?? 'UTC',
    sizeMonths: monthsOf(size),
    advanceMonths: monthsOf(advance),
  }
  if (!timeZone && !calendar.sizeMonths && !calendar.advanceMonths) return fixed
  if (calendar.sizeMonths && !calendar.advanceMonths)
    problems.add(window, 'advance', 'windows of months advance by months. Or state sc:size in days')
  if (zoneNamed(calendar.timeZone))
    return { ...fixed, anchor: anchorOn(calendar, window, fixed.advance), calendar }
  problems.add(window, 'timeZone', NO_ZONE)
  return fixed
}

export function describeSpacing({ size, advance = size, timeZone }: AlignedWindow): string {
  const [long, every] = [size, advance].map(formatPeriod)
  return `${long} long${every === long ? '' : `, one every ${every}`}${timeZone ? `, by the clocks of ${timeZone}` : ''}`
}

// Windows whose bounds stand on a zone's clocks, so that a day has 23 to 25 hours and a month 28 to 31 days.

import type { Assigner, Spacing } from './assigners.ts'
import { addMonths, DAY, HOUR } from './civil.ts'
import { instantsAt, type Zone, zoneNamed } from './zone.ts'

export interface Calendar {
  readonly timeZone: string
  /** Where one is given, the spacing has only its mean length. */
  readonly sizeMonths?: number
  readonly advanceMonths?: number
}

/** Windows of an hour or less take only the odd minutes of a zone, since none of them may swallow a repeated hour. */
export function clockOf({ timeZone }: Calendar, advance: number): Zone {
  const zone = zoneNamed(timeZone) as Zone
  return advance > HOUR ? zone : (time) => ((zone(time) % HOUR) + HOUR) % HOUR
}

/** The first instant at which the clocks show `local` or later. */
export function firstInstant(zone: Zone, local: number): number {
  const [instant] = instantsAt(zone, local)
  if (instant !== undefined) return instant
  let [before, after] = [local - zone(local + DAY), local - zone(local - DAY)]
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2)
    if (middle + zone(middle) >= local) after = middle
    else before = middle
  }
  return after
}

/** The last id whose bound is at or before a time. Neighbouring events mostly have the same. */
function createSearch(boundOf: (id: number) => number, advance: number): (time: number) => number {
  let [id, from, to] = [0, boundOf(0), boundOf(1)]
  return (time) => {
    if (time >= from && time < to) return id
    id += Math.floor((time - from) / advance)
    while (boundOf(id) > time) id--
    while (boundOf(id + 1) <= time) id++
    ;[from, to] = [boundOf(id), boundOf(id + 1)]
    return id
  }
}

/** `anchor` is what the clocks show at the start of window 0. */
export function createCalendarAssigner({ size, advance, anchor }: Spacing, calendar: Calendar): Assigner {
  const { sizeMonths, advanceMonths } = calendar
  const zone = clockOf(calendar, advance)
  const shownAt = (id: number, months = 0) =>
    advanceMonths ? addMonths(anchor, id * advanceMonths + months) : anchor + id * advance
  const startOf = (id: number) => firstInstant(zone, shownAt(id))
  const endOf = (id: number) => firstInstant(zone, sizeMonths ? shownAt(id, sizeMonths) : shownAt(id) + size)
  const lastEnded = createSearch(endOf, advance)
  return { firstId: (time) => lastEnded(time) + 1, lastId: createSearch(startOf, advance), startOf, endOf }
}

import { type Calendar, createCalendarAssigner } from './calendar-windows.ts'

/** Says which time windows a moment is in. Ids rise with time, and each window is [start, end). */
export interface Assigner {
  /** The moment is in the windows from `firstId` to `lastId`: in none, if the first is the greater. */
  firstId(time: number): number
  lastId(time: number): number
  startOf(id: number): number
  endOf(id: number): number
}

export interface Spacing {
  readonly size: number
  readonly advance: number
  readonly anchor: number
  readonly calendar?: Calendar
}

export function createAssigner(spacing: Spacing): Assigner {
  const { size, advance, anchor, calendar } = spacing
  if (calendar) return createCalendarAssigner(spacing, calendar)
  return {
    firstId: (time) => Math.floor((time - anchor - size) / advance) + 1,
    lastId: (time) => Math.floor((time - anchor) / advance),
    startOf: (id) => anchor + id * advance,
    endOf: (id) => anchor + id * advance + size,
  }
}

import { DAY, timeOfDay } from './civil.ts'

/** How far a zone's clocks are ahead of UTC at an instant, in milliseconds. */
export type Zone = (time: number) => number

const OFFSET = /^(?:UTC|GMT)? ?([+\-−])(\d\d?)(?::?(\d\d))?$/i
const MOST_CACHED_DAYS = 50_000

/** `Z`, `UTC`, `+02:00` or `GMT-7` in milliseconds, or NaN. */
export function parseOffset(text: string): number {
  if (/^(Z|UTC|GMT)$/i.test(text)) return 0
  const [, sign, hours, minutes = 0] = OFFSET.exec(text) ?? []
  const size = +hours < 24 ? timeOfDay(+hours, +minutes, 0, 0) : Number.NaN
  return sign === '+' ? size : 0 - size
}

function askIntl(timeZone: string): Zone {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' })
  return (time) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+\-−])(\d+):(\d+)(?::(\d+))?/.exec(format.format(time)) ?? []
    const size = timeOfDay(+hours, +minutes, +seconds, 0)
    return sign === '+' ? size : 0 - size
  }
}

/** Intl takes microseconds to answer, so it is asked about each day once. */
function cachedByDay(zone: Zone): Zone {
  const days = new Map<number, { before: number; after: number; change: number }>()
  function study(day: number) {
    let [low, high] = [day * DAY, (day + 1) * DAY]
    const [before, after] = [zone(low), zone(high)]
    while (before !== after && high - low > 1) {
      const middle = Math.floor((low + high) / 2)
      if (zone(middle) === before) low = middle
      else high = middle
    }
    if (days.size >= MOST_CACHED_DAYS) days.clear()
    const known = { before, after, change: high }
    days.set(day, known)
    return known
  }
  return (time) => {
    const day = Math.floor(time / DAY)
    const { before, after, change } = days.get(day) ?? study(day)
    return time < change ? before : after
  }
}

export const NO_ZONE =
  'this is no time zone. Use a name such as "Europe/Berlin", or an offset such as "+02:00"'

/** An IANA zone or a fixed offset. Abbreviations are refused: to Intl, BST is Bangladesh. */
export function zoneNamed(name: string): Zone | undefined {
  const offset = parseOffset(name)
  if (!Number.isNaN(offset)) return () => offset
  if (/^[a-z]{3}$/i.test(name) && !/^(CET|EET|WET)$/i.test(name)) return undefined
  try {
    return cachedByDay(askIntl(name))
  } catch {
    return undefined
  }
}

/** When a zone's clocks show `local`: never in the hour they skip, and twice, earlier first, in the one they repeat. */
export function instantsAt(zone: Zone, local: number): number[] {
  const [before, after] = [zone(local - DAY), zone(local + DAY)]
  if (before === after) return [local - before]
  return [local - before, local - after].filter((time) => time + zone(time) === local)
}

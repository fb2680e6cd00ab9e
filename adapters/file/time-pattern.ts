// Writes a time by a pattern such as `yyyy-MM-dd`, for a path.
import { type Zone, zoneNamed } from '../../src/plugin.ts'

const TOKEN = /'[^']*'|([A-Za-z])\1*/g

/** Where each stands in an ISO 8601 time. */
const SYMBOLS = new Map<string, readonly [from: number, to: number]>([
  ['yyyy', [0, 4]],
  ['yy', [2, 4]],
  ['MM', [5, 7]],
  ['dd', [8, 10]],
  ['HH', [11, 13]],
  ['mm', [14, 16]],
  ['ss', [17, 19]],
])

const fill = (pattern: string, digits: (from: number, to: number) => string) =>
  pattern.replace(TOKEN, (token) => {
    const place = SYMBOLS.get(token)
    return place ? digits(...place) : token.slice(1, -1)
  })

export function whyNoTimePattern(pattern: string): string | undefined {
  const symbols = pattern.match(TOKEN)?.filter((token) => token[0] !== "'") ?? []
  if (symbols.length === 0 || symbols.some((symbol) => !SYMBOLS.has(symbol)))
    return `a time is written with ${[...SYMBOLS.keys()].join(', ')}. Put other letters in single quotes`
  if (symbols.includes('mm') && symbols.includes('dd') && !symbols.includes('HH'))
    return 'mm is the minute. Write MM for the month'
  return /(^|[/\\])\.|[/\\]{2}|^[/\\]|[/\\]$|\p{Cc}/u.test(fill(pattern, () => '0'))
    ? 'it would make a name that is empty or starts with a dot'
    : undefined
}

/** What the pattern writes, with this character for each digit. */
export const outlineOf = (pattern: string, digit: string) =>
  fill(pattern, (from, to) => digit.repeat(to - from))

export function timeWriter(pattern: string, timeZone = 'UTC'): (time: number) => string {
  const offsetAt = zoneNamed(timeZone) as Zone
  const step = pattern.includes('ss') ? 1000 : 60_000
  let [last, text] = [Number.NaN, '']
  return (time) => {
    const local = Math.floor((time + offsetAt(time)) / step) * step
    if (local !== last) {
      const iso = new Date(local).toISOString()
      text = fill(pattern, (from, to) => iso.slice(from, to))
      last = local
    }
    return text
  }
}

import type { Counters, Position } from '../api.ts'

export const figure = (value: number) =>
  value.toLocaleString('en-US', { maximumFractionDigits: Math.abs(value) < 10 ? 2 : 0 })

export const capitalised = (text: string) =>
  text.replace(/^[a-z](?![\w-]*[:_./])/, (letter) => letter.toUpperCase())

const ACRONYMS = /\b(url|qos|mqtt|http|csv|json|xml|xlsx|ca|sasl|api|id|opc|ua|sql)\b/gi

/** `sc:maxSilence` as "Max silence". */
export function labelOf(name: string): string {
  const bare = name.replace(/^(a |.*[:#/])|>$/g, '')
  if (/^(OAuth2|SenML|[A-D]{4})$/.test(bare)) return bare
  const words = bare.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase()
  return capitalised(words).replace(ACRONYMS, (word) => word.toUpperCase())
}

export const placeOf = ({ line, ...rest }: Position) =>
  [String(Object.values(rest)[0] ?? '').replace(/^\/.*\//, ''), line && `line ${line}`]
    .filter(Boolean)
    .join(', ')

export const droppedOf = ({ rejected, filtered, late }: Counters) => rejected + filtered + late

export function durationOf(milliseconds: number): string {
  const units = [
    ['days', 86_400_000],
    ['h', 3_600_000],
    ['min', 60_000],
    ['s', 1000],
  ] as const
  const [name, size] = units.find(([, each]) => Math.abs(milliseconds) >= 2 * each) ?? ['ms', 1]
  return `${figure(milliseconds / size)} ${name}`
}

export const timeOf = (time: number) => `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`

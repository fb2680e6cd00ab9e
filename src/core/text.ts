import { distance } from 'fastest-levenshtein'

const SHOWN_LENGTH = 80

/** A value as it stands in a message: quoted if it is text, and never long. */
export function show(value: unknown): string {
  const isPlain = typeof value !== 'string' && typeof value !== 'object'
  const text = isPlain ? String(value) : JSON.stringify(value, (_, v) => (typeof v === 'bigint' ? `${v}` : v))
  return text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text
}

/** For a message, such as `a, b and c`. */
export function listOf(words: readonly string[], conjunction: 'and' | 'or' = 'and', most = 12): string {
  if (words.length > most) return `${words.slice(0, most).join(', ')} and ${words.length - most} more`
  return words.length < 2 ? words.join('') : `${words.slice(0, -1).join(', ')} ${conjunction} ${words.at(-1)}`
}

/** With commas between thousands. `toLocaleString` would load its locale data, which slows a short run. */
export const figure = (count: number) => `${count}`.replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ',')

/** Such as `1 record` or `3 records`. */
export const plural = (count: number, noun: string) => `${figure(count)} ${noun}${count === 1 ? '' : 's'}`

/** The candidate that `word` is most likely a slip for, if any is close enough. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined
  let bestScore = Math.max(2, word.length / 2) + 0.5
  for (const candidate of candidates) {
    const score =
      distance(word.toLowerCase(), candidate.toLowerCase()) + Math.abs(word.length - candidate.length) / 100
    if (score < bestScore) [best, bestScore] = [candidate, score]
  }
  return best
}

/** Escapes control characters, so that data cannot steer a terminal. */
export const printable = (text: string) =>
  text.replace(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  })

export const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** The names in `{name}` and `{name+}` placeholders. */
export const placeholdersIn = (template: string) =>
  [...template.matchAll(/\{([^{}+,]+)\+?\}/g)].map((match) => match[1])

export function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3))
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`
}

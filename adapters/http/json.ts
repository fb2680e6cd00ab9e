// Cursors and tokens in JSON. Records are the format's business.
import type { Path } from './settings.ts'

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g
/** Starts a string that stands for a number, since `JSON.parse` would round a long one. */
const DIGITS = '\uf8ff'

/** A string, or a number with all its digits. It stays plain data. */
export type Token = string

export const tokenOf = (value: string | number | bigint | boolean): Token =>
  typeof value === 'string' ? value : DIGITS + value

export const textOf = (token: Token) => (token[0] === DIGITS ? token.slice(1) : token)

/** Numbers come back as tokens. Gives `undefined` for what is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(
      text.trim().replace(STRING_OR_NUMBER, (it) => (it[0] === '"' ? it : `"${DIGITS}${it}"`)),
    )
  } catch {
    return undefined
  }
}

/** All values at the path. A name is looked up in every item of a list. */
function valuesAt(value: unknown, path: Path): unknown[] {
  if (path.length === 0) return [value]
  const [step, ...rest] = path
  if (Array.isArray(value) && typeof step === 'string') return value.flatMap((item) => valuesAt(item, path))
  const has = typeof value === 'object' && value !== null && Object.hasOwn(value, step)
  return has ? valuesAt((value as Record<string, unknown>)[step], rest) : []
}

export const tokensAt = (value: unknown, path: Path) =>
  valuesAt(value, path).filter((it): it is Token => typeof it === 'string' && it !== '')

function withValue(parent: unknown, [step, ...rest]: Path, token: Token): unknown {
  if (step === undefined) return token
  const child = withValue(valuesAt(parent, [step])[0], rest, token)
  return Array.isArray(parent)
    ? Object.assign([...parent], { [step]: child })
    : { ...(parent as object), [step]: child }
}

export const setInJson = (text: string, path: Path, token: Token) =>
  JSON.stringify(withValue(parseJson(text), path, token)).replace(
    new RegExp(`"${DIGITS}([\\w.+-]+)"`, 'g'),
    '$1',
  )

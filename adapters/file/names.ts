// The names of the files that a sink makes up itself.
import { hash } from 'node:crypto'
import { basename, dirname, join, parse } from 'node:path'

/** In bytes. Several such values fit into the 255 that most file systems allow for a name. */
const LONGEST_VALUE = 80
const DIGEST_LENGTH = 24

const percent = (character: string) =>
  /\P{Cs}/u.test(character)
    ? Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&')
    : `%u${character.charCodeAt(0).toString(16)}`

/** A value as part of a name. No two get the same, and none is hidden or leaves its folder. */
export function escapeValue(value: string | null, separator?: string): string {
  if (!value) return value === null ? '%null' : '%empty'
  const hide = (text: string) => (separator ? text.replaceAll(separator, percent(separator)) : text)
  const escaped = hide(value.replace(/[^\p{L}\p{N}\p{M}_. +@-]|^[. ]|[. ]$/gu, percent))
  if (Buffer.byteLength(escaped) <= LONGEST_VALUE) return escaped
  const start = Buffer.from(escaped).toString('utf8', 0, LONGEST_VALUE - DIGEST_LENGTH - 2)
  return `${start.replace(/\ufffd$|%\w?$/, '')}%h${hash('sha256', escaped).slice(0, DIGEST_LENGTH)}`
}

/** Hidden, and with another ending, so that no reader takes it for data. */
export const hiddenBeside = (path: string, ending: string) =>
  join(dirname(path), `.${basename(path)}.${ending}`)

/** Stands before the ending of a finished file whose own name is taken. No value has a tilde. */
export const ROLL_MARK = /~\d{8}T\d{9}Z(?=(\.[^./\\]*)?$)/

export function rolledName(path: string, time: number): string {
  const { dir, name, ext } = parse(path)
  return join(dir, `${name}~${new Date(time).toISOString().replace(/[-:.]/g, '')}${ext}`)
}

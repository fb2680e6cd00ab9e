// Fills each `{column}` in a protocol's strings with a row's value, so that the value stays in its place.

import { Unusable } from './errors.ts'
import type { Settings, TemplateRule } from './settings.ts'
import { show } from './text.ts'

/** One `{name}` in a term of some settings. */
export interface Placeholder {
  readonly name: string
  readonly term: string
  /** The term's text, and the part of it that comes before. */
  readonly text: string
  readonly before: string
  readonly rule: TemplateRule
}

/** A value as it may stand at a placeholder, or why it may not. With `undefined`, the general rules apply. */
export type Escape = (value: string, place: Placeholder) => string | Unusable | undefined

const PLACEHOLDER = /\{([^{}]+)\}/g

const isSettings = (value: unknown): value is Settings =>
  typeof value === 'object' && value !== null && 'stated' in value

/** The settings, and all that they hold, with each placeholder that `textFor` gives a text for replaced. */
export function mapPlaceholders<S extends Settings>(
  settings: S,
  textFor: (place: Placeholder) => string | undefined,
): S {
  function fill(value: unknown, term: string): unknown {
    if (Array.isArray(value)) return value.map((each) => fill(each, term))
    if (isSettings(value)) return mapPlaceholders(value, textFor)
    const rule = settings.stated.terms[term]?.template
    if (typeof value !== 'string' || !rule) return value
    const filled = value.replace(
      PLACEHOLDER,
      (all, name: string, at: number) =>
        textFor({ name, term, text: value, before: value.slice(0, at), rule }) ?? all,
    )
    return rule.kind === 'IntegerValue' ? Number(filled) : filled
  }
  const terms = Object.entries(settings).map(([term, value]) => [term, fill(value, term)])
  return { ...settings, ...Object.fromEntries(terms) }
}

export function placeholdersOf(settings: Settings): Placeholder[] {
  const found: Placeholder[] = []
  mapPlaceholders(settings, (place) => void found.push(place))
  return found
}

/** Whether it stands for a URL's host or port, or for its login. */
export function partOfUrl({ text, before }: Placeholder): 'host' | 'login' | undefined {
  if (!/^[^/]*\/\/[^/?#]*$/.test(before)) return undefined
  return /^[^/?#]*@/.test(text.slice(before.length)) ? 'login' : 'host'
}

const isDots = (value: string) => value === '.' || value === '..'

/** The rules for any protocol. */
export function escapeByKind(value: string, place: Placeholder): string | Unusable {
  const { kind, minInclusive = -Infinity, maxInclusive = Infinity } = place.rule
  const refuse = (what: string) => new Unusable(`cannot stand ${what}`)
  if (/\p{Cc}/u.test(value)) return refuse(`in sc:${place.term}, since it has a control character`)
  if (kind === 'IntegerValue') {
    const fits = /^-?\d{1,15}$/.test(value) && Number(value) >= minInclusive && Number(value) <= maxInclusive
    return fits ? value : refuse(`for sc:${place.term}, which takes a whole number in its range`)
  }
  if (kind === 'FileValue')
    return /[/\\]/.test(value) || isDots(value) ? refuse('in the name of a file or folder') : value
  if (kind !== 'UrlValue') return value
  if (partOfUrl(place) === 'host')
    return /^[\p{L}\p{N}_.:[\]-]+$/u.test(value) ? value : refuse('for a host or port')
  return isDots(value) ? refuse('in a URL') : encodeURIComponent(value)
}

/** The settings for one row, or why it cannot be used. `secret` are the columns whose values may not be shown. */
export function fillFromRow<S extends Settings>(
  settings: S,
  row: ReadonlyMap<string, string | null>,
  { escapeValue, secret }: { escapeValue?: Escape; secret: readonly string[] },
): S | Unusable {
  let refusal: Unusable | undefined
  const filled = mapPlaceholders(settings, (place) => {
    const value = row.get(place.name)
    if (value === undefined) return undefined
    const text =
      value === null ? new Unusable('') : (escapeValue?.(value, place) ?? escapeByKind(value, place))
    if (typeof text === 'string') return text
    const shown = secret.includes(place.name) ? '' : ` ${show(value)}`
    refusal ??= new Unusable(
      value === null ? `its ${place.name} is missing` : `its ${place.name}${shown} ${text.why}`,
    )
    return undefined
  })
  return refusal ?? breachOfPattern(filled) ?? filled
}

function breachOfPattern(settings: Settings): Unusable | undefined {
  for (const [term, values] of Object.entries(settings)) {
    const { pattern = '', kind } = settings.stated.terms[term]?.template ?? {}
    for (const value of [values].flat()) {
      const inner = isSettings(value) && breachOfPattern(value)
      if (inner) return inner
      if (typeof value === 'string' && kind !== 'FileValue' && !new RegExp(pattern).test(value))
        return new Unusable(`sc:${term} does not take its values`)
    }
  }
  return undefined
}

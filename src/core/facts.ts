import type { Cause, Settings } from './settings.ts'

/**
 * One thing that the meaning of a value, of saved state or of a position depends on.
 * Its text is saved as a digest, so changing how one is worded needs a migration.
 */
export interface Fact {
  readonly text: string
  /** The statement to point at when it changes. */
  readonly cause?: Cause
}

/** The same text for equal values, whatever the order of their fields. */
function textOf(value: unknown): string {
  if (typeof value !== 'object' || value === null)
    return typeof value === 'string' ? JSON.stringify(value) : String(value)
  if (Array.isArray(value)) return `[${value.map(textOf)}]`
  const fields = Object.entries(value).filter(([name, field]) => field !== undefined && name !== 'stated')
  return `{${fields.map(([name, field]) => `${name}:${textOf(field)}`).sort()}}`
}

/** None if there is no value, so that a new term changes nothing for those who do not use it. */
export const fact = (name: string, value: unknown, cause?: Cause): Fact[] =>
  value === undefined ? [] : [{ text: `${name} ${textOf(value)}`, cause }]

/** The values of some terms of a node. */
export const termFacts = (node: Settings, ...terms: string[]): Fact[] =>
  terms.flatMap((term) => fact(term, node[term as keyof Settings], node.stated.terms[term]))

import type { Place } from './errors.ts'

/** A statement of the model, kept so that findings and `explain` can point at it. */
export interface Cause extends Place {
  /** As the user wrote it, with variables unexpanded and secrets masked. */
  readonly text: string
  readonly isSecret?: boolean
  /** In a protocol or sink: what the term takes, for a `{name}` in it that is filled in later. */
  readonly template?: TemplateRule
  /** Where the characters of its literal stand, if its syntax says. */
  readonly textRuns?: readonly TextRun[]
}

export interface TemplateRule {
  /** The name of its shape in `ontologies/values.ttl`, such as `UrlValue`. */
  readonly kind?: string
  readonly pattern?: string
  readonly minInclusive?: number
  readonly maxInclusive?: number
}

/** From the character `at` up to the next escape or line break, each is one column of the file. */
export interface TextRun {
  readonly at: number
  readonly line: number
  readonly column: number
}

export interface Provenance {
  /** The node's IRI, or its blank node's label. */
  readonly id: string
  readonly place: Place
  /** The terms that were stated rather than taken from a default. */
  readonly terms: Readonly<Record<string, Cause | undefined>>
}

/** For settings that come from an option or the store, and so from no place in a model. */
export const UNSTATED: Provenance = { id: '', place: { file: '', line: 0, column: 0 }, terms: {} }

/**
 * A checked node of the model as a plain object, with one field for each `sc:` term of its class.
 * Durations are milliseconds, paths absolute, named choices their local names, and defaults are applied.
 */
export interface Settings {
  /** The local name of its class, such as `Csv` or `MqttSource`. */
  readonly type: string
  readonly stated: Provenance
}

/** What is wrong with one term of some settings. */
export interface Objection {
  readonly term: string
  readonly message: string
  /** The model runs all the same. */
  readonly isWarning?: boolean
}

export const placeOf = ({ stated }: Settings, term?: string): Place =>
  stated.terms[term ?? ''] ?? stated.place

export const causesOf = ({ stated }: Settings, ...terms: string[]): Cause[] =>
  terms.flatMap((term) => stated.terms[term] ?? [])

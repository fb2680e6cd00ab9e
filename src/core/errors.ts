/** A place in a model file. Lines and columns count from 1. */
export interface Place {
  readonly file: string
  readonly line: number
  readonly column: number
}

/** One problem of a model, at its place. */
export interface Finding extends Place {
  readonly message: string
}

/** The model is wrong. Nothing has been connected. Exit status 2. */
export class ModelError extends Error {
  readonly findings: readonly Finding[]

  constructor(findings: readonly Finding[]) {
    const byLine = new Map(findings.toSorted(byPlace).map((finding) => [formatFinding(finding), finding]))
    super([...byLine.keys()].join('\n'))
    this.findings = [...byLine.values()]
  }
}

/** The options are wrong, or do not fit the model. Exit status 2. */
export class UsageError extends Error {}

/**
 * Trying again cannot help: a missing file, wrong credentials, a limit. It stops its pipeline, with
 * exit status 1. Any other error from a source or sink is retried.
 */
export class FatalError extends Error {}

/** The other end has asked to be left alone for a while, as with HTTP's Retry-After. */
export class BusyError extends Error {
  readonly milliseconds: number

  constructor(message: string, milliseconds: number) {
    super(message)
    this.milliseconds = milliseconds
  }
}

/** One value cannot be used. The message continues a sentence that starts with the value. */
export class Unusable {
  readonly why: string

  constructor(why: string) {
    this.why = why
  }
}

export const formatPlace = ({ file, line, column }: Place) => `${file}:${line}:${column}`

/** One about an option, such as --sink, is in no file. */
export const formatFinding = (finding: Finding) =>
  finding.file ? `${formatPlace(finding)}: ${finding.message}` : finding.message

const byPlace = (a: Place, b: Place) =>
  Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line || a.column - b.column

/** The words of anything that was thrown. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0])
  return error instanceof Error ? error.message || error.name : String(error)
}

/** Throws if a plugin has answered with a promise. Left alone, its rejection would end the process. */
export function notAPromise<Result>(result: Result, method: string): Result {
  if (!(result instanceof Promise)) return result
  result.catch(() => {})
  throw new Error(`${method} must not return a promise`)
}

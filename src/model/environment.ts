import fs from 'node:fs'
import { UsageError } from '../core/errors.ts'

export type Environment = Readonly<Record<string, string | undefined>>

const VARIABLE = /\$\{(\w+)(?::-((?:[^{}]|\{[^{}]*\})*))?\}/g

/** A variable that is not set is read from the file that `NAME_FILE` names, as containers hand out secrets. */
function variableIn(name: string, environment: Environment): string | undefined {
  const [value, file] = [name, `${name}_FILE`].map((each) =>
    Object.hasOwn(environment, each) ? environment[each] : undefined,
  )
  if (value !== undefined || !file) return value
  try {
    return fs.readFileSync(file, 'utf8').replace(/^\ufeff|\r?\n$/g, '')
  } catch (error) {
    throw new UsageError(`cannot read the file that ${name}_FILE names: ${(error as { code: string }).code}`)
  }
}

/** Fills in `${NAME}` and `${NAME:-default}`, and lists the variables that have no value. */
export function expandVariables(text: string, environment: Environment) {
  const unset: string[] = []
  const expanded = text.replace(VARIABLE, (_, name: string, fallback?: string) => {
    const value = variableIn(name, environment)
    if (value === undefined && fallback === undefined) unset.push(name)
    return value || (fallback ?? '')
  })
  return { expanded, unset }
}

export const isOnlyVariable = (text: string) => /^\$\{\w+\}$/.test(text)

export const variablesIn = (text: string) => [...text.matchAll(VARIABLE)].map(([, name]) => name)

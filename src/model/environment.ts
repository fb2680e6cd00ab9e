export type Environment = Readonly<Record<string, string | undefined>>

const VARIABLE = /\$\{(\w+)(?::-((?:[^{}]|\{[^{}]*\})*))?\}/g

/** Fills in `${NAME}` and `${NAME:-default}`, and lists the variables that have no value. */
export function expandVariables(text: string, environment: Environment) {
  const unset: string[] = []
  const expanded = text.replace(VARIABLE, (_, name: string, fallback?: string) => {
    const value = Object.hasOwn(environment, name) ? environment[name] : undefined
    if (value === undefined && fallback === undefined) unset.push(name)
    return value || (fallback ?? '')
  })
  return { expanded, unset }
}

export const isOnlyVariable = (text: string) => /^\$\{\w+\}$/.test(text)

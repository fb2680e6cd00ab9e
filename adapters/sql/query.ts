// Builds statements around the user's query. No value ever goes into their text.
import { type Escape, Unusable } from '../../src/plugin.ts'
import type { Column, Dialect, Statement } from './database.ts'

/** A comment, a quoted name or a text, each of which may hold the others' marks, or else a `{column}`. */
const TOKEN = /--.*|\/\*[\s\S]*?\*\/|"[^"]*"|`[^`]*`|'(?:[^']|'')*'|\{[^{}]+\}/g

/** The column that a token stands for, with quotes around it or without. */
const columnOf = (token: string) => /^('?)\{([^{}]+)\}\1$/.exec(token)?.[2]

/** Leaves a fleet's `{column}` in a query, to be bound as a parameter. */
export const escapeInQuery: Escape = (_, { term, name, text, before }) => {
  if (term !== 'query') return undefined
  const [token = ''] = [...text.matchAll(TOKEN)].findLast(({ index }) => index <= before.length) ?? []
  if (columnOf(token) === name || /^(--|\/\*)/.test(token)) return `{${name}}`
  return new Unusable(
    token.startsWith("'")
      ? 'cannot stand inside a longer text in a query. Use concat()'
      : 'cannot stand for a name in a query. For a text, use single quotes',
  )
}

export class Query {
  private readonly inner: Statement
  private readonly dialect: Dialect

  constructor(text: string, row: ReadonlyMap<string, string | null> | undefined, dialect: Dialect) {
    const values: (string | null)[] = []
    const bound = text.replace(/;\s*$/, '').replace(TOKEN, (token) => {
      const value = row?.get(columnOf(token) ?? '')
      return value === undefined ? token : dialect.parameter(values.push(value))
    })
    this.inner = { text: bound, values }
    this.dialect = dialect
  }

  /** As the user wrote it, since an ORDER BY inside another SELECT need not hold. */
  get whole(): Statement {
    return this.inner
  }

  get empty(): Statement {
    return { ...this.inner, text: `${this.outer} LIMIT 0` }
  }

  /** Its rows in the order of a column, of which each test must hold. */
  where(column: Column, tests: readonly (readonly [test: string, value?: string])[], end = ''): Statement {
    const { quote, parameter } = this.dialect
    const name = `q.${quote(column.name)}`
    const values = [...this.inner.values]
    const conditions = tests.map(([test, value]) =>
      value === undefined
        ? `${name} ${test}`
        : `${name} ${test} ${parameter(values.push(value), column.kind)}`,
    )
    return { text: `${this.outer} WHERE ${conditions.join(' AND ')} ORDER BY ${name} ${end}`, values }
  }

  /** The line break ends a comment. */
  private get outer(): string {
    return `SELECT * FROM (${this.inner.text}\n) AS q`
  }
}

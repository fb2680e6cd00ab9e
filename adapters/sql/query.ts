// Builds statements around the user's query. No value ever goes into their text.
import { type Escape, Unusable } from '../../src/plugin.ts'
import type { Column, Dialect, Statement } from './database.ts'

const isInQuotes = (before: string) => before.split("'").length % 2 === 0

/** Leaves a fleet's `{column}` in a query, to be bound as a parameter. */
export const escapeInQuery: Escape = (_, { term, name, text, before }) => {
  if (term !== 'query') return undefined
  const isWhole = before.endsWith("'") && text.startsWith(`{${name}}'`, before.length)
  return isInQuotes(before) && !isWhole
    ? new Unusable('cannot stand inside a longer text in a query. Use concat()')
    : `{${name}}`
}

export class Query {
  private readonly inner: Statement
  private readonly dialect: Dialect

  constructor(text: string, row: ReadonlyMap<string, string | null> | undefined, dialect: Dialect) {
    const values: (string | null)[] = []
    const bound = text
      .replace(/;\s*$/, '')
      .replace(/'\{([^{}]+)\}'|\{([^{}]+)\}/g, (all, quoted?: string, bare = quoted) =>
        row?.has(bare) ? dialect.parameter(values.push(row.get(bare) ?? null)) : all,
      )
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

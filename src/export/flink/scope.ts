// SQL has no variables, and Flink copies an expression into each place that uses it, so that a chain of
// conversions would grow exponentially. A scope gives expressions names.
import { allOf } from './sql.ts'

export type Kind = 'text' | 'double' | 'whole' | 'boolean' | 'time'

/** A time is epoch milliseconds. */
export const SQL_TYPES: Readonly<Record<Kind, string>> = {
  text: 'STRING',
  double: 'DOUBLE',
  whole: 'DECIMAL(38, 0)',
  boolean: 'BOOLEAN',
  time: 'BIGINT',
}

/** One column of the plan. */
export interface Value {
  readonly sql: string
  readonly kind: Kind
  /** The double that it was converted from, and the conversion, which keeps or reverses the order. */
  readonly origin?: { readonly sql: string; convert(value: number): number }
  /** A double that has been rounded to whole numbers. */
  readonly isRounded?: boolean
  /** Called if the value is published as it is, for one that is good only for testing and casting. */
  readonly refusePublishing?: () => void
  /** Called if a raw value of no stated type becomes an `xsd:string`. */
  readonly takeAsText?: () => void
  /** How far the same value may be off in `run`, for one whose last digits depend on how it is worked out. */
  readonly doubt?: string
}

export abstract class Scope {
  /** Each with the name of the value that it is about. */
  protected readonly conditions = new Map<string, string | undefined>()

  /** Gives something short that stands for the expression. `hint` makes that readable. */
  abstract bind(hint: string, sql: string): string

  /** Drops the rows for which the condition is not true. */
  keep(condition: string, about?: string): void {
    this.conditions.set(condition, about)
  }

  get condition(): string {
    return allOf([...this.conditions.keys()], '\n    ')
  }
}

/** Makes names that are safe without quotes, and differ from each other and from those that are `taken`. */
export function createNamer(taken: readonly string[]): (hint: string) => string {
  const used = new Set(taken.map((name) => name.toLowerCase()))
  return (hint) => {
    const stem = /[a-z]\w{0,30}/i.exec(hint.replace(/\W+/g, '_'))?.[0] ?? 'value'
    let count = 1
    while (used.has(`${stem}_${count}`.toLowerCase())) count++
    used.add(`${stem}_${count}`.toLowerCase())
    return `${stem}_${count}`
  }
}

/** Names values by joining each row with a one-row array of them, which Flink works out once. */
export class Query extends Scope {
  private readonly layers: { name: string; sql: string }[][] = []
  private readonly layerOf = new Map<string, number>()
  private readonly nameFor: (hint: string) => string

  constructor(nameFor: (hint: string) => string) {
    super()
    this.nameFor = nameFor
  }

  bind(hint: string, sql: string): string {
    const name = this.nameFor(hint)
    const layer = Math.max(-1, ...sql.split(/\W+/).map((word) => this.layerOf.get(word) ?? -1)) + 1
    this.layers[layer] ??= []
    this.layers[layer].push({ name, sql })
    this.layerOf.set(name, layer)
    return name
  }

  /** The rows of a table that are kept, with every value that has a name. */
  over(table: string): string {
    const joins = this.layers.map((layer, i) => {
      const [values, names] = [layer.map(({ sql }) => sql), layer.map(({ name }) => name)]
      return `\n  CROSS JOIN UNNEST(ARRAY[ROW(\n    ${values.join(',\n    ')}\n  )]) AS step${i + 1} (${names.join(', ')})`
    })
    const { condition } = this
    return `SELECT * FROM ${table}${joins.join('')}${condition === 'TRUE' ? '' : `\n  WHERE ${condition}`}`
  }
}

/** Flink takes minutes to plan what is nested much deeper. */
const LONGEST_EXPRESSION = 1200
const TOO_LONG = '\0'

/** Writes everything out, for the watermark, which is one expression over a table's columns. */
export class Inline extends Scope {
  bind(_hint: string, sql: string): string {
    if (/^\w+$/.test(sql)) return sql
    return sql.length > LONGEST_EXPRESSION ? TOO_LONG : `(${sql})`
  }

  /** What the conditions are about that could not be written out. */
  get unwritten(): string[] {
    return [...this.conditions].flatMap(([condition, about = '']) =>
      condition.includes(TOO_LONG) ? about : [],
    )
  }
}

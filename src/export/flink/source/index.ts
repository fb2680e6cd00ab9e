// The table that Flink reads: the protocol's connector, the format's columns, and each field as a typed value.
import type { RawField } from '../../../core/format.ts'
import { isNumeric } from '../../../core/schema.ts'
import type { FeedPlan } from '../../../plan/plan.ts'
import { sourceConnector } from '../connectors/index.ts'
import type { Context } from '../context.ts'
import { booleanIn, doubleIn, fits, kindOf, meansMissing, respelled, wholeIn } from '../expressions/cells.ts'
import { timeIn } from '../expressions/times.ts'
import { createNamer, type Value } from '../scope.ts'
import { identifier, type Options } from '../sql.ts'
import { type Layout, layoutOf } from './layout.ts'
import { watching } from './misreadings.ts'

export interface Source {
  readonly columns: readonly string[]
  readonly options: Options
  /** By raw field. */
  readonly values: readonly Value[]
  /** What a record must satisfy, or `run` would reject it. */
  readonly conditions: readonly string[]
  nameFor(hint: string): string
  /** The expression behind a value, since one computed column cannot refer to another. */
  definitionOf(name: string): string | undefined
  /** Stops the job at input that it would misread. Ask last, when it is known how each value is used. */
  watch(): { table: string; insert: string }
}

const READERS = { text: (cell: string) => cell, double: doubleIn, whole: wholeIn, boolean: booleanIn }

function reading(field: RawField, cell: string, { refusals }: Context): string {
  const kind = kindOf(field.type)
  const sql = kind === 'time' ? timeIn(cell, field.terms) : READERS[kind](cell)
  return typeof sql === 'string' ? sql : (refusals.add(field.terms, sql.term, sql.why) ?? 'NULL')
}

function whyUnpublishable({ type, supplied }: RawField, { notation }: Layout): string | undefined {
  if (type !== 'any' || supplied) return undefined
  if (!notation) return 'Flink cannot keep 7 apart from "7". Set its sc:runtimeType'
  const hasComma = notation.decimalChar === ',' || notation.groupChar === '.'
  return hasComma ? 'it may be text or a number with a decimal comma. Set its sc:runtimeType' : undefined
}

export function sourceOf(feed: FeedPlan, context: Context): Source {
  const connector = sourceConnector(feed, context)
  const layout = layoutOf(feed, connector?.head, context.refusals)
  const nameFor = createNamer(layout?.columns ?? [])
  const physical = layout?.columns.map((name) => `${identifier(name)} STRING`) ?? []
  const columns = [...physical, ...(connector?.columns ?? [])]
  const conditions = [...(layout?.conditions ?? [])]
  const definitions = new Map<string, string>()
  // A CSV cell of no stated type is published as it stands.
  const isText = ({ type }: RawField) => type === 'string' || (type === 'any' && layout?.notation)
  const texts = new Set(feed.fields.filter(isText))

  const values = feed.fields.map((field): Value => {
    const { type, terms } = field
    const supplied = field.supplied ? connector?.supply?.(field) : undefined
    const cell = (field.supplied ? supplied?.cell : layout?.cellOf(field)) ?? 'NULL'
    const notation = isNumeric(type) && !field.supplied ? layout?.notation : undefined
    const plain = notation ? respelled(cell, notation) : cell
    const [name, isMissing] = [nameFor(field.name), nameFor(`${field.name} missing`)]
    const missing = meansMissing(cell, plain, field, feed.format.missingValue)
    const value = supplied?.value ?? reading(field, plain, context)
    const kind = kindOf(type)
    // What is missing by its spelling is not read as a value anyway.
    const hasSentinels = terms.missingValue?.length || feed.format.missingValue?.length
    definitions.set(name, hasSentinels ? `CASE WHEN ${missing} IS NOT TRUE\n    THEN ${value} END` : value)
    columns.push(`${name} AS ${definitions.get(name)}`)
    if (terms.required) conditions.push(fits(name, type))
    else if (kind !== 'text') {
      columns.push(`${isMissing} AS ${missing}`)
      conditions.push(`(${isMissing} OR ${fits(name, type)})`)
    }
    const why = layout && whyUnpublishable(field, layout)
    return {
      sql: name,
      kind,
      refusePublishing: why ? () => context.refusals.add(terms, 'runtimeName', why) : undefined,
      takeAsText: kind === 'text' ? () => texts.add(field) : undefined,
    }
  })
  return {
    columns,
    options: { ...connector?.options, ...connector?.tableOptions, ...layout?.options },
    values,
    conditions,
    nameFor,
    definitionOf: (name) => definitions.get(name),
    watch: () =>
      watching(layout?.misreadings([...texts].filter(({ supplied }) => !supplied)) ?? [], {
        ...connector?.options,
        ...connector?.watchOptions,
      }),
  }
}

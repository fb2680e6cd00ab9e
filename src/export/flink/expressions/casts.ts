import type { ValueType } from '../../../core/schema.ts'
import type { Kind, Value } from '../scope.ts'
import { asDouble } from './arithmetic.ts'
import { booleanIn, doubleIn, fits, kindOf, wholeFromDouble, wholeIn } from './cells.ts'
import { satisfies } from './conditions.ts'
import { isoTextOf, isoTimeIn } from './times.ts'

const FROM_TEXT = { double: doubleIn, whole: wholeIn, boolean: booleanIn, time: isoTimeIn }

/** As JavaScript writes it. A double has none, since Java writes 1.0E7 where that writes 10000000. */
export function textOf({ sql, kind }: Value): string | undefined {
  if (kind === 'double') return undefined
  if (kind === 'text') return sql
  return kind === 'boolean' ? `LOWER(CAST(${sql} AS STRING))` : `CAST(${sql} AS STRING)`
}

function castSql(value: Value, to: Kind): string | undefined {
  const { sql, kind } = value
  if (kind === to) return sql
  if (to === 'text') return kind === 'time' ? isoTextOf(sql) : textOf(value)
  if (kind === 'text') return FROM_TEXT[to](sql)
  if (kind === 'time' || to === 'time') return undefined
  if (to === 'boolean') return `CASE WHEN ${sql} = 1 THEN TRUE WHEN ${sql} = 0 THEN FALSE END`
  return to === 'double' ? asDouble(value) : wholeFromDouble(asDouble(value))
}

/** The value as another type, NULL where it is none, and the condition that it is one. */
export function castOf(value: Value, type: ValueType) {
  const kind = kindOf(type)
  const sql = castSql(value, kind)
  const largest = type === 'int' ? 2 ** 31 - 1 : Number.MAX_SAFE_INTEGER
  const range = { minValue: type === 'int' ? -largest - 1 : -largest, maxValue: largest }
  // What is known to be whole has only to be in range, which its origin can tell.
  const isValid = (result: string) =>
    kind === 'whole' && value.isRounded ? satisfies(value, range) : fits(result, type)
  return sql === undefined ? undefined : { kind, sql, isValid }
}

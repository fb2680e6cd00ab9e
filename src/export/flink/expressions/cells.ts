// src/formats/cells and src/scalars in SQL. Every cell comes in as text, since Flink's own coercion would cut 2.5 to 2
// and turn "abc" into a missing value. Each expression is NULL for text that is not of its type.

import type { RawField } from '../../../core/format.ts'
import { isInteger, type Scalar, type ValueType } from '../../../core/schema.ts'
import { NOT_AVAILABLE, parseDecimal } from '../../../scalars/casts.ts'
import { type Kind, SQL_TYPES } from '../scope.ts'
import { anyOf, double, matches, quoted, stop, text, whole } from '../sql.ts'
import { isFiniteSql } from './arithmetic.ts'

const BITS: Partial<Record<ValueType, bigint>> = { int: 32n, long: 64n, integer: 100n }
const DECIMAL = String.raw`^\s*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*$`
const SPACES = String.raw` \u00a0\u202f\u2009'’`

export function kindOf(type: ValueType): Kind {
  if (type === 'string' || type === 'any') return 'text'
  if (type === 'dateTime') return 'time'
  return type === 'boolean' ? type : isInteger(type) ? 'whole' : 'double'
}

export const trimmed = (cell: string) => String.raw`REGEXP_REPLACE(${cell}, '^[\s\u00a0]+|[\s\u00a0]+$', '')`

export const doubleIn = (cell: string) =>
  `CASE WHEN ${matches(cell, DECIMAL)} THEN TRY_CAST(${cell} AS DOUBLE) END`

export const wholeFromDouble = (value: string) =>
  `CASE WHEN ${value} = FLOOR(${value}) AND ABS(${value}) <= ${double(Number.MAX_SAFE_INTEGER)}
      THEN CAST(CAST(${value} AS BIGINT) AS ${SQL_TYPES.whole}) END`

export const wholeIn = (cell: string) =>
  `CASE WHEN ${matches(cell, String.raw`^\s*[+-]?\d{1,30}(\.0*)?\s*$`)} THEN TRY_CAST(TRIM(${cell}) AS ${SQL_TYPES.whole})
      WHEN ${matches(cell, DECIMAL)} THEN ${wholeFromDouble(`TRY_CAST(${cell} AS DOUBLE)`)} END`

export const booleanIn = (cell: string) =>
  `CASE WHEN ${matches(cell, String.raw`(?i)^\s*(true|1|yes|on)\s*$`)} THEN TRUE
      WHEN ${matches(cell, String.raw`(?i)^\s*(false|0|no|off)\s*$`)} THEN FALSE END`

/** Names the value once, since Flink copies all that is behind it for each mention. */
const within = (value: string, low: bigint, high: bigint) =>
  `ABS(2 * ${value} - ${whole(low + high)}) <= ${whole(high - low)}`

/** The condition that a value which is present is one of the type. */
export function fits(value: string, type: ValueType): string {
  const bits = BITS[type]
  if (bits) return within(value, -(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n)
  if (type === 'dateTime') return within(value, -62_167_219_200_000n, 253_402_300_799_999n)
  return kindOf(type) === 'double' ? isFiniteSql(value) : `${value} IS NOT NULL`
}

/** How CSV writes numbers. */
export interface Notation {
  readonly decimalChar?: string
  readonly groupChar?: string
}

/** The cell with a decimal point and no groups. With no stated mark, `run` would learn it from other rows. */
export function respelled(cell: string, { decimalChar, groupChar }: Notation): string {
  const mark = decimalChar ?? { '.': ',', ',': '.' }[groupChar ?? '']
  const spelling = (decimal: string, groups: string) =>
    String.raw`^\s*[+\-−]?([1-9]\d{0,2}([${groups}]\d{3})+|[1-9]\d?([${groups}]\d\d)+[${groups}]\d{3}|\d*)([${decimal}]\d*)?([eE][+-]?\d+)?\s*$`
  if (!mark) {
    const isOther = matches(cell, String.raw`(?!${DECIMAL})^(?=.*\d)${spelling('.,', `.,${SPACES}`)}`)
    return `CASE WHEN ${isOther}
      THEN ${stop('set sc:decimalChar to read this number', cell, 'STRING')} ELSE ${cell} END`
  }
  const others = groupChar ? SPACES : `${mark === '.' ? ',' : '.'}${SPACES}`
  const groups = groupChar?.trim() ? `\\u${groupChar.charCodeAt(0).toString(16).padStart(4, '0')}` : others
  const ungrouped = `REGEXP_REPLACE(${cell}, ${quoted(`[${groups}]`)}, '')`
  return `CASE WHEN ${matches(cell, spelling(mark, groups))} THEN REPLACE(REPLACE(${ungrouped}, '−', '-'), ',', '.') END`
}

/** Whether a cell stands for no value. `number` is the cell as `respelled` gives it. */
export function meansMissing(
  cell: string,
  number: string,
  { type, terms }: RawField,
  shared: readonly Scalar[] = [],
): string {
  const sentinels = [...(terms.missingValue ?? []), ...shared].map(String)
  const numbers = sentinels.map(parseDecimal).filter(Number.isFinite)
  return anyOf([
    `${cell} IS NULL`,
    ...(kindOf(type) === 'text' ? [] : [isNotAvailable(cell)]),
    ...sentinels.map((sentinel) => `${trimmed(cell)} = ${text(sentinel)}`),
    ...numbers.map((sentinel) => `${doubleIn(number)} = ${double(sentinel)}`),
  ])
}

export const isNotAvailable = (cell: string) =>
  matches(cell, String.raw`(?i)^\s*${NOT_AVAILABLE.source.slice(1, -1)}\s*$`)

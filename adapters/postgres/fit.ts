// Holds a table that exists to the columns that the events ask for.
import { show } from '../../src/plugin.ts'
import { type Column, type ColumnType, UNITS } from './columns.ts'

/** As `EXISTING_COLUMNS` gives it. */
export interface ExistingColumn {
  readonly name: string
  /** With its size, as in `numeric(8,2)`. Of a domain, its base type. */
  readonly type: string
  readonly needsValue: 't' | 'f'
  readonly isGenerated: 't' | 'f'
  readonly comment: string | null
}

export const EXISTING_COLUMNS = `
  SELECT attname AS name,
    CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END AS type,
    attnotnull AND NOT atthasdef AND attidentity = '' AS "needsValue",
    attgenerated <> '' AS "isGenerated",
    col_description(attrelid, attnum) AS comment
  FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
  WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped`

const WHOLE = /^(smallint|integer|bigint|numeric(\(\d+,\d+\))?|double precision)$/
/** The types that take each kind of value whole. One that is too large for them is refused by the server. */
const FITTING: Record<ColumnType, RegExp> = {
  timestamptz: /^timestamp(\([3-6]\))? with(out)? time zone$/,
  boolean: /^boolean$/,
  integer: WHOLE,
  bigint: /^(smallint|integer|bigint|numeric(\(\d+,\d+\))?)$/,
  'double precision': /^(double precision|numeric)$/,
  text: /^(?!smallint|integer|bigint|numeric|real|double precision|boolean|timestamp|date$|json|bytea|name$|.*\[\]$)/,
  jsonb: /^(jsonb?|text)$/,
}
/** Those that take it, but may round it. */
const ROUNDING: Partial<Record<ColumnType, RegExp>> = {
  timestamptz: /^timestamp/,
  integer: /^real$/,
  bigint: /^(real|double precision)$/,
  'double precision': /^(real|numeric\(\d+,[1-9]\d*\))$/,
}

const unitIn = (comment: string | null) => comment?.split(/\s/).find((word) => word.startsWith(UNITS))

/** `misfits` keep the events out of the table. */
export function compareColumns(wanted: readonly Column[], existing: readonly ExistingColumn[]) {
  const [misfits, warnings]: string[][] = [[], []]
  for (const { name, type, needsValue, isGenerated, comment } of existing) {
    const own = wanted.find((column) => column.name === name)
    const column = `the column ${show(name)}`
    if (!own) {
      if (needsValue === 't') misfits.push(`${column} must have a value, and the events have none for it`)
      continue
    }
    const unit = unitIn(comment)
    if (isGenerated === 't') misfits.push(`${column} is generated, and takes no value`)
    else if (unit && own.unit && unit !== own.unit)
      misfits.push(
        `${column} is in ${unit.slice(UNITS.length)} by its comment, and the events are in ${own.unit.slice(UNITS.length)}`,
      )
    else if (own.isUntyped || FITTING[own.type].test(type)) continue
    else if (ROUNDING[own.type]?.test(type)) warnings.push(`${column} is ${type}, which may round its values`)
    else misfits.push(`${column} is ${type}, and the events need ${own.type}`)
  }
  return { misfits, warnings }
}

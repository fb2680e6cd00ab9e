// A formula in SQL. Each operation writes its own, and this is src/formulas/vector.ts for them.
import type { Scalar, ValueType } from '../../../core/schema.ts'
import type { Expression, Formula } from '../../../formulas/expression.ts'
import type { SqlValue, SqlWriter } from '../../../formulas/operation.ts'
import { operationOf } from '../../../formulas/operations/index.ts'
import { NOISE } from '../../../formulas/vector.ts'
import { type Scope, SQL_TYPES, type Value } from '../scope.ts'
import { double, literal, whole } from '../sql.ts'
import { asDouble, isFiniteSql, roundToDigits } from './arithmetic.ts'
import { castOf } from './casts.ts'
import { kindOf, wholeFromDouble } from './cells.ts'

const EXACT = '0E0'

/** Flink cannot give exactly the result of some part. */
class Inexact extends Error {}

const isExact = (value: string) =>
  `${value} = FLOOR(${value}) AND ABS(${value}) <= ${Number.MAX_SAFE_INTEGER}`

const asRead = (value: string): SqlValue => ({ value, scale: `IF(${isExact(value)}, 0E0, ABS(${value}))` })

const ofInteger = (decimal: string): SqlValue => ({
  ...asRead(`CAST(${decimal} AS DOUBLE)`),
  long: `CASE WHEN ABS(${decimal}) > ${Number.MAX_SAFE_INTEGER} THEN ${decimal} END`,
  decimal,
  isInteger: true,
})

function ofConstant(constant: Scalar): SqlValue {
  if (typeof constant === 'string') return { value: `CAST(${literal(constant)} AS STRING)`, scale: EXACT }
  if (typeof constant === 'boolean') return { value: literal(constant), scale: EXACT }
  const number = Number(constant)
  if (!Number.isFinite(number)) return { value: 'CAST(NULL AS DOUBLE)', scale: EXACT }
  const isInteger = typeof constant === 'bigint' || Number.isSafeInteger(number)
  const decimal = isInteger ? `CAST(${whole(constant)} AS ${SQL_TYPES.whole})` : undefined
  const scale = double(Number.isSafeInteger(number) ? 0 : Math.abs(number))
  const long = typeof constant === 'bigint' ? decimal : undefined
  return { value: double(number), scale, long, decimal, isInteger, constant: number }
}

function createWriter(scope: Scope, name: string): SqlWriter {
  const bind = (sql: string) => scope.bind(name, sql)
  function settled({ value, scale }: SqlValue): string {
    const short = roundToDigits(scope, name, value, 13, scale)
    return bind(
      `CASE WHEN ABS(${short} - ${value}) <= ${double(NOISE)} * ${scale} THEN ${short} ELSE ${value} END`,
    )
  }
  return {
    bind,
    double,
    settled,
    number: (value, scale) => ({
      value: bind(
        `CASE WHEN ${isFiniteSql(value)} THEN IF(ABS(${value}) <= ${double(NOISE)} * ${scale}, 0E0, ${value}) END`,
      ),
      scale: scope.bind(
        'scale',
        `IF(${scale} = 0 AND ${isExact(value)}, 0E0, GREATEST(${scale}, ABS(${value})))`,
      ),
    }),
    integer: (decimal) => ofInteger(bind(decimal)),
    whole(number) {
      if (number.decimal) return number.decimal
      const short = wholeFromDouble(number.isInteger ? number.value : settled(number))
      return bind(number.long ? `COALESCE(${number.long}, ${short})` : short)
    },
    refuse(why) {
      throw new Inexact(why)
    },
  }
}

/** `refuse` is told why there is no SQL with exactly the formula's result. */
export function computed(
  scope: Scope,
  columns: readonly Value[],
  { name, formula }: { name: string; formula: Formula },
  refuse: (why: string) => void,
): Value {
  const writer = createWriter(scope, name)

  function cast(value: Value, type: ValueType): Value {
    const result =
      castOf(value, type) ?? writer.refuse('it reads one value as two types. Set its sc:runtimeType')
    if (result.kind === 'text') {
      value.takeAsText?.()
      return result
    }
    const sql = writer.bind(result.sql)
    return { kind: result.kind, sql: writer.bind(`CASE WHEN ${result.isValid(sql)} THEN ${sql} END`) }
  }

  function ofColumn(value: Value): SqlValue {
    if (value.kind === 'text' || value.kind === 'boolean') return { value: value.sql, scale: EXACT }
    return value.kind === 'double'
      ? asRead(asDouble(value))
      : ofInteger(`CAST(${value.sql} AS ${SQL_TYPES.whole})`)
  }

  function write(part: Expression): SqlValue {
    if ('constant' in part) return ofConstant(part.constant)
    if ('column' in part)
      return ofColumn(part.cast ? cast(columns[part.column], part.cast) : columns[part.column])
    const result = operationOf(part.operator).sql(part.operands.map(write), writer, part.parameters ?? [])
    return typeof result === 'string' ? { value: writer.bind(result), scale: EXACT } : result
  }

  const kind = kindOf(formula.type)
  try {
    const result = write(formula.expression)
    return {
      kind,
      sql:
        kind === 'double' ? writer.settled(result) : kind === 'whole' ? writer.whole(result) : result.value,
    }
  } catch (error) {
    if (!(error instanceof Inexact)) throw error
    refuse(error.message)
    return { kind, sql: `CAST(NULL AS ${SQL_TYPES[kind]})` }
  }
}

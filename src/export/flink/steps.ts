// The steps that look at one record at a time. Each turns the plan's columns into others, or drops rows.

import type { Scalar } from '../../core/schema.ts'
import { isNumeric } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import type { ColumnSource } from '../../plan/columns.ts'
import type { Step } from '../../plan/plan.ts'
import type { Condition } from '../../steps/admit/agent.ts'
import type { UnitStep } from '../../steps/convert/unit-agent.ts'
import type { FilterStep } from '../../steps/filter/agent.ts'
import type { MapStep } from '../../steps/map/agent.ts'
import type { Cast, CastStep } from '../../steps/structure/agent.ts'
import { adjust } from './expressions/arithmetic.ts'
import { castOf } from './expressions/casts.ts'
import { isNotAvailable } from './expressions/cells.ts'
import { computed } from './expressions/compute.ts'
import { compare, equals, isMissing, isPresent, satisfies } from './expressions/conditions.ts'
import { UnknownStep } from './refusals.ts'
import { type Kind, type Scope, SQL_TYPES, type Value } from './scope.ts'
import { anyOf, literal } from './sql.ts'

/** Refuses the statement behind this stage's note, which may have to be about a value, or else the sensor. */
export type Refuse = (why: string, stage: string, about?: string) => undefined

const MISSING: Value = { kind: 'text', sql: 'CAST(NULL AS STRING)' }

function constant(value: Scalar | null): Value {
  if (value === null) return MISSING
  const isWhole = typeof value === 'bigint' || Number.isSafeInteger(value)
  const other = typeof value === 'string' ? 'text' : typeof value === 'boolean' ? 'boolean' : 'double'
  const kind: Kind = isWhole ? 'whole' : other
  return { kind, sql: `CAST(${literal(value)} AS ${SQL_TYPES[kind]})` }
}

function columnOf(columns: readonly Value[], source: ColumnSource, refuse: Refuse): Value {
  if ('constant' in source) return constant(source.constant)
  if ('from' in source && source.picks.length > 0) throw new UnknownStep('list')
  if ('from' in source) return columns[source.from]
  refuse('records arrive in Flink at other times. Give it a sc:Timestamp from the data', 'arrival')
  return { ...MISSING, kind: 'time' }
}

function applyCondition(scope: Scope, columns: readonly Value[], condition: Condition, refuse: Refuse): void {
  const values = condition.sources.map((source) => columnOf(columns, source, refuse))
  if ('formula' in condition) {
    const { formula, text } = condition
    scope.keep(
      computed(scope, values, { name: 'selected', formula }, (why) => refuse(why, 'where', text)).sql,
      text,
    )
    return
  }
  scope.keep(anyOf(values.map(isPresent)))
  if (Object.values(condition.specification).some((term) => term !== undefined))
    scope.keep(satisfies(values[0], condition.specification))
}

function applyUnits(scope: Scope, columns: Value[], { adjustments }: UnitStep): void {
  for (const adjustment of adjustments) {
    const value = adjust(scope, columns[adjustment.column], adjustment)
    columns[adjustment.column] = value
    const { origin } = value
    // Rounding overflows nothing.
    if ('resolution' in adjustment) continue
    if (!origin || [Number.MAX_VALUE, -Number.MAX_VALUE].map(origin.convert).every(Number.isFinite)) continue
    const fits = `${compare(value, '>', -Infinity)} AND ${compare(value, '<', Infinity)}`
    scope.keep(`(${isMissing(value)} OR ${fits})`)
  }
}

/** A text that is to become a number, with the words for a missing one or a truth value replaced. */
function asDigits(scope: Scope, value: Value, { name, to, isRequired, takesTruth }: Cast): Value {
  if (value.kind !== 'text' || !isNumeric(to) || (isRequired && !takesTruth)) return value
  const { sql } = value
  const cases = [
    ...(isRequired ? [] : [`WHEN ${isNotAvailable(sql)} THEN ${MISSING.sql}`]),
    ...(takesTruth ? [`WHEN ${sql} = 'true' THEN '1' WHEN ${sql} = 'false' THEN '0'`] : []),
  ]
  return { ...value, sql: scope.bind(name, `CASE ${cases.join(' ')} ELSE ${sql} END`) }
}

function applyCasts(scope: Scope, columns: Value[], { casts }: CastStep, refuse: Refuse): void {
  for (const each of casts) {
    const { name, column, from, to } = each
    const value = asDigits(scope, columns[column], each)
    const cast = castOf(value, to)
    if (!cast) {
      refuse(`Flink does not write an xsd:${from} as this xsd:${to}, in ${show(name)}`, 'type', name)
      continue
    }
    const sql = scope.bind(name, cast.sql)
    if (cast.kind !== 'text') scope.keep(`(${isMissing(value)} OR ${cast.isValid(sql)})`, name)
    else value.takeAsText?.()
    columns[column] = { kind: cast.kind, sql, origin: cast.kind === 'whole' ? value.origin : undefined }
  }
}

/** Every check sees the values as they came in. */
function applyFilter(scope: Scope, columns: Value[], { checks }: FilterStep): void {
  const tests = checks.map(({ column, specification }) => satisfies(columns[column], specification))
  for (const [i, { name, policy, affects }] of checks.entries()) {
    const passes = `${tests[i]} IS NOT FALSE`
    const value = columns[affects.column]
    if (policy === 'Drop') scope.keep(passes, name)
    else if (policy === 'SetNull') {
      const sql = scope.bind(affects.name, `CASE WHEN ${passes} THEN ${value.sql} END`)
      columns[affects.column] = { ...value, sql, origin: undefined }
    } else throw new UnknownStep(policy)
  }
}

function mapped(scope: Scope, code: Value, { name, entries, otherwise }: MapStep, refuse: Refuse): Value {
  const words = [...entries.map(([, word]) => word), ...(otherwise === null ? [] : [otherwise])]
  const kinds = new Set(words.map((word) => constant(word).kind))
  if (kinds.has('double')) kinds.delete('whole')
  const [kind, other] = kinds
  if (other) refuse('a column of Flink holds values of one type', 'map', name)
  const wordOf = (word: Scalar | null) =>
    `CAST(${word === null ? 'NULL' : literal(word)} AS ${SQL_TYPES[kind]})`
  // A code that is spelled as the text is goes before one that is only the same number.
  const cases = entries
    .toSorted(([a], [b]) => Number(typeof b === 'string') - Number(typeof a === 'string'))
    .map(([each, word]) => `WHEN ${equals(code, each)} THEN ${wordOf(word)}\n      `)
  return {
    kind,
    sql: scope.bind(name, `CASE ${cases.join('')}WHEN ${isPresent(code)} THEN ${wordOf(otherwise)} END`),
  }
}

export function applyStep(
  scope: Scope,
  given: readonly Value[],
  step: Step,
  refuse: Refuse,
): readonly Value[] {
  const columns = [...given]
  switch (step.kind) {
    case 'structure':
      return step.columns.map((source) => columnOf(given, source, refuse))
    case 'admit':
      for (const condition of step.conditions) applyCondition(scope, given, condition, refuse)
      break
    case 'require':
      for (const { name, column } of step.required) scope.keep(isPresent(columns[column]), name)
      break
    case 'unit':
      applyUnits(scope, columns, step)
      break
    case 'cast':
      applyCasts(scope, columns, step, refuse)
      break
    case 'filter':
      applyFilter(scope, columns, step)
      break
    case 'compute':
      columns[step.column] = computed(scope, given, step, (why) => refuse(why, 'compute', step.name))
      break
    case 'map':
      columns[step.column] = mapped(scope, given[step.column], step, refuse)
      break
    case 'clockGuard':
      scope.keep(`${columns[step.timeColumn].sql} <= UNIX_TIMESTAMP() * 1000 + ${step.maxSkew}`)
      break
    case 'results':
    case 'schema':
      break
    default:
      throw new UnknownStep(step.kind)
  }
  return columns
}

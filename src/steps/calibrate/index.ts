// sc:scale and sc:offset on a sensor's property. Fixed ones are a conversion, and those of each device a formula.

import { type Fact, fact } from '../../core/facts.ts'
import { isNumeric } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import { converted, type Expression } from '../../formulas/expression.ts'
import { isSound, type SensorProperty } from '../../model/model.ts'
import { type Binding, type Described, giveUp } from '../../plan/binding.ts'
import { recalibrated } from '../../plan/calibration.ts'
import type { Draft } from '../../plan/draft.ts'
import { valueFacts, withFacts } from '../../plan/identity.ts'
import { readsOf, type StepDefinition } from '../../plan/step.ts'
import type { Linear } from '../../units/convert.ts'
import { makeNumeric, planValuesOf } from '../convert/index.ts'
import { referredNumber } from '../convert/reference.ts'
import { nullInvalid, testValues } from '../filter/index.ts'

declare module '../../model/model.ts' {
  interface SensorProperty {
    readonly scale?: number | Reference
    readonly offset?: number | Reference
  }
}

const TERMS = ['scale', 'offset'] as const

interface Coefficient {
  readonly expression: Expression
  readonly words: string
  readonly facts: readonly Fact[]
  readonly source?: Binding
}

const referencesOf = (property: SensorProperty) =>
  TERMS.map((term) => property[term]).filter((each) => typeof each === 'object')

const hasRecordUnit = ({ upstream }: Draft, { from }: Binding) =>
  from && upstream.raw?.unitColumns.has(from.column)

/** Completes "sc:scale has no effect …". */
function whyNoEffect(draft: Draft, binding: Described): string | undefined {
  const { from, leaf, property } = binding
  if (!from || property.map) return 'here: it calibrates a number that is read from the source'
  if (property.functionality === 'Timestamp') return 'on a timestamp'
  if (!isNumeric(leaf.type) && leaf.type !== 'any') return `on a value of type xsd:${leaf.type}`
  if (leaf.depth > 0 && referencesOf(property).length > 0) return 'inside a list, unless it is a fixed number'
  const isUnitGone = hasRecordUnit(draft, binding) && draft.layout !== 'source' && !binding.hasOneUnit
  return isUnitGone ? "once the record's unit is gone. Calibrate in a sensor that reads this one" : undefined
}

function coefficientOf(
  draft: Draft,
  binding: Described,
  term: (typeof TERMS)[number],
): Coefficient | undefined {
  const { property, leaf } = binding
  const stated = property[term] ?? (term === 'scale' ? 1 : 0)
  const cause = property.stated.terms[term]
  if (typeof stated === 'number')
    return {
      expression: { constant: stated },
      words: `${stated}`,
      facts: fact(`sensor ${term}`, stated, cause),
    }
  const source = isSound(stated) ? draft.valueNamed(stated.from, stated, 'from') : undefined
  // Where the source states no unit, the property's own labels it.
  const unit =
    term === 'scale' ? 'UNITLESS' : (leaf.unit ?? (hasRecordUnit(draft, binding) ? undefined : property.unit))
  const linear = source && referredNumber(draft, stated, source, { unit, difference: true })
  if (!source || !linear) return undefined
  const facts = [...fact(`sensor ${term}`, 'varying', cause), ...valueFacts(source)]
  return { expression: converted({ column: source.column }, linear), words: source.name, facts, source }
}

function checkCounter({ problems, context }: Draft, { name, property }: Described): void {
  problems.noEffect(property, ['offset'], 'on an increase')
  if (!property.delta || typeof property.scale !== 'object') return
  const advice = 'Take sc:delta in a hidden property, and multiply that in sc:compute'
  if (property.delta.rollover !== undefined)
    problems.add(
      property.delta,
      'rollover',
      `sc:rollover is in raw counts, and the scale of ${show(name)} varies. ${advice}`,
    )
  else if (context.isStatedLive)
    problems.warn(
      property,
      'scale',
      `if this scale is ever changed, the jump in ${name} is published as an increase. ${advice}`,
    )
}

function planFixed(draft: Draft, binding: Described, linear: Linear): void {
  const { name, column, leaf, property } = binding
  if (linear.factor === 0) draft.problems.add(property, 'scale', 'sc:scale 0 would erase every value')
  draft.steps.push({ kind: 'unit', adjustments: [{ name, column, linear }] })
  const calibration = recalibrated(leaf, linear)
  binding.leaf = { ...leaf, calibration }
  if (binding.calibration && calibration !== 'varying') binding.calibration = calibration
}

function planVarying(draft: Draft, binding: Described, scale: Coefficient, offset: Coefficient): void {
  const { name, column } = binding
  const sources = [scale, offset].flatMap(({ source }) => source ?? [])
  nullInvalid(draft, sources)
  const scaled = { operator: '*', operands: [{ column }, scale.expression] }
  const expression = { operator: '+', operands: [scaled, offset.expression] }
  draft.steps.push({ kind: 'compute', name, column, formula: { expression, type: 'double' } })
  binding.leaf = { ...binding.leaf, calibration: 'varying' }
  binding.operands = sources.flatMap((source) => [source, ...(source.operands ?? [])])
}

function planCalibration(draft: Draft, binding: Described): void {
  const { name, property } = binding
  const why = whyNoEffect(draft, binding)
  if (why) draft.problems.noEffect(property, TERMS, why)
  const [scale, offset] = why ? [] : TERMS.map((term) => coefficientOf(draft, binding, term))
  if (!scale || !offset) {
    giveUp(binding)
    return
  }
  if (property.delta) checkCounter(draft, binding)
  makeNumeric(draft, binding)
  if (scale.source || offset.source) planVarying(draft, binding, scale, offset)
  else
    planFixed(draft, binding, { factor: Number(property.scale ?? 1), offset: Number(property.offset ?? 0) })
  const unknown = { resolution: undefined, accuracy: undefined, precision: undefined, constant: undefined }
  binding.leaf = withFacts({ ...binding.leaf, ...unknown, type: 'double' }, scale.facts, offset.facts)
  draft.note('calibrate', `${name} × ${scale.words} + ${offset.words}`, causesOf(property, ...TERMS), name)
  // A counter is converted after it has been subtracted.
  if (!property.delta) planValuesOf(draft, [binding])
  testValues(draft, [binding])
}

export const calibrateStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  leafTerms: TERMS,
  values: {
    term: 'scale',
    // A description that is shared with the raw data model has calibrated its value there.
    appliesTo: ({ context }, property) =>
      TERMS.some((term) => property.stated.terms[term]) && !context.isRawProperty(property),
    reads: (draft, property) =>
      referencesOf(property)
        .filter(isSound)
        .flatMap((reference) => readsOf(draft, reference, 'from', [reference.from])),
    plan(draft, ready) {
      for (const binding of ready) planCalibration(draft, binding)
    },
  },
  operators: {},
}

// sc:scale and sc:offset on a sensor's property. Fixed ones are a conversion, and those of each device a formula.
// A counter is not calibrated here: sc:delta subtracts its readings, and scales the increase.

import { type Fact, fact } from '../../core/facts.ts'
import { isNumeric, type Leaf } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { converted, type Expression } from '../../formulas/expression.ts'
import { isSound, type SensorProperty } from '../../model/model.ts'
import { type Binding, type Described, giveUp } from '../../plan/binding.ts'
import { recalibrated } from '../../plan/calibration.ts'
import type { Draft } from '../../plan/draft.ts'
import { valueFacts, withFacts } from '../../plan/identity.ts'
import { type Read, readsOf, type StepDefinition } from '../../plan/step.ts'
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
type Term = (typeof TERMS)[number]

interface Coefficient {
  /** The stated number, or what the source's value is multiplied by to be in the right unit. */
  readonly factor: number
  readonly source?: Binding
  readonly words: string
  readonly facts: readonly Fact[]
}

const expressionOf = ({ factor, source }: Coefficient): Expression =>
  source ? converted({ column: source.column }, { factor, offset: 0 }) : { constant: factor }

/** A description that is shared with the raw data model has calibrated its value there. */
const isCalibrated = ({ context }: Draft, property: SensorProperty) =>
  TERMS.some((term) => property.stated.terms[term]) && !context.isRawProperty(property)

const VARYING = TERMS.flatMap((term) => fact(`sensor ${term}`, 'varying'))

export const isCalibratedByDevice = ({ facts = [] }: Leaf) =>
  facts.some(({ text }) => VARYING.some((each) => each.text === text))

const referencesOf = (property: SensorProperty) =>
  TERMS.map((term) => property[term]).filter((each) => typeof each === 'object')

export const coefficientReads = (draft: Draft, property: SensorProperty): Read[] =>
  referencesOf(property)
    .filter(isSound)
    .flatMap((reference) => readsOf(draft, reference, 'from', [reference.from]))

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

function coefficientOf(draft: Draft, binding: Described, term: Term): Coefficient | undefined {
  const { property, leaf } = binding
  const stated = property[term] ?? (term === 'scale' ? 1 : 0)
  const cause = property.stated.terms[term]
  if (term === 'scale' && stated === 0)
    return draft.problems.add(property, 'scale', 'sc:scale 0 would erase every value')
  if (typeof stated === 'number')
    return { factor: stated, words: `${stated}`, facts: fact(`sensor ${term}`, stated, cause) }
  const source = isSound(stated) ? draft.valueNamed(stated.from, stated, 'from') : undefined
  // Where the source states no unit, the property's own labels it.
  const unit =
    term === 'scale' ? 'UNITLESS' : (leaf.unit ?? (hasRecordUnit(draft, binding) ? undefined : property.unit))
  const linear = source && referredNumber(draft, stated, source, { unit, difference: true })
  if (!source || !linear) return undefined
  const facts = [...fact(`sensor ${term}`, 'varying', cause), ...valueFacts(source)]
  return { factor: linear.factor, source, words: source.name, facts }
}

/** One that cannot be used is undefined, and has its finding. */
function coefficientsOf(draft: Draft, binding: Described, terms: readonly Term[]) {
  const why = whyNoEffect(draft, binding)
  if (why) draft.problems.noEffect(binding.property, terms, why)
  return why ? [] : terms.map((term) => coefficientOf(draft, binding, term))
}

/** What a counter's increases are multiplied by, if anything. */
export function scaleOfCounter(draft: Draft, binding: Described): Coefficient | undefined {
  if (!isCalibrated(draft, binding.property)) return undefined
  draft.problems.noEffect(binding.property, ['offset'], 'on an increase')
  return coefficientsOf(draft, binding, ['scale'])[0]
}

function planFixed(draft: Draft, binding: Described, linear: Linear): void {
  const { name, column, leaf } = binding
  draft.steps.push({ kind: 'unit', adjustments: [{ name, column, linear }] })
  binding.leaf = { ...leaf, calibration: recalibrated(leaf, linear) }
}

function planVarying(draft: Draft, binding: Described, scale: Coefficient, offset: Coefficient): void {
  const { name, column } = binding
  const sources = [scale, offset].flatMap(({ source }) => source ?? [])
  nullInvalid(draft, sources)
  const scaled = { operator: '*', operands: [{ column }, expressionOf(scale)] }
  const expression = { operator: '+', operands: [scaled, expressionOf(offset)] }
  draft.steps.push({ kind: 'compute', name, column, formula: { expression, type: 'double' } })
  binding.leaf = { ...binding.leaf, calibration: 'varying' }
  binding.operands = sources.flatMap((source) => [source, ...(source.operands ?? [])])
}

function planCalibration(draft: Draft, binding: Described): void {
  const { name, property } = binding
  const [scale, offset] = coefficientsOf(draft, binding, TERMS)
  if (!scale || !offset) {
    giveUp(binding)
    return
  }
  makeNumeric(draft, binding)
  if (scale.source || offset.source) planVarying(draft, binding, scale, offset)
  else planFixed(draft, binding, { factor: scale.factor, offset: offset.factor })
  const unknown = { resolution: undefined, accuracy: undefined, precision: undefined, constant: undefined }
  binding.leaf = withFacts({ ...binding.leaf, ...unknown, type: 'double' }, scale.facts, offset.facts)
  draft.note('calibrate', `${name} × ${scale.words} + ${offset.words}`, causesOf(property, ...TERMS), name)
  planValuesOf(draft, [binding])
  testValues(draft, [binding])
}

export const calibrateStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  leafTerms: TERMS,
  values: {
    term: 'scale',
    appliesTo: (draft, property) => isCalibrated(draft, property) && !property.delta,
    reads: coefficientReads,
    plan(draft, ready) {
      for (const binding of ready) planCalibration(draft, binding)
    },
  },
  operators: {},
}

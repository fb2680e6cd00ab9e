// Works out each value's type and unit, and the casts, conversions and rounding that lead there.

import { Unusable } from '../../core/errors.ts'
import { fact } from '../../core/facts.ts'
import { isFloat, isInteger, isNumeric, type Leaf, mapFields, type ValueType } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import type { SensorProperty } from '../../model/model.ts'
import type { Binding } from '../../plan/binding.ts'
import type { Adjustment } from '../../plan/calibration.ts'
import { recalibrated } from '../../plan/calibration.ts'
import type { Draft } from '../../plan/draft.ts'
import { withFacts } from '../../plan/identity.ts'
import { qualityOf, referredBounds, statesRange } from '../../plan/specifications.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { CASTS } from '../../scalars/casts.ts'
import { NO_ZONE, zoneNamed } from '../../time/zone.ts'
import { knownUnit } from '../../units/catalogue.ts'
import {
  areConvertible,
  conversion,
  createConverter,
  isIdentity,
  whyNotConvertible,
} from '../../units/convert.ts'
import type { Cast } from '../structure/agent.ts'
import { checkCopiedUnit, planRecordUnit } from './record-unit.ts'
import type { RecordUnitStep } from './record-unit-agent.ts'
import { createRecordUnitAgent } from './record-unit-agent.ts'
import type { UnitStep } from './unit-agent.ts'
import { createUnitAgent } from './unit-agent.ts'

declare module '../../plan/plan.ts' {
  interface Steps {
    unit: UnitStep
    recordUnit: RecordUnitStep
  }
}

const NUMERIC_TERMS = ['unit', 'resolution', 'deadband', 'difference', 'accuracy', 'precision', 'spike']
const ANY_TYPE_AGGREGATES = ['Count', 'First', 'Last', 'TimeInState']

const symbolOf = (unit: string) => knownUnit(unit).symbol || unit

const isRequired = ({ required, functionality }: SensorProperty) => required || functionality !== undefined

const needsNumber = (property: SensorProperty) =>
  NUMERIC_TERMS.some((term) => property.stated.terms[term]) ||
  statesRange(property) ||
  referredBounds(property).length > 0 ||
  property.aggregate.some((aggregate) => !ANY_TYPE_AGGREGATES.includes(aggregate))

class ValuePlanner {
  readonly before: Cast[] = []
  readonly adjustments: Adjustment[] = []
  readonly after: Cast[] = []
  private readonly draft: Draft

  constructor(draft: Draft) {
    this.draft = draft
  }

  refine(binding: Binding, property: SensorProperty): void {
    const { leaf } = binding
    if (leaf.type === 'dateTime' || property.runtimeType === 'dateTime') this.refineTime(binding, property)
    else if (leaf.type === 'boolean' && !property.runtimeType) {
      this.draft.problems.noEffect(property, NUMERIC_TERMS, 'on a value of type xsd:boolean')
    } else {
      if (!isNumeric(leaf.type) && needsNumber(property)) this.cast(binding, property, 'double', this.before)
      this.convert(binding, property)
      this.round(binding, property)
      this.cast(binding, property, property.runtimeType ?? binding.leaf.type, this.after)
    }
    if (binding.leaf.type !== 'dateTime' && !this.draft.context.isRawProperty(property))
      this.draft.problems.noEffect(property, ['timeZone'], 'on a value that is no time')
    binding.leaf = { ...binding.leaf, required: isRequired(property) }
  }

  private refineTime(binding: Binding, property: SensorProperty): void {
    const { problems } = this.draft
    const { runtimeType, functionality } = property
    // A description that is shared with the raw data model says there what the time counts in.
    const isShared = this.draft.context.isRawProperty(property)
    const terms = NUMERIC_TERMS.filter(
      (term) => term !== 'unit' || !(isShared || property.unit === 'MilliSEC'),
    )
    problems.noEffect(property, terms, 'on a time, which is published as epoch milliseconds or ISO 8601')
    if (binding.leaf.type !== 'dateTime' && isNumeric(binding.leaf.type)) {
      problems.add(
        property,
        'runtimeType',
        'a number becomes a time in the raw data model: set xsd:dateTime and its sc:unit there',
      )
    }
    if (runtimeType === 'boolean' || runtimeType === 'int')
      problems.add(property, 'runtimeType', `a time does not fit xsd:${runtimeType}`)
    this.cast(binding, property, 'dateTime', this.before)
    const isCount = functionality === 'Timestamp' || property.unit !== undefined || binding.leaf.epoch
    binding.leaf = { ...binding.leaf, epoch: runtimeType ? isNumeric(runtimeType) : isCount }
    if (!isShared) this.localise(binding, property)
  }

  private localise(binding: Binding, property: SensorProperty): void {
    const { timeZone } = property
    const { problems } = this.draft
    if (timeZone === undefined) return
    if (!zoneNamed(timeZone)) problems.add(property, 'timeZone', NO_ZONE)
    else if (binding.leaf.epoch)
      problems.noEffect(property, ['timeZone'], 'on epoch milliseconds. Add sc:runtimeType xsd:dateTime')
    binding.leaf = { ...binding.leaf, timeZone }
    this.draft.note(
      'type',
      `${binding.name} is written with the offset of ${timeZone}`,
      causesOf(property, 'timeZone'),
    )
  }

  private cast(binding: Binding, property: SensorProperty, to: ValueType, into: Cast[]): void {
    const { name, column, leaf } = binding
    binding.leaf = { ...leaf, type: to }
    if (leaf.type === to || (isFloat(leaf.type) && isFloat(to))) return
    into.push({ name, column, from: leaf.type, to, isRequired: isRequired(property) })
    const constant = leaf.constant === undefined ? undefined : CASTS[to](leaf.constant)
    if (constant instanceof Unusable)
      this.draft.problems.add(property, 'value', `${show(leaf.constant)} ${constant.why}`)
    else if (constant === undefined)
      this.draft.note('type', `${name} becomes xsd:${to}`, causesOf(property, 'runtimeType'), name)
  }

  private convert(binding: Binding, property: SensorProperty): void {
    const { name, column, leaf } = binding
    const difference = property.difference ?? leaf.difference
    if (leaf.difference && !difference)
      this.draft.problems.add(
        property,
        'difference',
        `the source of ${name} is a difference, and so it stays one`,
      )
    binding.leaf = { ...leaf, unit: property.unit ?? leaf.unit, difference }
    if (binding.leaf.unit !== leaf.unit)
      binding.leaf = withFacts(
        binding.leaf,
        fact('in', [property.unit, Boolean(difference)], property.stated.terms.unit),
      )
    if (planRecordUnit(this.draft, binding, property, difference) || !property.unit || !leaf.unit) return
    const [from, to] = [knownUnit(leaf.unit), knownUnit(property.unit)]
    if (!areConvertible(from, to)) {
      this.draft.problems.add(property, 'unit', whyNotConvertible(from, to))
      return
    }
    const linear = conversion(from, to, difference)
    if (isIdentity(linear)) return
    const scaled = (size?: number) => size && createConverter({ ...linear, offset: 0 })(size)
    const [accuracy, precision] = [leaf.accuracy, leaf.precision].map(scaled)
    const calibration = recalibrated(leaf, linear)
    binding.leaf = {
      ...binding.leaf,
      type: 'double',
      resolution: undefined,
      accuracy,
      precision,
      calibration,
    }
    this.adjustments.push({ name, column, linear })
    const text = `${name}: ${symbolOf(from.name)} → ${symbolOf(to.name)}${difference ? ', as a difference' : ''}`
    this.draft.note('unit', text, causesOf(property, 'unit'))
  }

  private round(binding: Binding, property: SensorProperty): void {
    const { name, column, leaf } = binding
    const [accuracy, precision, resolution] = (['Accuracy', 'Precision', 'Resolution'] as const).map((kind) =>
      qualityOf(property, kind, leaf, this.draft.problems),
    )
    binding.leaf = {
      ...leaf,
      accuracy: accuracy.size ?? leaf.accuracy,
      precision: precision.size ?? leaf.precision,
    }
    const step = resolution.size
    if (!step) return
    binding.leaf = { ...binding.leaf, resolution: step }
    // Whole numbers are on any step that divides 1, and going through a double would cost them digits.
    if (isInteger(leaf.type) && Number.isInteger(1 / step)) return
    if (!Number.isInteger(step)) binding.leaf = { ...binding.leaf, type: 'double' }
    this.adjustments.push({ name, column, resolution: step })
    this.draft.note('unit', `${name} is rounded to ${step}`, resolution.because)
  }
}

/** Leaves a counter's readings unrounded. */
export const AS_READ = { runtimeType: undefined, resolution: undefined, difference: undefined, qualities: [] }

/** `instead` stands in for terms of their properties. */
export function planValuesOf(
  draft: Draft,
  bindings: readonly Binding[],
  instead?: Partial<SensorProperty>,
): void {
  const planner = new ValuePlanner(draft)
  for (const binding of bindings) {
    if (binding.property) planner.refine(binding, { ...binding.property, ...instead })
    else checkCopiedUnit(draft, binding)
  }

  // A tag is missing in all records but one, until they are merged.
  const canBeMissing = ({ from, leaf, property }: Binding) =>
    from || (property && leaf.constant === undefined && property.default === undefined)
  planRequired(
    draft,
    bindings.filter((each) => each.leaf.required && canBeMissing(each) && !draft.isTagged(each)),
  )
  const { before, adjustments, after } = planner
  if (before.length > 0) draft.steps.push({ kind: 'cast', casts: before })
  if (adjustments.length > 0) draft.steps.push({ kind: 'unit', adjustments })
  if (after.length > 0) draft.steps.push({ kind: 'cast', casts: after })
  applyBindings(draft)
}

/** For a value that a step reads as a number. If it has no stated type, it is one from here on. */
export function makeNumeric(draft: Draft, binding: Binding): void {
  const { name, column, leaf } = binding
  if (leaf.type !== 'any') return
  const cast = {
    name,
    column,
    from: 'any',
    to: 'double',
    takesTruth: true,
    isRequired: leaf.required,
  } as const
  draft.steps.push({ kind: 'cast', casts: [cast] })
  binding.leaf = { ...leaf, type: 'double' }
}

export function planRequired(draft: Draft, required: readonly Binding[]): void {
  if (required.length === 0) return
  draft.steps.push({ kind: 'require', required: required.map(({ name, column }) => ({ name, column })) })
  for (const { name, property } of required) {
    if (property?.required) draft.note('require', `${name} must be present`, causesOf(property, 'required'))
  }
}

/** Brings the event's shape up to date with its bindings. */
export function applyBindings(draft: Draft): void {
  const current = (leaf: Leaf) => draft.bindings.find(({ column }) => column === leaf.column)?.leaf ?? leaf
  draft.event = { kind: 'structure', fields: mapFields(draft.event.fields, current) }
}

export const convertStep: StepDefinition = {
  // A value that another step works on is converted after that step.
  read: (draft) =>
    planValuesOf(
      draft,
      draft.bindings.filter((binding) => binding.pending.length === draft.testsAwaitedBy(binding).length),
    ),
  operators: {
    unit: { create: (step, { outcomes }) => createUnitAgent(step, outcomes) },
    recordUnit: { create: (step, { outcomes }) => createRecordUnitAgent(step, outcomes) },
  },
}

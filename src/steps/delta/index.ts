// A counter is subtracted as it was read, and only its increase is scaled, converted, rounded and tested.

import { fact } from '../../core/facts.ts'
import { isNumeric, type Leaf } from '../../core/schema.ts'
import type { Settings } from '../../core/settings.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import { isSound } from '../../model/model.ts'
import type { Described } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { slotOf, withFacts } from '../../plan/identity.ts'
import { rulesOf } from '../../plan/specifications.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { keyed } from '../../plan/step.ts'
import { formatDuration } from '../../time/duration.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible, conversion, IDENTITY, type Linear } from '../../units/convert.ts'
import { coefficientReads, isCalibratedByDevice, scaleOfCounter } from '../calibrate/index.ts'
import { AS_READ, planValuesOf } from '../convert/index.ts'
import { policyOf, testValues } from '../filter/index.ts'
import { areLimitsKnown, limitsOf } from '../filter/limits.ts'
import { type DeltaStep, delta } from './agent.ts'
import type { Counter } from './counter.ts'

declare module '../../model/model.ts' {
  interface SensorProperty {
    readonly delta?: Settings & {
      readonly rollover?: number
      readonly dip?: number
      readonly maxIncrease?: number
      readonly per?: number
    }
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    delta: Stateful<DeltaStep>
  }
}

function conversionTo({ unit }: { unit?: string }, leaf: Leaf): Linear {
  if (!unit || !leaf.unit) return IDENTITY
  const [from, to] = [knownUnit(leaf.unit), knownUnit(unit)]
  return areConvertible(from, to) ? conversion(from, to, true) : IDENTITY
}

const countersOf = ({ bindings }: Draft) =>
  bindings.filter((binding): binding is Described => Boolean(binding.property?.delta))

/** Makes numbers of the readings. Only where their unit may vary are they converted before they are subtracted. */
function planReadings(draft: Draft): void {
  const { upstream, sensor, problems } = draft
  for (const binding of countersOf(draft)) {
    const { property, leaf, from } = binding
    const isNumber = isNumeric(leaf.type) || leaf.type === 'any'
    if (
      !isNumber ||
      leaf.depth > 0 ||
      property.previous ||
      property.functionality ||
      leaf.constant !== undefined
    ) {
      problems.add(property, 'delta', 'sc:delta takes one measured number, outside any list')
      continue
    }
    const hasRecordUnit = from !== undefined && upstream.raw?.unitColumns.has(from.column)
    if (hasRecordUnit && property.delta)
      problems.noEffect(property.delta, ['rollover'], 'on a value whose unit comes with each record')
    else if (leaf.calibration === 'varying' && property.delta?.rollover !== undefined)
      problems.add(
        property.delta,
        'rollover',
        `sc:rollover is in raw counts, and those of ${show(binding.name)} differ from event to event. Take sc:delta in an earlier sensor`,
      )
    else if (isCalibratedByDevice(leaf) && draft.context.isStatedLive)
      problems.warn(
        property,
        'delta',
        `the source calibrates ${show(binding.name)} for each device, and a change of that calibration would be published as an increase. Put sc:scale and sc:delta on one property`,
      )
    if (!from) continue
    const reading = {
      runtimeType: leaf.type === 'any' ? 'double' : undefined,
      unit: hasRecordUnit || sensor.source.length > 1 ? property.unit : undefined,
    } as const
    planValuesOf(draft, [binding], { ...AS_READ, ...reading })
    const { calibration = IDENTITY } = binding.leaf
    binding.calibration = calibration === 'varying' ? IDENTITY : calibration
  }
}

function increaseLeaf(reading: Leaf, isScaled: boolean): Leaf {
  const leaf = { ...reading, difference: true, resolution: undefined, calibration: undefined }
  if (isScaled) return { ...leaf, type: 'double', accuracy: undefined, precision: undefined }
  return { ...leaf, type: leaf.type === 'int' ? 'integer' : leaf.type }
}

/** What the filter will ask of an increase. A bound that is itself one of the `counters` is not known yet. */
function plausibilityOf(draft: Draft, binding: Described, published: Leaf, counters: readonly Described[]) {
  const { property, leaf } = binding
  const limits = areLimitsKnown(draft, property) ? limitsOf(draft, { ...binding, leaf: published }) : []
  return {
    linear: conversionTo(property, leaf),
    specifications: rulesOf(property, published, draft.problems).map((rule) => rule.specification),
    limits: limits.filter((limit) => !counters.some(({ column }) => column === limit.column)),
    dropsEvent: policyOf(draft, { ...binding, leaf: { ...leaf, required: false } }) === 'Drop',
  }
}

function planDeltas(draft: Draft, ready: readonly Described[]): void {
  const bindings = ready.filter(({ property }) => property.delta && isSound(property.delta))
  if (bindings.length === 0) return
  const scales = bindings.map((binding) => scaleOfCounter(draft, binding))
  const counters = bindings.map((binding, i): Counter => {
    const scale = scales[i]
    const { name, column, leaf, property, calibration = IDENTITY } = binding
    const { rollover, dip, maxIncrease, per } = property.delta ?? {}
    if (property.delta && !property.delta.stated.terms.maxIncrease)
      draft.problems.noEffect(property.delta, ['per'], 'without sc:maxIncrease')
    const fall =
      rollover === undefined ? `a fall of over ${dip ?? '1%'} is a reset to zero` : `it wraps at ${rollover}`
    const doubt =
      maxIncrease === undefined
        ? ''
        : `; more than ${maxIncrease}${per ? ` in ${formatDuration(per)}` : ''} is not believed`
    draft.note(
      'delta',
      `${name} is the increase since the key's previous reading${scale ? `, × ${scale.words}` : ''}; ${fall}${doubt}`,
      causesOf(property, 'delta', ...(scale ? ['scale'] : [])),
    )
    const published = { ...increaseLeaf(leaf, scale !== undefined), unit: property.unit ?? leaf.unit }
    const plausible = plausibilityOf(draft, binding, published, bindings)
    // The readings of several sources are converted before they are subtracted.
    const converted = dip && dip * conversionTo({ unit: leaf.unit }, binding.from ?? leaf).factor
    const { factor } = plausible.linear
    if (property.aggregate.includes('Increase'))
      binding.progress = { column: draft.addColumn({ constant: null }), factor }
    return {
      column,
      valueName: name,
      calibration,
      scale: scale && { factor: scale.factor, column: scale.source?.column },
      rollover,
      dip: converted,
      plausible: plausible.specifications.length + plausible.limits.length > 0 ? plausible : undefined,
      limit: maxIncrease === undefined ? undefined : { most: maxIncrease / factor, per },
      progressColumn: binding.progress?.column,
    }
  })
  draft.addStateful(
    { kind: 'delta', counters },
    { slots: { counters: bindings.map((binding) => ({ ...slotOf(binding), isRequired: false })) } },
  )
  // The saved readings are true under any scale, so only later steps depend on that.
  for (const [i, binding] of bindings.entries())
    binding.leaf = withFacts(
      increaseLeaf(binding.leaf, scales[i] !== undefined),
      fact('delta', true, binding.property.stated.terms.delta),
      scales[i]?.facts ?? [],
    )
  planValuesOf(draft, bindings, { required: false })
  testValues(draft, bindings)
}

export const deltaStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  leafTerms: ['delta'],
  statefulTerms: ['delta'],
  read: planReadings,
  values: { term: 'delta', reads: coefficientReads, plan: planDeltas },
  operators: {
    delta: keyed({
      agent: delta,
      version: 1,
      carryOver: (memories, remap) => remap('counters', memories),
      whyNoLoop: (sensor) =>
        `takes a counter back to its first reading, which the sc:delta of ${sensor} would publish as an increase`,
    }),
  },
}

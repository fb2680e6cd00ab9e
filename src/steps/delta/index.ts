// A counter is subtracted as it was read, and only its increase is converted, rounded and tested.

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
import { AS_READ, planValuesOf } from '../convert/index.ts'
import { policyOf, testValues } from '../filter/index.ts'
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

function planDeltas(draft: Draft, ready: readonly Described[]): void {
  const bindings = ready.filter(({ property }) => property.delta && isSound(property.delta))
  if (bindings.length === 0) return
  const counters = bindings.map((binding): Counter => {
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
      `${name} is the increase since the key's previous reading; ${fall}${doubt}`,
      causesOf(property, 'delta'),
    )
    const published = { ...leaf, unit: property.unit ?? leaf.unit, difference: true }
    const specifications = rulesOf(property, published, draft.problems).map((rule) => rule.specification)
    const dropsEvent = policyOf(draft, { ...binding, leaf: { ...leaf, required: false } }) === 'Drop'
    const plausible = { linear: conversionTo(property, leaf), specifications, dropsEvent }
    // The readings of several sources are converted before they are subtracted.
    const converted = dip && dip * conversionTo({ unit: leaf.unit }, binding.from ?? leaf).factor
    const { factor } = plausible.linear
    if (property.aggregate.includes('Increase'))
      binding.progress = { column: draft.addColumn({ constant: null }), factor }
    return {
      column,
      valueName: name,
      calibration,
      rollover,
      dip: converted,
      plausible: specifications.length > 0 ? plausible : undefined,
      limit: maxIncrease === undefined ? undefined : { most: maxIncrease / factor, per },
      progressColumn: binding.progress?.column,
    }
  })
  draft.addStateful(
    { kind: 'delta', counters },
    { slots: { counters: bindings.map((binding) => ({ ...slotOf(binding), isRequired: false })) } },
  )
  for (const binding of bindings) {
    const type = binding.leaf.type === 'int' ? 'integer' : binding.leaf.type
    const increase = {
      ...binding.leaf,
      type,
      difference: true,
      resolution: undefined,
      calibration: undefined,
    }
    binding.leaf = withFacts(increase, fact('delta', true, binding.property.stated.terms.delta))
  }
  planValuesOf(draft, bindings, { required: false })
  testValues(draft, bindings)
}

export const deltaStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  leafTerms: ['delta'],
  statefulTerms: ['delta'],
  read: planReadings,
  values: { term: 'delta', plan: planDeltas },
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

// What the steps that look between readings share: how a value moves there, and for how long it is known.

import { type Fact, fact, termFacts } from '../core/facts.ts'
import { isNumeric } from '../core/schema.ts'
import type { Settings } from '../core/settings.ts'
import { show } from '../core/text.ts'
import { knownUnit } from '../units/catalogue.ts'
import { areConvertible } from '../units/convert.ts'
import type { Binding } from './binding.ts'
import type { Draft } from './draft.ts'

declare module '../model/model.ts' {
  interface Sensor {
    readonly maxGap?: number
  }
  interface SensorProperty {
    readonly interpolation: 'Hold' | 'Linear'
  }
}

/** Each step that goes by `sc:maxGap` takes it from here, so that `check` knows that it has an effect. */
export function maxGapOf(draft: Draft): number | undefined {
  draft.interpolated.add(draft.sensor)
  return draft.sensor.maxGap
}

/** For a step that waits for a key's next reading, because of the statement of `term` on `node`. */
export function requireMaxGap(draft: Draft, node: Settings, term: string, what: string): void {
  const { sensor, context, problems } = draft
  if (!context.isStatedLive || sensor.stated.terms.maxGap) return
  const message = `${what} waits for the key's next reading, which on a stream may never come. Set sc:maxGap on the sensor, such as "PT1H"`
  problems.add(node, term, message)
}

/** Whether a value follows a straight line from one reading to the next. */
export function isLinear(draft: Draft, { name, leaf, property }: Binding): boolean {
  if (!property) return false
  draft.interpolated.add(property)
  if (property.interpolation !== 'Linear') return false
  if (leaf.depth > 0 || !isNumeric(leaf.type)) {
    const advice = leaf.type === 'any' ? 'Give it a sc:runtimeType or a sc:unit' : 'Use sc:Hold'
    draft.problems.add(
      property,
      'interpolation',
      `sc:Linear takes a single number, and ${show(name)} is none. ${advice}`,
    )
    return false
  }
  if (leaf.unit && areConvertible(knownUnit('REV'), knownUnit(leaf.unit))) {
    const message = `${show(name)} is an angle, and a straight line from 359° to 1° passes 180°. If it turns full circle, use sc:Hold`
    draft.problems.warn(property, 'interpolation', message)
  }
  return true
}

export const interpolationFacts = ({ sensor }: Draft, { property }: Binding): Fact[] => [
  ...fact('linear', property?.interpolation === 'Linear' || undefined, property?.stated.terms.interpolation),
  ...termFacts(sensor, 'maxGap'),
]

export function checkInterpolation({ sensor, bindings, summarised, interpolated, problems }: Draft): void {
  // A step that could not be planned might have given them an effect.
  if (problems.findings.length > 0 || problems.isMisread(sensor)) return
  if (!interpolated.has(sensor))
    problems.noEffect(sensor, ['maxGap'], 'without sc:resample, an aggregate over time, sc:alarm or sc:stuck')
  for (const { property } of [...bindings, ...summarised])
    if (property && !interpolated.has(property))
      problems.noEffect(property, ['interpolation'], 'without sc:resample or sc:TimeWeightedMean')
}

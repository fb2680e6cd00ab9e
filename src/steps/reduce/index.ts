import type { Settings } from '../../core/settings.ts'
import { causesOf } from '../../core/settings.ts'
import type { Draft } from '../../plan/draft.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { keyed } from '../../plan/step.ts'
import { formatDuration } from '../../time/duration.ts'
import type { ReduceStep } from './agent.ts'
import { frequencyReducer } from './agent.ts'

export interface Reduction extends Settings {
  readonly maxSilence?: number
  readonly minInterval?: number
}

declare module '../../model/model.ts' {
  interface Sensor {
    readonly reduce?: Reduction
  }
  interface SensorProperty {
    readonly deadband?: number
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    reduce: Stateful<ReduceStep>
  }
}

function planReduce(draft: Draft): void {
  const { sensor, bindings, problems, flagColumn } = draft
  for (const binding of bindings) {
    if (!binding.property || problems.isMisread(sensor)) continue
    if (!sensor.stated.terms.reduce)
      problems.noEffect(binding.property, ['deadband'], 'unless the sensor has sc:reduce')
    else if (draft.isCounted)
      problems.noEffect(binding.property, ['deadband'], 'on a value that follows a window')
    else if (!draft.isMeasurement(binding))
      problems.noEffect(binding.property, ['deadband'], 'on a key or a constant')
  }
  if (!sensor.reduce) return

  const { maxSilence, minInterval } = sensor.reduce
  const measurements = bindings
    .filter(draft.isMeasurement)
    .filter(({ isHidden, property }) => !isHidden || property?.deadband !== undefined)
  const compared = measurements.map(({ column, property }) => ({ column, deadband: property?.deadband ?? 0 }))
  // A value that turns invalid is news, however little it has moved.
  if (flagColumn !== undefined) compared.push({ column: flagColumn, deadband: 0 })
  // A value that has changed its meaning is just news.
  const slots = { compared: compared.map(({ column }) => ({ facts: draft.slotAt(column).facts })) }
  draft.addStateful({ kind: 'reduce', compared, maxSilence, minInterval }, { slots })

  const silence = maxSilence === undefined ? '' : `, for up to ${formatDuration(maxSilence)}`
  const rate = minInterval === undefined ? '' : `; at most one event in ${formatDuration(minInterval)}`
  const because = causesOf(sensor.reduce, 'maxSilence', 'minInterval')
  draft.note(
    'reduce',
    `unchanged events are held back${silence}${rate}`,
    because[0] ? because : causesOf(sensor, 'reduce'),
  )
  for (const { name, property } of measurements) {
    if (!property?.deadband) continue
    draft.note(
      'reduce',
      `${name} must move by more than ${property.deadband}`,
      causesOf(property, 'deadband'),
    )
  }
}

export const reduceStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  leafTerms: ['deadband'],
  statefulTerms: ['reduce'],
  stream({ bindings }) {
    const reads = bindings.flatMap(({ name, property }) => (property?.deadband === undefined ? [] : name))
    return [{ reads, plan: planReduce }]
  },
  operators: {
    reduce: keyed({
      agent: frequencyReducer,
      version: 1,
      carryOver: ({ time, values }, remap) => ({ time, values: remap('compared', values) }),
      isSkippedByLateRetry: true,
    }),
  },
}

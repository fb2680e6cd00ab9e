import { UsageError } from '../core/errors.ts'
import { listOf } from '../core/text.ts'
import { DESCRIBERS, type Notation } from '../export/index.ts'
import type { SensorPlan } from '../plan/plan.ts'
import type { StreamQuality } from '../plan/step.ts'
import { planModel, STANDARD_OUTPUT } from '../planner/planner.ts'
import type { LoadedModel } from './load.ts'

/** Which sensor `describe` describes, and in which notation. */
export interface DescribeOptions {
  /** Needed when several sensors publish. */
  readonly sensor?: string
  /** The default is Turtle. */
  readonly as?: Notation
  /** A run's report, whose measured frequency and latency go into the description. */
  readonly report?: { readonly sensors: Readonly<Record<string, StreamQuality | undefined>> }
}

export function publishingSensors({ model, catalogue }: LoadedModel, sensor?: string): SensorPlan[] {
  const { pipelines } = planModel(model, catalogue, { sensor, sinks: [STANDARD_OUTPUT] })
  return pipelines.flatMap(({ sensors }) => sensors.filter(({ sinks }) => sinks.length > 0))
}

/** The one that is named, or else the only one that publishes. */
export function onlySensor(loaded: LoadedModel, sensor?: string): SensorPlan {
  const [plan, ...others] = publishingSensors(loaded, sensor)
  if (others.length === 0) return plan
  throw new UsageError(`choose a sensor with --sensor: ${listOf([...loaded.sensors], 'or')}`)
}

/**
 * What a sensor's consumers are promised.
 *
 * @example
 * const schema = JSON.parse(describe(await load('rig.ttl'), { as: 'json-schema' }))
 */
export function describe(
  loaded: LoadedModel,
  { sensor, as = 'turtle', report }: DescribeOptions = {},
): string {
  const plan = onlySensor(loaded, sensor)
  return DESCRIBERS[as](plan, loaded, report?.sensors[plan.name])
}

import type { Sensor } from '../model/model.ts'
import { type Context, Draft, type Upstream } from './draft.ts'
import { planAdmission } from './stages/admit.ts'
import { draftCombination } from './stages/combine.ts'
import { planComputed } from './stages/compute.ts'
import { planDedupe } from './stages/dedupe.ts'
import { checkOnInvalid, planFilter } from './stages/filter.ts'
import { planIdentity } from './stages/identity.ts'
import { planLookups } from './stages/lookup.ts'
import { planMaps } from './stages/map.ts'
import { planClockGuard, planDelay, planOrder, planSort } from './stages/order.ts'
import { planPrevious } from './stages/previous.ts'
import { planReduce } from './stages/reduce.ts'
import { planStructure } from './stages/structure.ts'
import { checkTimeTerms } from './stages/time-terms.ts'
import { unite } from './stages/union.ts'
import { planValues } from './stages/values.ts'
import { planWindow } from './stages/window.ts'

function planSchemaAgent(draft: Draft): void {
  draft.steps.push({ kind: 'schema', timeColumn: draft.timeColumn })
  draft.note('schema', 'measures frequency and latency, and reports drift')
}

// The order of work. The first stages look at one record at a time, and a union runs them for each source.
const RECORD_STAGES = [
  planAdmission,
  planStructure,
  planIdentity,
  planMaps,
  planValues,
  planLookups,
  planComputed,
  planFilter,
]
const STREAM_STAGES = [
  checkOnInvalid,
  planDedupe,
  planOrder,
  planPrevious,
  planReduce,
  planSchemaAgent,
  planDelay,
  planWindow,
  checkTimeTerms,
]

function apply(draft: Draft, stages: readonly ((draft: Draft) => void)[]): Draft {
  for (const stage of stages) stage(draft)
  return draft
}

/** Infers a sensor's steps from the difference between what it reads and what it promises. */
export function draftSensor(
  sensor: Sensor,
  sources: readonly Upstream[],
  context: Context,
): Draft | undefined {
  if (sensor.combine) {
    const draft = draftCombination(sensor, sources, context)
    return draft && apply(draft, [...RECORD_STAGES, ...STREAM_STAGES])
  }
  const draft = unite(sources.map((source) => apply(new Draft(sensor, source, context), RECORD_STAGES)))
  return apply(draft, [planClockGuard, planSort, ...STREAM_STAGES])
}

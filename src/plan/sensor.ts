import type { Sensor } from '../model/model.ts'
import { type Context, Draft, type Upstream } from './draft.ts'
import { planAdmission } from './stages/admit.ts'
import { planAgents } from './stages/agents.ts'
import { draftCombination } from './stages/combine.ts'
import { planComputed } from './stages/compute.ts'
import { planDedupe } from './stages/dedupe.ts'
import { planDeltas, planReadings } from './stages/delta.ts'
import { checkOnInvalid, planFilter, planRawFilter } from './stages/filter.ts'
import { planIdentity } from './stages/identity.ts'
import { planLookups } from './stages/lookup.ts'
import { planMaps } from './stages/map.ts'
import { planClockGuard, planDelay, planOrder, planSort } from './stages/order.ts'
import { checkPivotKeys, planPivot } from './stages/pivot.ts'
import { planPrevious } from './stages/previous.ts'
import { planReduce } from './stages/reduce.ts'
import { planSilence } from './stages/silence.ts'
import { planStructure } from './stages/structure.ts'
import { checkTimeTerms } from './stages/time-terms.ts'
import { unite } from './stages/union.ts'
import { planUnpivot } from './stages/unpivot.ts'
import { planValues } from './stages/values.ts'
import { planWindow } from './stages/window.ts'

function planSchemaAgent(draft: Draft): void {
  draft.steps.push({ kind: 'schema', timeColumn: draft.timeColumn })
  draft.note('schema', 'measures frequency and latency, and reports drift')
}

// The order of work. The first stages look at one record at a time, and a union runs them for each source.
const READING_STAGES = [planAdmission, planStructure, planIdentity, planMaps, planReadings, planValues]
const DERIVING_STAGES = [planLookups, planComputed, planFilter]
const RECORD_STAGES = [...READING_STAGES, ...DERIVING_STAGES]
const STREAM_STAGES = [
  planDedupe,
  planOrder,
  planDeltas,
  planPrevious,
  planReduce,
  planAgents,
  checkOnInvalid,
  planSchemaAgent,
  planDelay,
  planWindow,
  planUnpivot,
  planSilence,
  checkTimeTerms,
]

type Stage = (draft: Draft) => void

function apply(draft: Draft, stages: readonly Stage[]): Draft {
  for (const stage of stages) stage(draft)
  return draft
}

/** Infers a sensor's steps from the difference between what it reads and what it promises. */
export function draftSensor(
  sensor: Sensor,
  sources: readonly Upstream[],
  context: Context,
): Draft | undefined {
  const united = (stages: readonly Stage[]) =>
    apply(unite(sources.map((source) => apply(new Draft(sensor, source, context), stages))), [
      planClockGuard,
      planSort,
    ])
  if (sensor.combine && sensor.pivot)
    return context.problems.add(sensor, 'pivot', 'sc:pivot and sc:combine need a sensor each')
  if (sensor.pivot)
    return apply(united([...READING_STAGES, planRawFilter]), [
      planPivot,
      ...DERIVING_STAGES,
      checkPivotKeys,
      ...STREAM_STAGES,
    ])
  if (sensor.combine) {
    const draft = draftCombination(sensor, sources, context)
    return draft && apply(draft, [...RECORD_STAGES, ...STREAM_STAGES])
  }
  return apply(united(RECORD_STAGES), STREAM_STAGES)
}

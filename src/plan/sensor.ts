import type { Sensor } from '../model/model.ts'
import { Draft, type Upstream } from './draft.ts'
import type { Problems } from './problems.ts'
import { planAdmission } from './stages/admit.ts'
import { planFilter } from './stages/filter.ts'
import { planIdentity } from './stages/identity.ts'
import { planReduce } from './stages/reduce.ts'
import { planStructure } from './stages/structure.ts'
import { planValues } from './stages/values.ts'
import { planWindow } from './stages/window.ts'

function planSchemaAgent(draft: Draft): void {
  draft.steps.push({ kind: 'schema', timeColumn: draft.timeColumn })
  draft.note('schema', 'measures frequency and latency, and reports drift')
}

/** The order of work. */
const STAGES = [
  planAdmission,
  planStructure,
  planIdentity,
  planValues,
  planFilter,
  planReduce,
  planSchemaAgent,
  planWindow,
]

/** Infers a sensor's steps from the difference between what it reads and what it promises. */
export function draftSensor(sensor: Sensor, upstream: Upstream, problems: Problems): Draft {
  const draft = new Draft(sensor, upstream, problems)
  for (const stage of STAGES) stage(draft)
  return draft
}

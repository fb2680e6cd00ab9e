import type { Sensor } from '../model/model.ts'
import type { Context, Draft, Upstream } from '../plan/draft.ts'
import type { Phases } from '../plan/step.ts'
import { draftUnion } from '../steps/union/index.ts'
import { planRecordValues, planStream } from './order-of-work.ts'
import { checkTimeTerms } from './time-terms.ts'

function run(phase: 'read' | 'derive' | 'merge' | 'check', draft: Draft): Draft {
  for (const step of draft.context.steps) step[phase]?.(draft)
  return draft
}

const PHASES: Phases = {
  read: (draft) => run('read', draft),
  derive(draft) {
    planRecordValues(draft)
    return run('derive', draft)
  },
  merge: (draft) => run('merge', draft),
}

/** Infers a sensor's steps from the difference between what it reads and what it promises. */
export function draftSensor(
  sensor: Sensor,
  sources: readonly Upstream[],
  context: Context,
): Draft | undefined {
  const [way, other] = context.steps.flatMap(({ merging }) =>
    merging && sensor.stated.terms[merging.term] ? merging : [],
  )
  if (other)
    return context.problems.add(sensor, way.term, `sc:${way.term} and sc:${other.term} need a sensor each`)
  const draft = (way?.draft ?? draftUnion)(sensor, sources, context, PHASES)
  if (!draft) return undefined
  planStream(draft)
  checkTimeTerms(run('check', draft))
  return draft
}

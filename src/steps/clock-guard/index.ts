import { causesOf } from '../../core/settings.ts'
import type { Draft } from '../../plan/draft.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { formatDuration } from '../../time/duration.ts'
import type { ClockGuardStep } from './agent.ts'
import { createClockGuard } from './agent.ts'

declare module '../../model/model.ts' {
  interface Sensor {
    readonly maxClockSkew: number
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    clockGuard: ClockGuardStep
  }
}

function planClockGuard(draft: Draft): void {
  const { sensor, context, timeColumn } = draft
  if (!context.isLive || !context.keepsState || draft.isStampedOnArrival) return
  draft.steps.push({ kind: 'clockGuard', timeColumn, maxSkew: sensor.maxClockSkew })
  const text = `events over ${formatDuration(sensor.maxClockSkew)} ahead of the clock are rejected`
  draft.note('guard', text, causesOf(sensor, 'maxClockSkew'))
}

export const clockGuardStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  merge: planClockGuard,
  operators: {
    clockGuard: { create: (step, { outcomes, clock }) => createClockGuard(step, outcomes, clock) },
  },
}

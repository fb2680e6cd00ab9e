import type { Settings } from '../../core/settings.ts'
import { isSound } from '../../model/model.ts'
import type { Described } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { maxGapOf } from '../../plan/interpolation.ts'
import type { Stateful } from '../../plan/plan.ts'
import { keyed, type StepDefinition } from '../../plan/step.ts'
import { formatDuration } from '../../time/duration.ts'
import { testValues } from '../filter/index.ts'
import { planVerdict } from '../filter/verdicts.ts'
import { type StuckStep, stuck } from './agent.ts'

declare module '../../model/model.ts' {
  interface SensorProperty {
    readonly stuck?: Settings & { readonly after: number }
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    stuck: Stateful<StuckStep>
  }
}

function planStuck(draft: Draft, ready: readonly Described[]): void {
  const planned = ready.flatMap((binding) => {
    const { stuck: terms } = binding.property
    if (!terms || !isSound(terms)) return []
    const { after } = terms
    const tested = planVerdict(draft, binding, 'stuck', `changes within ${formatDuration(after)}`)
    return tested ? { ...tested, after } : []
  })
  const tests = planned.map(({ slot, ...test }) => test)
  draft.addStateful(
    { kind: 'stuck', tests, maxGap: maxGapOf(draft) },
    { slots: { tests: planned.map(({ slot }) => slot) } },
  )
  testValues(draft, ready)
}

export const stuckStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  leafTerms: ['stuck'],
  statefulTerms: ['stuck'],
  values: { term: 'stuck', onlyTests: true, plan: planStuck },
  operators: {
    stuck: keyed({
      agent: stuck,
      version: 1,
      carryOver: (saved, remap) => remap('tests', saved),
      isSkippedByLateRetry: true,
    }),
  },
}

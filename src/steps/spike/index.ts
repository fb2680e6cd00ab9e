import type { Settings } from '../../core/settings.ts'
import { isSound } from '../../model/model.ts'
import type { Described } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import type { Stateful } from '../../plan/plan.ts'
import { keyed, type StepDefinition } from '../../plan/step.ts'
import { testValues } from '../filter/index.ts'
import { planVerdict } from '../filter/verdicts.ts'
import { type SpikeStep, spike } from './agent.ts'

declare module '../../model/model.ts' {
  interface SensorProperty {
    readonly spike?: Settings & { readonly size: number; readonly deviation: number }
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    spike: Stateful<SpikeStep>
  }
}

function planSpike(draft: Draft, ready: readonly Described[]): void {
  const planned = ready.flatMap((binding) => {
    const { spike: terms } = binding.property
    if (!terms || !isSound(terms)) return []
    const { size, deviation } = terms
    const tested = planVerdict(
      draft,
      binding,
      'spike',
      `is within ${deviation} of the median of its last ${size}`,
    )
    return tested ? { ...tested, size, deviation } : []
  })
  const tests = planned.map(({ slot, ...test }) => test)
  draft.addStateful({ kind: 'spike', tests }, { slots: { tests: planned.map(({ slot }) => slot) } })
  testValues(draft, ready)
}

export const spikeStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  leafTerms: ['spike'],
  statefulTerms: ['spike'],
  values: { term: 'spike', onlyTests: true, plan: planSpike },
  operators: {
    spike: keyed({
      agent: spike,
      version: 1,
      carryOver: (saved, remap) => remap('tests', saved),
      isSkippedByLateRetry: true,
    }),
  },
}

import { termFacts } from '../../core/facts.ts'
import type { Settings } from '../../core/settings.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf } from '../../core/text.ts'
import { isSound } from '../../model/model.ts'
import { findByName } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { keyed } from '../../plan/step.ts'
import { formatDuration } from '../../time/duration.ts'
import type { DedupeStep } from './agent.ts'
import { dedupe } from './agent.ts'

export interface Deduplication extends Settings {
  readonly within: number
  readonly on: readonly string[]
}

declare module '../../model/model.ts' {
  interface Sensor {
    readonly dedupe?: Deduplication
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    dedupe: Stateful<DedupeStep>
  }
}

function planDedupe(draft: Draft, dedupe: Deduplication): void {
  const named = dedupe.on.flatMap((name) => draft.valueNamed(name, dedupe, 'on') ?? [])
  const compared =
    dedupe.on.length > 0
      ? named
      : [...draft.keyColumns, draft.timeColumn].flatMap((column) =>
          draft.bindings.filter((each) => each.column === column),
        )
  const keying = { keyColumns: compared.map(({ column }) => column), keysAreEvents: true }
  draft.addStateful({ kind: 'dedupe', within: dedupe.within }, { keying, facts: termFacts(dedupe, 'within') })
  const text = `the same ${listOf(compared.map(({ name }) => name))} within ${formatDuration(dedupe.within)} is a duplicate`
  draft.note('dedupe', text, causesOf(dedupe, 'within', 'on'))
}

export const dedupeStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  statefulTerms: ['dedupe'],
  stream({ sensor: { dedupe }, bindings }) {
    if (!dedupe || !isSound(dedupe)) return []
    // A counter is compared as it was read, so that a duplicate never reaches its delta.
    const reads = dedupe.on.filter((name) => findByName(bindings, name)?.pending[0] !== 'delta')
    return [{ reads, plan: (draft) => planDedupe(draft, dedupe) }]
  },
  operators: { dedupe: keyed({ agent: dedupe, version: 1, isSkippedByLateRetry: true }) },
}

import { fact } from '../../core/facts.ts'
import { causesOf } from '../../core/settings.ts'
import type { Described } from '../../plan/binding.ts'
import { giveUp } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { valueFacts, withFacts } from '../../plan/identity.ts'
import { SPECIFICATION_TERMS } from '../../plan/specifications.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { keyed, readsOf } from '../../plan/step.ts'
import { planValuesOf } from '../convert/index.ts'
import type { PreviousStep } from './agent.ts'
import { previous } from './agent.ts'

declare module '../../model/model.ts' {
  interface SensorProperty {
    readonly previous?: string
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    previous: Stateful<PreviousStep>
  }
}

function planPrevious(draft: Draft, followers: readonly Described[]): void {
  const pairs = followers.flatMap((binding) => {
    const { property, name, column } = binding
    const followed =
      property.previous === undefined ? undefined : draft.valueNamed(property.previous, property, 'previous')
    if (!followed) {
      giveUp(binding)
      return []
    }
    const checks = [...SPECIFICATION_TERMS, 'required', 'functionality', 'onInvalid']
    draft.problems.noEffect(property, checks, `on a previous value. Set it on "${followed.name}"`)
    const leaf = { ...followed.leaf, column, constant: undefined, promised: undefined }
    binding.leaf = withFacts(leaf, fact('previous', true, property.stated.terms.previous))
    draft.note(
      'previous',
      `${name} is ${followed.name} of the key's previous event`,
      causesOf(property, 'previous'),
    )
    return {
      copy: { from: followed.column, into: column },
      slot: { name: followed.name, facts: valueFacts(followed) },
    }
  })
  if (pairs.length === 0) return
  const slots = { copies: pairs.map(({ slot }) => slot) }
  draft.addStateful({ kind: 'previous', copies: pairs.map(({ copy }) => copy) }, { slots })
  planValuesOf(draft, followers)
}

export const previousStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  statefulTerms: ['previous'],
  values: {
    term: 'previous',
    placeholder: () => ({ depth: 0, type: 'any' }),
    reads: (draft, property) =>
      readsOf(draft, property, 'previous', property.previous ? [property.previous] : []),
    plan: planPrevious,
  },
  operators: {
    previous: keyed({ agent: previous, version: 1, carryOver: (values, remap) => remap('copies', values) }),
  },
}

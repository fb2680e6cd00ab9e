// A step that tests a value against earlier ones only gives its verdict. The filter then applies sc:onInvalid.

import { fact } from '../../core/facts.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import type { Described } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { type Slot, valueFacts } from '../../plan/identity.ts'

export interface Tested {
  readonly column: number
  /** Gets the reason why the value is invalid, or null. */
  readonly verdictColumn: number
}

/** `text` says what the value must be, after its name. Undefined if the value cannot be tested. */
export function planVerdict(
  draft: Draft,
  binding: Described,
  term: string,
  text: string,
): (Tested & { slot: Slot }) | undefined {
  const { name, column, leaf, property } = binding
  if (leaf.depth > 0 || !draft.isMeasurement(binding))
    return draft.problems.add(
      property,
      term,
      `sc:${term} takes one measured value outside any list, and ${show(name)} is none`,
    )
  const verdictColumn = draft.addColumn({ constant: null })
  binding.verdicts = [
    ...(binding.verdicts ?? []),
    { column: verdictColumn, text, because: causesOf(property, term) },
  ]
  return { column, verdictColumn, slot: { name, facts: [...valueFacts(binding), ...fact(term, true)] } }
}

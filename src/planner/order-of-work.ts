// Plans each step as soon as all that it reads is known. Of those that are ready, the first in the list goes first.

import { Unusable } from '../core/errors.ts'
import { show } from '../core/text.ts'
import type { Binding, Described } from '../plan/binding.ts'
import { giveUp } from '../plan/binding.ts'
import type { Draft } from '../plan/draft.ts'
import type { StepDefinition } from '../plan/step.ts'

/** A name with a dot that no value has yet may be a result of a task to come, such as `window.count`. */
function isKnown(draft: Draft, name: string, mayStillCome: boolean): boolean {
  const found = draft.findValue(name)
  if (found instanceof Unusable) return !(mayStillCome && name.includes('.'))
  return !found || found.pending.length === 0
}

function planReadyValues(draft: Draft, { values }: StepDefinition, mayStillCome: boolean): boolean {
  const ready = draft.bindings.filter(
    (binding) =>
      values &&
      binding.pending[0] === values.term &&
      draft.readsOf(binding).every(({ name }) => isKnown(draft, name, mayStillCome)),
  )
  if (ready.length === 0) return false
  for (const binding of ready) binding.pending = binding.pending.slice(1)
  values?.plan(draft, ready as Described[])
  return true
}

/** Reports each value that would have to be known before itself, and gives up on it. */
function refuseCycles(draft: Draft): void {
  const [begun, done] = [new Set<Binding>(), new Set<Binding>()]
  function visit(binding: Binding): void {
    begun.add(binding)
    for (const { name, refuse } of draft.readsOf(binding)) {
      const found = draft.findValue(name)
      if (!found || found instanceof Unusable || done.has(found)) continue
      if (!begun.has(found)) visit(found)
      else {
        refuse(`${show(name)} would be computed from itself`)
        giveUp(binding)
      }
    }
    done.add(binding)
  }
  for (const binding of draft.bindings) if (!done.has(binding)) visit(binding)
}

const givesResults = ({ sensor, context }: Draft) =>
  context.steps.some(({ resultsTerm }) => resultsTerm && sensor.stated.terms[resultsTerm])

/** Plans the values that one record alone decides. */
export function planRecordValues(draft: Draft): void {
  refuseCycles(draft)
  const stateless = draft.context.steps.filter(({ statefulTerms }) => !statefulTerms)
  while (stateless.some((step) => planReadyValues(draft, step, givesResults(draft))));
}

/** Plans all other values, and the tasks. */
export function planStream(draft: Draft): void {
  const { steps } = draft.context
  for (const { name, column, pending, property } of draft.bindings) {
    if (pending.length === 0 || !property || !draft.keyColumns.includes(column)) continue
    const message = `a key must follow from its record alone, and ${show(name)} depends on earlier events`
    if (!property.stated.terms.previous && !property.delta)
      draft.problems.add(property, 'functionality', message)
  }
  const tasks = new Map(steps.map((step) => [step, [...(step.stream?.(draft) ?? [])]]))
  const mayStillCome = () =>
    givesResults(draft) && steps.some((step) => step.resultsTerm && tasks.get(step)?.length)

  function planReadyTask(step: StepDefinition): boolean {
    const waiting = tasks.get(step) ?? []
    const isReady =
      waiting[0] && (waiting[0].reads ?? []).every((name) => isKnown(draft, name, mayStillCome()))
    if (isReady) waiting.shift()?.plan(draft)
    return Boolean(isReady)
  }

  while (steps.some((step) => planReadyValues(draft, step, mayStillCome()) || planReadyTask(step)));
}

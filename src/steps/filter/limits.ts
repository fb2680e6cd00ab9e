// Bounds that another property gives, such as each device's own from a table.

import { Unusable } from '../../core/errors.ts'
import { isNumeric } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { isSound, type SensorProperty } from '../../model/model.ts'
import type { Described } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { referredBounds } from '../../plan/specifications.ts'
import { IDENTITY } from '../../units/convert.ts'
import { referredNumber } from '../convert/reference.ts'
import type { Limit } from './agent.ts'

const soundBounds = (property: SensorProperty) =>
  referredBounds(property).filter(({ reference }) => isSound(reference))

export const limitNames = (property: SensorProperty) =>
  soundBounds(property).map(({ reference }) => reference.from)

export const areLimitsKnown = (draft: Draft, property: SensorProperty) =>
  limitNames(property).every((name) => {
    const found = draft.findValue(name)
    return !found || (!(found instanceof Unusable) && found.pending.length === 0)
  })

export function limitsOf(draft: Draft, { name, leaf, property }: Described): Limit[] {
  const { problems } = draft
  return soundBounds(property).flatMap(({ term, reference }): Limit | [] => {
    const found = draft.valueNamed(reference.from, reference, 'from')
    if (!found) return []
    const limit = { term, name: found.name, column: found.column }
    if (found.property === property) problems.add(reference, 'from', `${show(name)} cannot be its own bound`)
    else if (leaf.type === 'dateTime' && found.leaf.type === 'dateTime') return { ...limit, linear: IDENTITY }
    else if (!isNumeric(leaf.type))
      problems.add(property, term, `sc:${term} holds a number against a number, or a time against a time`)
    else {
      const linear = referredNumber(draft, reference, found, leaf)
      if (linear) return { ...limit, linear }
    }
    return []
  })
}

/** A bound that never came to be known names nothing, or what is known only once its value is gone. */
export function checkLimits(draft: Draft): void {
  for (const { name, property, hasMetLimits, isBroken } of [...draft.bindings, ...draft.summarised]) {
    if (!property || hasMetLimits || isBroken) continue
    for (const { reference } of soundBounds(property))
      if (
        draft.valueNamed(reference.from, reference, 'from') &&
        draft.summarised.some((each) => each.property === property)
      )
        draft.problems.add(
          reference,
          'from',
          `this is known only after the window, and ${show(name)} is tested before`,
        )
  }
}

import { isNumeric, type Leaf } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import type { Reference } from '../../model/model.ts'
import type { Binding } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible, conversion, IDENTITY, type Linear, whyNotConvertible } from '../../units/convert.ts'
import { makeNumeric } from './index.ts'

/** Makes numbers of the value that a reference names, and gives their way to a unit. With none, they are in it. */
export function referredNumber(
  draft: Draft,
  reference: Reference,
  found: Binding,
  to: Pick<Leaf, 'unit' | 'difference'>,
): Linear | undefined {
  const refuse = (why: string) => draft.problems.add(reference, 'from', why)
  makeNumeric(draft, found)
  const { type, unit, difference } = found.leaf
  if (!isNumeric(type)) return refuse(`${show(found.name)} is an xsd:${type}, and a number is needed here`)
  if (!unit) return IDENTITY
  if (!to.unit)
    return refuse(`${show(found.name)} is in unit:${unit}, but the value that it is for has no sc:unit`)
  const [own, wanted] = [unit, to.unit].map(knownUnit)
  if (!areConvertible(own, wanted)) return refuse(whyNotConvertible(own, wanted))
  if (difference && !to.difference && (own.offset || wanted.offset))
    return refuse(`${show(found.name)} is a difference, and the value that it is for is not`)
  return conversion(own, wanted, to.difference)
}

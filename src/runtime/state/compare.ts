// Holds the identity of a step or a feed to the fingerprint that its state was saved with.

import { formatPlace } from '../../core/errors.ts'
import type { Fact } from '../../core/facts.ts'
import { show } from '../../core/text.ts'
import type { Remap, Slot, StateIdentity } from '../../plan/identity.ts'
import type { SavedFact, SavedSlot, StepFingerprint } from './fingerprints.ts'
import { digestOfFact } from './fingerprints.ts'
import { FORMAT_1 } from './format-1.ts'

const digestsOf = (saved: readonly SavedFact[]) => saved.map(([digest]) => digest).join()

/** The statements that differ, each as a line of a message. Undefined if the facts are as they were. */
export function differences(saved: readonly SavedFact[], facts: readonly Fact[]): string[] | undefined {
  const digests = facts.map(digestOfFact)
  if (digestsOf(saved) === digests.join()) return undefined
  if (saved.includes(FORMAT_1))
    return [
      'Its state has format 1. To carry it over a change, first run this version once with the model as it was',
    ]
  const known = new Set(saved.map(([digest]) => digest))
  const stated = (some: readonly Fact[]) =>
    some.flatMap(({ cause }) => (cause ? `${formatPlace(cause)}: ${cause.text}` : []))
  const added = stated(facts.filter((_, i) => !known.has(digests[i])))
  const removed = saved.flatMap(([digest, text]) =>
    text && !digests.includes(digest) ? `it no longer has ${text}` : [],
  )
  const moved = stated(facts.filter((_, i) => saved[i]?.[0] !== digests[i]))
  return [...new Set([added, removed, moved].find((lines) => lines.length > 0))]
}

interface Matching {
  /** For each slot, the saved one that has its values. */
  readonly places: (number | undefined)[]
  /** Why the state is void, if it is. */
  readonly reasons: string[]
}

function matchSlots(saved: readonly SavedSlot[], slots: readonly Slot[]): Matching {
  const meanings = saved.map(({ facts }) => digestsOf(facts))
  const reasons: string[] = []
  const current = slots.map(({ facts }) => facts.map(digestOfFact).join())
  const unchanged = slots.map((slot, at) =>
    saved.findIndex(({ name }, i) => name !== undefined && name === slot.name && meanings[i] === current[at]),
  )
  // A second value of the same origin may have another range, so it is new rather than renamed.
  const free = new Set([...saved.keys()].filter((i) => !unchanged.includes(i)))
  const places = slots.map((slot, i) => {
    if (unchanged[i] >= 0) return unchanged[i]
    const renamed = [...free].find((place) => meanings[place] === current[i])
    if (renamed !== undefined && free.delete(renamed)) return renamed
    const { name, facts, isRequired } = slot
    const namesake = name === undefined ? -1 : saved.findIndex((each) => each.name === name)
    if (namesake >= 0)
      reasons.push(`${show(name)} means something else`, ...(differences(saved[namesake].facts, facts) ?? []))
    else if (isRequired)
      reasons.push(`${show(name)} is new and required, and the events that it holds lack it`)
    return undefined
  })
  return { places, reasons }
}

/** How a step's saved values get into today's slots, or the reasons why they cannot. */
export function compareStep(saved: StepFingerprint, { facts, slots }: StateIdentity) {
  const own = differences(saved.facts, facts)
  const lists = new Map(
    Object.entries(slots).map(([list, each]) => [list, matchSlots(saved.slots[list] ?? [], each)]),
  )
  const ofSlots = [...lists].flatMap(([list, { reasons }]) => (own && list !== 'selectors' ? [] : reasons))
  const reasons = [...new Set([...ofSlots, ...(own ?? [])])]
  const places = (list: string) => lists.get(list)?.places ?? []
  const values = <Value>(list: string, old: readonly Value[]) =>
    places(list).map((place, i) => {
      const { initial = null, isConstant, facts } = slots[list][i]
      return (place === undefined || isConstant || facts.length === 0 ? initial : old[place]) as Value
    })
  const isNew = (list: string) => (slot: Slot, i: number) =>
    places(list)[i] === undefined && slot.facts.length > 0
  const added = Object.entries(slots).flatMap(([list, each]) =>
    list === 'selectors' ? [] : each.filter(isNew(list)),
  )
  const isFamiliar = Object.keys(slots).some(
    (list) => list !== 'selectors' && places(list).some((place) => place !== undefined),
  )
  const remap: Remap = Object.assign(values, { places })
  return { isChanged: own !== undefined || reasons.length > 0, isFamiliar, reasons, remap, added }
}

// What a step's saved state means. A changed model is held to it before the state is used.

import type { Fact } from '../core/facts.ts'
import { fact } from '../core/facts.ts'
import type { Cell, Leaf } from '../core/schema.ts'
import { isFloat } from '../core/schema.ts'
import type { Settings } from '../core/settings.ts'
import { nameOf, type RawModel } from '../model/model.ts'
import { CASTS } from '../scalars/casts.ts'

/** One value that a step remembers. */
export interface Slot {
  /** If the slot of this name gets other facts, the step has changed. A slot with no name is then just new. */
  readonly name?: string
  readonly facts: readonly Fact[]
  /** What saved state gets for a new slot, if not null. */
  readonly initial?: Cell
  /** Saved state gets `initial` even if the slot is not new. */
  readonly isConstant?: boolean
  /** Saved state cannot do without it, so the step has changed if it is new. */
  readonly isRequired?: boolean
}

/** Decides which series the events belong to. */
export interface Selector extends Slot {
  /** The facts of values that name the series. With one of them for a key, the state does not depend on it. */
  readonly namedBy?: readonly Fact[]
}

export interface StateIdentity {
  /** The state is void once one of them changes. */
  readonly facts: readonly Fact[]
  /** Lists whose slots may be added, removed, renamed and reordered. */
  readonly slots: Readonly<Record<string, readonly Slot[]>>
}

/** Brings one list of saved values into the order of today's slots. */
export interface Remap {
  <Value>(list: string, saved: readonly Value[]): Value[]
  /** For each of today's slots, its place in the saved list, unless it is new. */
  places(list: string): readonly (number | undefined)[]
}

/** For a column that holds nothing that a later step reads. */
export const UNUSED_SLOT: Slot = { facts: [] }

/** What saved state knows a raw data model by. */
export const idOfRaw = (raw: RawModel) => (raw.stated.id.startsWith('_:') ? nameOf(raw) : raw.stated.id)

export const withFacts = (leaf: Leaf, ...facts: (readonly Fact[])[]): Leaf => ({
  ...leaf,
  facts: [...(leaf.facts ?? []), ...facts.flat()],
})

/** How a value comes about, and its type at this point of the steps. */
export const valueFacts = ({ leaf, property }: { leaf: Leaf; property?: Settings }): Fact[] => [
  ...(leaf.facts ?? []),
  ...fact(
    'type',
    [isFloat(leaf.type) ? 'double' : leaf.type, leaf.depth],
    property?.stated.terms.runtimeType,
  ),
]

export function slotOf(value: { name: string; leaf: Leaf; property?: Settings }): Slot {
  const { constant, type, required } = value.leaf
  if (constant === undefined) return { name: value.name, facts: valueFacts(value), isRequired: required }
  return { facts: [], initial: CASTS[type](constant) as Cell, isConstant: true }
}

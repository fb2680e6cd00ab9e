// What saved state was made for, as it is kept beside that state. Line numbers, limits and sinks are no part of it.

import { withoutCredentials } from '../../core/credentials.ts'
import { digestOf } from '../../core/digest.ts'
import type { Fact } from '../../core/facts.ts'
import { fact, termFacts } from '../../core/facts.ts'
import type { Settings } from '../../core/settings.ts'
import type { Shard } from '../../core/source.ts'
import type { History } from '../../plan/draft.ts'
import type { Slot } from '../../plan/identity.ts'
import type { FeedPlan, StatefulStep } from '../../plan/plan.ts'
import { operatorOf } from '../../steps/index.ts'
import type { ReplayOptions } from '../feed/replay.ts'

/** A digest, so that no secret is saved, and the statement as messages show it. */
export type SavedFact = readonly [digest: string, statement?: string]

export interface SavedSlot {
  readonly name?: string
  readonly facts: readonly SavedFact[]
  /** A digest of a constant's value. */
  readonly constant?: string
}

export interface StepFingerprint extends History {
  /** For messages. */
  readonly name: string
  /** Of the shape of its entries. */
  readonly version: number
  readonly facts: readonly SavedFact[]
  readonly slots: Readonly<Record<string, readonly SavedSlot[]>>
}

export interface FeedFingerprint {
  readonly name: string
  /** What is read. */
  readonly source: readonly SavedFact[]
  /** Which of its records are read, and what tells them apart, since a position in a file is a count of them. */
  readonly reading: readonly SavedFact[]
}

export type Fingerprint = StepFingerprint | FeedFingerprint

/** The facts of a feed, before they are digested. */
export interface FeedIdentity {
  readonly source: readonly Fact[]
  readonly reading: readonly Fact[]
}

/** What a run reads of its feeds. */
export type Reading = Pick<ReplayOptions, 'from' | 'to'> & { readonly shard?: Shard }

export const digestOfFact = ({ text }: Fact) => digestOf(text, 16)

export function savedFact(each: Fact): SavedFact {
  return each.cause ? [digestOfFact(each), each.cause.text] : [digestOfFact(each)]
}

const savedSlot = ({ name, facts, isConstant, initial }: Slot): SavedSlot => ({
  ...(name !== undefined && { name }),
  facts: facts.map(savedFact),
  ...(isConstant && { constant: digestOf(String(initial), 16) }),
})

export const stepFingerprint = (sensor: string, step: StatefulStep): StepFingerprint => ({
  name: `the ${step.stateName} step of ${sensor}`,
  version: operatorOf(step).state?.version ?? 1,
  facts: step.identity.facts.map(savedFact),
  slots: Object.fromEntries(
    Object.entries(step.identity.slots).map(([list, slots]) => [list, slots.map(savedSlot)]),
  ),
})

/** `term` may lead into a node, as `since.nextFrom` does. */
function positionFact(protocol: Settings, term: string): Fact[] {
  const [first, inner] = term.split('.')
  const value = protocol[first as keyof Settings] as unknown
  if (inner) return value ? termFacts(value as Settings, inner) : []
  return fact(
    term,
    typeof value === 'string' ? withoutCredentials(value) : value,
    protocol.stated.terms[term],
  )
}

export function feedIdentity(feed: FeedPlan, { from, to, shard }: Reading): FeedIdentity {
  const { protocol, format, finite, positionTerms = ['path', 'url'], countingTerms = [] } = feed
  const counting = ['type', ...countingTerms].filter(
    (term) => 'path' in protocol && format[term as keyof Settings],
  )
  return {
    source: [
      ...termFacts(protocol, 'type'),
      ...fact('fleet', feed.fleet && true),
      ...positionTerms.flatMap((term) => positionFact(protocol, term)),
    ],
    reading: [
      ...termFacts(format, ...counting),
      ...fact('finite', finite),
      ...fact('--from', from),
      ...fact('--to', to),
      ...fact('--shard', shard),
    ],
  }
}

export const feedFingerprint = ({ name }: FeedPlan, { source, reading }: FeedIdentity): FeedFingerprint => ({
  name: `the input ${name}`,
  source: source.map(savedFact),
  reading: reading.map(savedFact),
})

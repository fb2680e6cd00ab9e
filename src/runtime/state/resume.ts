// Decides whether a plan can go on from what a store holds.

import { isDeepStrictEqual } from 'node:util'
import type { StateEntry } from '../../core/agent.ts'
import { UsageError } from '../../core/errors.ts'
import type { History } from '../../plan/draft.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import type { Overrides } from '../../planner/planner.ts'
import type { Store } from '../../store/store.ts'
import type { Intent, PlannedChange, StateChange } from './changes.ts'
import { isOfFeed, planChanges, savedFingerprints } from './changes.ts'
import { FINGERPRINTS, feedSpace, RUN, savedIn, stepSpace, TALLIES } from './spaces.ts'

export const generationOf = (store: Store) => savedIn<number>(store, RUN).get('generation') ?? 0

export const hasPosition = (store: Store, feeds: readonly FeedPlan[]) =>
  feeds.some(({ id }) => store.holds(feedSpace(id)))

/** Counts the inputs that the model no longer has, too. */
export const hasAnyPosition = (store: Store) =>
  [...savedFingerprints(store)].some(([space, saved]) => isOfFeed(saved) && store.holds(space))

/** Which state a run may drop. */
export interface Consent {
  readonly acceptChanges?: boolean
  /** Only that of steps that are gone. */
  readonly dropRemoved?: boolean
}

export const isVoid = ({ outcome }: StateChange) => ['changed', 'removed', 'reread'].includes(outcome)

/** Why a run cannot go on from the state in `folder`, if it cannot. */
export function refusalOf(
  changes: readonly StateChange[],
  consent: Consent,
  folder: string,
): UsageError | undefined {
  const isAccepted = ({ outcome }: StateChange) =>
    outcome !== 'reread' && (consent.acceptChanges || (consent.dropRemoved && outcome === 'removed'))
  const conflicts = changes.filter(isVoid)
  if (conflicts.every(isAccepted)) return undefined
  const reset = `As a last resort, --reset-state drops every position and open window in ${folder}. Queued events stay`
  const advice = conflicts.some(({ outcome }) => outcome === 'reread')
    ? 'Undo that, since its records would be read a second time.'
    : 'Undo that, or go on with --accept-changes, which drops only the state named here.'
  const lines = conflicts.flatMap((each) => [
    `${each.name} ${each.summary} since its state was saved`,
    ...each.reasons.map((reason) => `  ${reason}`),
  ])
  const tooLittle = consent.dropRemoved
    ? ['--drop-removed is not enough here, since more has changed than steps that are gone']
    : []
  return new UsageError([...lines, ...tooLittle, advice, reset].join('\n'))
}

/**
 * Fits the store to the plan in one commit, and gives what it dropped.
 * If the plan cannot go on from it, it throws and alters nothing, so that the change can be undone.
 */
export function resume(store: Store, intent: Intent, consent: Consent, folder: string): string[] {
  const changes = planChanges(store, intent)
  const refusal = refusalOf(changes, consent, folder)
  if (refusal) throw refusal
  const saved = savedFingerprints(store)
  // A space that one step has left is emptied, unless another has moved in.
  const writes = new Map<string, Pick<PlannedChange, 'fingerprint' | 'entries'>>()
  for (const { space, from = space } of changes) writes.set(from, { entries: () => [] })
  for (const change of changes) if (change.fingerprint) writes.set(change.space, change)
  const fingerprints = [...writes].flatMap(([space, { fingerprint }]): StateEntry[] =>
    isDeepStrictEqual(saved.get(space), fingerprint) ? [] : [[space, fingerprint]],
  )
  const rewritten = [...writes].flatMap(([space, { entries }]) =>
    entries ? [[space, entries()] as const] : [],
  )
  if (fingerprints.length + rewritten.length > 0)
    store.commit({
      cleared: rewritten.map(([space]) => space),
      state: [[FINGERPRINTS, fingerprints], ...rewritten],
    })
  return changes.filter(isVoid).map((each) => `${each.name} ${each.summary}, so its state is dropped`)
}

/** For the planner. Undefined if no step has a history. */
export function historyIn(store: Store): Overrides['history'] {
  const saved = savedFingerprints(store) as ReadonlyMap<string, History>
  if (![...saved.values()].some(({ isRestarted, isExtended }) => isRestarted || isExtended)) return undefined
  return (sensor, stateName) => saved.get(stepSpace(sensor, { stateName }))
}

/** Drops positions and the state of steps. Queues, dead letters and the count of events stay. */
export function reset(store: Store): void {
  store.commit({
    cleared: [...savedIn(store, FINGERPRINTS).keys(), FINGERPRINTS, TALLIES],
    state: [[RUN, [['generation', generationOf(store) + 1]]]],
  })
}

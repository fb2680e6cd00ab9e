// Decides whether a plan can go on from what a store holds.
import { UsageError } from '../../core/errors.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import type { Store } from '../../store/store.ts'
import type { Fingerprint } from './fingerprints.ts'
import { FINGERPRINTS, feedSpace, RUN, TALLIES } from './spaces.ts'

type Fingerprints = ReadonlyMap<string, Fingerprint>

const GONE = 'is gone'

export const savedIn = <Value>(store: Store, space: string) =>
  new Map(store.load(space)) as Map<string, Value>

export const generationOf = (store: Store) => savedIn<number>(store, RUN).get('generation') ?? 0

export const hasPosition = (store: Store, feeds: readonly FeedPlan[]) =>
  feeds.some(({ id }) => store.holds(feedSpace(id)))

/** Counts the inputs that the model no longer has, too. */
export const hasAnyPosition = (store: Store) =>
  [...savedIn<Fingerprint>(store, FINGERPRINTS)].some(
    ([space, { address }]) => address !== undefined && store.holds(space),
  )

function conflictsBetween(saved: Fingerprints, current: Fingerprints, store: Store): string[] {
  const added = [...current].flatMap(([space, fingerprint]) => (saved.has(space) ? [] : fingerprint))
  return [...saved].flatMap(([space, { name, digest, address, counting }]) => {
    const now = current.get(space)
    const countsAlike = counting === undefined || counting === now?.counting
    if ((now?.digest === digest && countsAlike) || !store.holds(space)) return []
    if (now?.digest === digest) return `${name} has a format that finds other records in its files`
    if (address === undefined) return `${name} ${now ? 'has changed' : GONE}`
    if (now) return `${name} has another protocol, address, --from or --to, or is another --shard`
    // Its records would be taken a second time.
    const isReadAnew = added.some((other) => other.address === address || other.name === name)
    return isReadAnew ? `${name} has been renamed, or is read in another order` : []
  })
}

const isGone = (conflict: string) => conflict.endsWith(GONE)

function refusal(conflicts: readonly string[], folder: string): UsageError {
  const advice = `Undo that, or drop the open windows and positions in ${folder} with --reset-state. Queued events stay`
  const orElse = conflicts.every(isGone)
    ? '--drop-removed drops only the state of the steps that are gone'
    : '--drop-removed is not enough here, since more has changed than the steps that are gone'
  const facts = conflicts.map((each) => `${each} since its state was saved`)
  return new UsageError([...facts, advice, ...(conflicts.some(isGone) ? [orElse] : [])].join('\n'))
}

/** Notes what the state is for from here on. Throws if it holds state that was made for something else. */
export function resume(store: Store, current: Fingerprints, folder: string): void {
  const saved = savedIn<Fingerprint>(store, FINGERPRINTS)
  const conflicts = conflictsBetween(saved, current, store)
  if (conflicts.length > 0) throw refusal(conflicts, folder)
  const changed = [...current].filter(
    ([space, { digest, counting }]) =>
      saved.get(space)?.digest !== digest || saved.get(space)?.counting !== counting,
  )
  if (changed.length > 0) store.commit({ state: [[FINGERPRINTS, changed]] })
}

/** Drops positions and the state of steps. Queues, dead letters and the count of events stay. */
export function reset(store: Store): void {
  store.commit({
    cleared: [...savedIn(store, FINGERPRINTS).keys(), FINGERPRINTS, TALLIES],
    state: [[RUN, [['generation', generationOf(store) + 1]]]],
  })
}

/**
 * Drops the state of the steps that the plan no longer has, and gives their names.
 * If the plan could not go on even then, it throws and drops nothing, so that the change can be undone.
 */
export function dropRemoved(store: Store, current: Fingerprints, folder: string): string[] {
  const saved = savedIn<Fingerprint>(store, FINGERPRINTS)
  const conflicts = conflictsBetween(saved, current, store)
  if (!conflicts.every(isGone)) throw refusal(conflicts, folder)
  const gone = [...saved].filter(([space, { address }]) => !address && !current.has(space))
  const spaces = gone.map(([space]) => space)
  if (gone.length > 0)
    store.commit({ cleared: spaces, state: [[FINGERPRINTS, spaces.map((space) => [space, undefined])]] })
  return gone.map(([, { name }]) => name)
}

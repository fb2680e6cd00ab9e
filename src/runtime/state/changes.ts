// Works out what a plan means for the state in a store, and alters nothing.

import { isDeepStrictEqual } from 'node:util'
import type { StateEntry } from '../../core/agent.ts'
import type { Secret } from '../../core/credentials.ts'
import { FatalError } from '../../core/errors.ts'
import { listOf, plural, show } from '../../core/text.ts'
import { heldRecordsIn, MIDWAY_ENTRY } from '../../driver/saved-state.ts'
import type { Remap } from '../../plan/identity.ts'
import type { FeedPlan, Plan, StatefulStep, Step } from '../../plan/plan.ts'
import { feedsOf, isStateful } from '../../plan/plan.ts'
import type { Operator } from '../../plan/step.ts'
import { operatorOf } from '../../steps/index.ts'
import type { StateReader } from '../../store/store.ts'
import { compareStep, differences } from './compare.ts'
import type { FeedFingerprint, Fingerprint, Reading, StepFingerprint } from './fingerprints.ts'
import { feedFingerprint, feedIdentity, stepFingerprint } from './fingerprints.ts'
import type { Format1Fingerprint } from './format-1.ts'
import { feedInFormat1, migrateFeed, migrateStep } from './format-1.ts'
import { FINGERPRINTS, feedSpace, savedIn, stepSpace } from './spaces.ts'

/** What becomes of one part of the saved state under a changed model. */
export interface StateChange {
  /** Such as `the window step of hourly`, or `the input meters`. */
  readonly name: string
  /**
   * - `kept`: it goes on as it is.
   * - `carried`: it goes on, fitted to what has been added or removed.
   * - `new`: it has no state yet.
   * - `changed`, `removed`: its state is void. `acceptChanges` drops it.
   * - `reread`: an input's records would be taken a second time. Only `resetState` allows that.
   */
  readonly outcome: 'kept' | 'carried' | 'new' | 'changed' | 'removed' | 'reread'
  /** Follows the name in a sentence, such as `is gone`. */
  readonly summary: string
  /** The statements that have changed, and what follows from that. */
  readonly reasons: readonly string[]
}

/** A change, and what to write for it once it is accepted. */
export interface PlannedChange extends Omit<StateChange, 'summary'> {
  /** Where the outcome does not say enough. */
  readonly summary?: string
  readonly space: string
  /** Where a step's state has been so far. */
  readonly from?: string
  /** Absent once the state is gone for good. */
  readonly fingerprint?: Fingerprint
  /** All that the space holds from then on, unless it stays as it is. */
  readonly entries?: () => readonly StateEntry[]
}

export interface Intent {
  readonly plan: Plan
  /** Absent if no feed is read. */
  readonly reading?: Reading
  readonly secrets: readonly Secret[]
}

type Saved = ReadonlyMap<string, Fingerprint | Format1Fingerprint>

export const savedFingerprints = (store: StateReader): Saved => savedIn(store, FINGERPRINTS)

export const isOfFeed = (saved: Fingerprint | Format1Fingerprint) => 'source' in saved || 'address' in saved

function feedChanges(store: StateReader, saved: Saved, { plan, reading, secrets }: Intent): PlannedChange[] {
  if (!reading) return []
  const feeds = feedsOf(plan)
  const unused = [...saved].filter(
    ([space, each]) =>
      isOfFeed(each) && store.holds(space) && !feeds.some(({ id }) => feedSpace(id) === space),
  )
  return feeds.map((feed): PlannedChange => {
    const [space, identity] = [feedSpace(feed.id), feedIdentity(feed, reading)]
    const fingerprint = feedFingerprint(feed, identity)
    const change = { space, name: fingerprint.name, fingerprint, reasons: [] }
    const migrated = (each: Fingerprint | Format1Fingerprint) =>
      'digest' in each
        ? migrateFeed(each, feedInFormat1(feed, reading, secrets), fingerprint)
        : (each as FeedFingerprint)
    const own = saved.get(space)
    if (!own) {
      const isRenamed = unused.some(
        ([, each]) => each.name === change.name || !differences(migrated(each).source, identity.source),
      )
      return isRenamed
        ? { ...change, outcome: 'reread', summary: 'has been renamed, or is read in another order' }
        : { ...change, outcome: 'new' }
    }
    if (!store.holds(space)) return { ...change, outcome: 'new' }
    const then = migrated(own)
    const source = differences(then.source, identity.source)
    if (source)
      return {
        ...change,
        outcome: 'changed',
        summary: 'has another protocol, address or request',
        reasons: source,
        entries: () => [],
      }
    const read = differences(then.reading, identity.reading)
    const summary = 'has a format that finds other records in its files, or another --from, --to or --shard'
    return read ? { ...change, outcome: 'reread', summary, reasons: read } : { ...change, outcome: 'kept' }
  })
}

/** The entries in today's shape, and in today's slots. */
function carried(store: StateReader, space: string, step: StatefulStep, from: number, remap?: Remap) {
  const { version, upgrade, carryOver } = operatorOf(step).state as NonNullable<Operator<Step>['state']>
  let entries = [...store.load(space)]
  for (let at = from; at < version && upgrade; at++) entries = upgrade(entries, at)
  return remap ? carryOver(entries, remap, step) : entries
}

/**
 * For each step, the space that has its state, if one does. A sensor's steps of one kind are numbered,
 * so one that comes or goes gives the others new names. They are then known by what they remember.
 */
function findStates(store: StateReader, saved: Saved, sensor: string, steps: readonly StatefulStep[]) {
  const free = new Set([...saved.keys()].filter((space) => store.holds(space)))
  const isOwn = (space: string, step: StatefulStep) => space === stepSpace(sensor, step)
  function fits(space: string, step: StatefulStep): boolean {
    const [its, own] = [space, stepSpace(sensor, step)].map((name) => name.replace(/ \d+$/, ''))
    const then = saved.get(space) as StepFingerprint | Format1Fingerprint
    if (its !== own || 'digest' in then) return false
    const { isChanged, isFamiliar } = compareStep(then, step.identity)
    return isFamiliar && !isChanged
  }
  const found = new Map<StatefulStep, string>()
  for (const tests of [[isOwn, fits], [fits], [isOwn]])
    for (const step of steps.filter((each) => !found.has(each))) {
      const space = [...free].find((each) => tests.every((test) => test(each, step)))
      if (space !== undefined && free.delete(space)) found.set(step, space)
    }
  return found
}

function stepChange(
  store: StateReader,
  saved: Saved,
  sensor: string,
  step: StatefulStep,
  { from, isMidway }: { from?: string; isMidway: boolean },
): PlannedChange {
  const [space, now] = [stepSpace(sensor, step), stepFingerprint(sensor, step)]
  const afresh = {
    space,
    from,
    name: now.name,
    fingerprint: isMidway ? { ...now, isRestarted: true } : now,
    entries: () => (isMidway ? [[MIDWAY_ENTRY, true] as const] : []),
  }
  if (from === undefined) {
    const entries = isMidway || store.holds(space) ? afresh.entries : undefined
    return { ...afresh, outcome: 'new', reasons: [], entries }
  }

  const own = saved.get(from) as StepFingerprint | Format1Fingerprint
  const then = 'digest' in own ? migrateStep(own, step, now) : own
  if (then.version > now.version)
    throw new FatalError(
      `the state of ${now.name} is from a newer streamconnect. Run the version that wrote it`,
    )
  const { isChanged, reasons, remap, added } = compareStep(then, step.identity)
  if (isChanged) return { ...afresh, outcome: 'changed', reasons: [...reasons, ...heldIn(store, from)] }
  const fingerprint = {
    ...now,
    ...(then.isRestarted && { isRestarted: true }),
    ...((then.isExtended || added.length > 0) && { isExtended: true }),
  }
  const layoutOf = ({ slots }: StepFingerprint) =>
    Object.values(slots).map((list) =>
      list.map(({ facts, constant }) => [facts.map(([digest]) => digest), constant]),
    )
  const isMoved = !isDeepStrictEqual(layoutOf(then), layoutOf(now))
  const names = [...new Set(added.flatMap(({ name }) => (name === undefined ? [] : show(name))))]
  return {
    space,
    from,
    name: now.name,
    fingerprint,
    outcome: isMoved ? 'carried' : 'kept',
    reasons: names.length > 0 ? [`What it has saved knows nothing of ${listOf(names)}`] : [],
    entries:
      isMoved || then.version < now.version || from !== space
        ? () => carried(store, from, step, then.version, isMoved ? remap : undefined)
        : undefined,
  }
}

function heldIn(store: StateReader, space: string): string[] {
  const held = heldRecordsIn(store.load(space))
  return held > 0 ? [`It holds ${plural(held, 'record')} that would be lost`] : []
}

const SUMMARIES = {
  kept: 'carries on',
  carried: 'carries on, fitted to the new model',
  new: 'starts afresh',
  changed: 'has changed',
  removed: 'is gone',
  reread: 'would be read again',
}

export function planChanges(store: StateReader, intent: Intent): (PlannedChange & StateChange)[] {
  const saved = savedFingerprints(store)
  const feeds = feedChanges(store, saved, intent)
  const goesOn = ({ id }: FeedPlan) =>
    feeds.some(({ space, outcome }) => space === feedSpace(id) && outcome === 'kept')
  const steps = intent.plan.pipelines.flatMap((pipeline) =>
    pipeline.sensors.flatMap(({ name, steps }) => {
      const [stateful, isMidway] = [steps.filter(isStateful), pipeline.feeds.some(goesOn)]
      const states = findStates(store, saved, name, stateful)
      return stateful.map((step) =>
        stepChange(store, saved, name, step, { from: states.get(step), isMidway }),
      )
    }),
  )
  const removed = [...saved]
    .filter(
      ([space, each]) => !isOfFeed(each) && store.holds(space) && !steps.some(({ from }) => from === space),
    )
    .map(
      ([space, { name }]): PlannedChange => ({
        space,
        name,
        outcome: 'removed',
        reasons: heldIn(store, space),
      }),
    )
  return [...feeds, ...steps, ...removed].map((change) => ({ summary: SUMMARIES[change.outcome], ...change }))
}

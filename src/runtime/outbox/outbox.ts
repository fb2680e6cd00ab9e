import type { DeadLetter } from '../../core/agent.ts'
import { messageOf, Unusable } from '../../core/errors.ts'
import type { Handover } from '../../core/source.ts'
import type { SinkPlan } from '../../plan/plan.ts'
import type { Commit } from '../../store/store.ts'
import type { DecodingCheckpoint } from '../feed/checkpoints.ts'
import type { Surroundings } from '../surroundings.ts'
import { queueOf } from './destination.ts'
import { Keeper } from './keeper.ts'
import { type Letter, packLetters, publicLetter, type RefusedEvent } from './letters.ts'
import { Outlet, type OutletRecord } from './outlet.ts'
import { Outlines } from './outlines.ts'
import type { Outgoing } from './publisher.ts'
import { openQueues, type QueueOptions, type Queues } from './queues.ts'
import { rerouted } from './reroute.ts'

export interface OutboxOptions extends QueueOptions {
  onDeadLetter(letter: DeadLetter): void
  /** A sink has failed for good. */
  onFailure(error: unknown, outlet: Outlet): void
}

export interface Work extends Omit<Commit, 'parcels' | 'letters'> {
  readonly outgoing?: Outgoing
  readonly letters?: readonly Letter[]
}

/** Commits each turn to the store, and runs an outlet for each destination. */
export class Outbox {
  readonly keeper: Keeper
  readonly outlines: Outlines
  /** Those that are not over, by their ids. */
  readonly handovers = new Map<string, Handover>()
  private readonly outlets = new Map<string, Outlet>()
  /** The outlets of destinations that the model no longer names. */
  private readonly former = new Set<Outlet>()
  private readonly drains = new Map<Outlet, Promise<void>>()
  private readonly options: OutboxOptions
  private readonly surroundings: Surroundings
  private readonly records: Queues['records']

  constructor(options: OutboxOptions, surroundings: Surroundings) {
    const { named, former, records } = openQueues(options, surroundings)
    this.options = options
    this.surroundings = surroundings
    this.records = records
    this.keeper = new Keeper(surroundings)
    this.outlines = new Outlines(options.sensors, surroundings.store)
    for (const sink of [...named, ...former]) {
      const outlet = new Outlet(sink, records.get(queueOf(sink)) as OutletRecord, this, surroundings)
      this.outlets.set(outlet.queue, outlet)
      if (former.includes(sink)) this.former.add(outlet)
    }
  }

  start(abandon: AbortSignal): void {
    for (const outlet of this.outlets.values()) {
      const onFailure = (error: unknown) => {
        if (error === abandon.reason) return
        if (this.former.has(outlet)) this.surroundings.log.warn(messageOf(error))
        else this.options.onFailure(error, outlet)
      }
      this.drains.set(
        outlet,
        outlet
          .drain(abandon)
          .catch(onFailure)
          .finally(() => outlet.end()),
      )
    }
  }

  async commit({ outgoing = [], letters = [], ...rest }: Work, signal: AbortSignal): Promise<void> {
    const { letterSink, onDeadLetter } = this.options
    const all =
      letterSink && letters.length > 0 ? [...outgoing, [letterSink, packLetters(letters)] as const] : outgoing
    const parcels = all.map(([sink, parcel]) => [queueOf(sink), parcel] as const)
    const { clock, generation } = this.surroundings
    const time = clock.now()
    await this.keeper.commit(
      {
        ...rest,
        parcels,
        letters: letters.map((each) =>
          Object.assign(publicLetter(each), { again: each.again, time, generation }),
        ),
      },
      signal,
    )
    for (const [queue] of parcels) this.outlets.get(queue)?.wake()
    for (const letter of letters) onDeadLetter(publicLetter(letter))
  }

  /** Takes a turn, and completes its handover once these sinks have all that is queued. A stop waits for that too. */
  async handOver(
    handover: Handover,
    sinks: readonly SinkPlan[],
    take: () => Promise<unknown[]>,
  ): Promise<void> {
    this.handovers.set(handover.id, handover)
    try {
      const [checkpoint] = (await take()) as DecodingCheckpoint[]
      const delivered = await Promise.all(sinks.map((sink) => this.outlets.get(queueOf(sink))?.caughtUp()))
      if (checkpoint && delivered.every(Boolean)) await handover.complete(checkpoint.source)
    } finally {
      this.handovers.delete(handover.id)
    }
  }

  /**
   * Resolves when one of these sinks could use more events, or is down. A data set waits for that, since all that
   * it got ahead would lie in the store, whose file never shrinks and is mapped into memory.
   */
  async demand(sinks: readonly SinkPlan[], signal: AbortSignal): Promise<void> {
    const outlets = sinks.flatMap((sink) => this.outlets.get(queueOf(sink)) ?? [])
    if (outlets.length === 0 || !outlets.every((outlet) => outlet.isAmplySupplied) || signal.aborted) return
    const met = new AbortController()
    const stop = () => met.abort()
    signal.addEventListener('abort', stop)
    await Promise.race(outlets.map((outlet) => outlet.demand(met.signal)))
    signal.removeEventListener('abort', stop)
    stop()
  }

  /** Where an event that was refused goes if it is tried again. */
  requeue({ parcel, queue }: RefusedEvent): Outgoing | Unusable {
    const outgoing = rerouted(parcel, queue, this.options.sensors, this.records, this.surroundings)
    return outgoing.length > 0
      ? outgoing
      : new Unusable('its sink is gone, and no new one has taken its place')
  }

  /** The events that wait for each sink, by its label. */
  waiting(): Map<string, number> {
    const counts = [...this.outlets.values()].map(
      ({ plan, queue }) => [plan.label, this.surroundings.store.queued(queue)] as const,
    )
    return new Map(counts.filter(([, count]) => count > 0))
  }

  /**
   * Resolves when all is delivered or abandoned. Dead letters go last, since delivering can add to them.
   * A former destination may be gone for good, so `hurry` is called when only such are left.
   */
  async finish(hurry: () => void): Promise<void> {
    const { letterSink } = this.options
    const finish = (isMeant: (outlet: Outlet) => boolean) => {
      const outlets = [...this.outlets.values()].filter(isMeant)
      for (const outlet of outlets) outlet.finish()
      return Promise.all(outlets.map((outlet) => this.drains.get(outlet)))
    }
    await finish((outlet) => outlet.plan !== letterSink && !this.former.has(outlet))
    if (this.former.size > 0) hurry()
    await finish((outlet) => this.former.has(outlet))
    await finish(({ plan }) => plan === letterSink)
  }
}

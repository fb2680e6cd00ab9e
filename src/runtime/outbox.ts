import { isDeepStrictEqual } from 'node:util'
import type { DeadLetter } from '../core/agent.ts'
import { messageOf } from '../core/errors.ts'
import { plural } from '../core/text.ts'
import type { SinkPlan } from '../plan/plan.ts'
import type { Commit } from '../store/store.ts'
import { destinationOf, queueOf, sinkFor } from './destination.ts'
import { Keeper } from './keeper.ts'
import { type Letter, packLetters, publicLetter } from './letters.ts'
import { Outlet, type OutletRecord } from './outlet.ts'
import type { Outgoing } from './publisher.ts'
import { savedIn } from './resume.ts'
import { OUTLETS } from './spaces.ts'
import type { Surroundings } from './surroundings.ts'

export interface OutboxOptions {
  readonly sinks: readonly SinkPlan[]
  /** Where dead letters are written, as JSON Lines. */
  readonly letterSink?: SinkPlan
  /** All the input is data sets, read from their start. */
  readonly fresh: boolean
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
  private readonly outlets = new Map<string, Outlet>()
  /** The outlets of destinations that the model no longer names. */
  private readonly former = new Set<Outlet>()
  private readonly drains = new Map<Outlet, Promise<void>>()
  private readonly options: OutboxOptions
  private readonly surroundings: Surroundings

  constructor(options: OutboxOptions, surroundings: Surroundings) {
    const { sinks, letterSink, fresh } = options
    const { store, catalogue, environment, log } = surroundings
    this.options = options
    this.surroundings = surroundings
    this.keeper = new Keeper(surroundings)
    const records = savedIn<OutletRecord>(store, OUTLETS)
    const add = (sink: SinkPlan, record: OutletRecord) => {
      const outlet = new Outlet(sink, record, this, surroundings)
      this.outlets.set(outlet.queue, outlet)
      return outlet
    }
    for (const sink of [...sinks, ...(letterSink ? [letterSink] : [])]) {
      const saved = records.get(queueOf(sink))
      const record = { destination: destinationOf(sink), fresh: fresh || !!saved?.fresh, memo: saved?.memo }
      if (!isDeepStrictEqual(record, saved)) store.commit({ state: [[OUTLETS, [[queueOf(sink), record]]]] })
      add(sink, record)
    }

    for (const [queue, record] of records) {
      const { destination } = record
      if (this.outlets.has(queue) || store.queued(queue) === 0) continue
      const sink = sinkFor(destination, sinks, environment)
      const what = `${destination.label} is no longer named, and has ${plural(store.queued(queue), 'event')} queued`
      if (sink && catalogue.sinks[sink.settings.type]) {
        this.former.add(add(sink, record))
        log.info(`${what}. They still go there, unless --reroute is given`)
      } else
        log.warn(
          `${what}, but this run lacks its credentials or its handler. Name it again, or give --reroute`,
        )
    }
  }

  start(abandon: AbortSignal): void {
    for (const outlet of this.outlets.values()) {
      const onFailure = (error: unknown) => {
        if (error === abandon.reason) return
        if (this.former.has(outlet)) this.surroundings.log.warn(messageOf(error))
        else this.options.onFailure(error, outlet)
      }
      this.drains.set(outlet, outlet.drain(abandon).catch(onFailure))
    }
  }

  async commit({ outgoing = [], letters = [], ...rest }: Work, signal: AbortSignal): Promise<void> {
    const { letterSink, onDeadLetter } = this.options
    const all =
      letterSink && letters.length > 0 ? [...outgoing, [letterSink, packLetters(letters)] as const] : outgoing
    const parcels = all.map(([sink, parcel]) => [queueOf(sink), parcel] as const)
    const time = letters.length > 0 ? this.surroundings.clock.now() : 0
    await this.keeper.commit(
      { ...rest, parcels, letters: letters.map((each) => ({ ...each, time })) },
      signal,
    )
    for (const [queue] of parcels) this.outlets.get(queue)?.wake()
    for (const letter of letters) onDeadLetter(publicLetter(letter))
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

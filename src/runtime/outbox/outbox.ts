import type { DeadLetter } from '../../core/agent.ts'
import { messageOf, Unusable } from '../../core/errors.ts'
import type { SinkPlan } from '../../plan/plan.ts'
import type { Commit } from '../../store/store.ts'
import type { RunContext } from '../run-context.ts'
import { Committer } from './committer.ts'
import {
  deadLetterParcel,
  publicDeadLetter,
  type QueuedEvent,
  type RetryableDeadLetter,
} from './dead-letters.ts'
import { queueOf } from './destination.ts'
import type { Outgoing } from './publisher.ts'
import { openQueues, type QueueOptions } from './queues.ts'
import { type Routes, rerouted } from './reroute.ts'
import { SinkWriter } from './sink-writer.ts'

export interface OutboxOptions extends QueueOptions {
  /** All the input is data sets. */
  readonly finite?: boolean
  onDeadLetter(letter: DeadLetter): void
  /** A sink has failed for good. */
  onFailure(error: unknown, writer: SinkWriter): void
}

export interface Work extends Omit<Commit, 'parcels' | 'letters'> {
  readonly outgoing?: Outgoing
  readonly letters?: readonly RetryableDeadLetter[]
}

/** Commits each turn to the store, and runs a writer for each destination. */
export class Outbox {
  readonly committer: Committer
  readonly routes: Routes
  private readonly writers = new Map<string, SinkWriter>()
  readonly options: OutboxOptions
  private readonly runContext: RunContext

  constructor(options: OutboxOptions, runContext: RunContext) {
    const { sinks, routes } = openQueues(options, runContext)
    this.options = options
    this.runContext = runContext
    this.routes = routes
    this.committer = new Committer(runContext)
    for (const sink of sinks) this.writers.set(queueOf(sink), new SinkWriter(sink, this, runContext))
  }

  start(abandon: AbortSignal): void {
    for (const writer of this.writers.values()) {
      writer.start(abandon, (error) => {
        if (writer.plan.isFormer) this.runContext.log.warn(messageOf(error))
        else this.options.onFailure(error, writer)
      })
    }
  }

  async commit({ outgoing = [], letters = [], ...rest }: Work, signal: AbortSignal): Promise<void> {
    const { deadLetterSink, onDeadLetter } = this.options
    const all =
      deadLetterSink && letters.length > 0
        ? [...outgoing, [deadLetterSink, deadLetterParcel(letters)] as const]
        : outgoing
    const parcels = all.map(([sink, parcel]) => [queueOf(sink), parcel] as const)
    const { clock, generation } = this.runContext
    const time = clock.now()
    await this.committer.commit(
      {
        ...rest,
        parcels,
        letters: letters.map((each) =>
          Object.assign(publicDeadLetter(each), { again: each.again, time, generation }),
        ),
      },
      signal,
    )
    for (const [queue] of parcels) this.writers.get(queue)?.wake()
    for (const letter of letters) onDeadLetter(publicDeadLetter(letter))
  }

  /** Resolves to true once these sinks have all that is queued now, or to false if one never will in this run. */
  async caughtUp(sinks: readonly SinkPlan[]): Promise<boolean> {
    return (await Promise.all(sinks.map((sink) => this.writers.get(queueOf(sink))?.caughtUp()))).every(
      Boolean,
    )
  }

  /**
   * Resolves when one of these sinks could use more events, or is down. A data set waits for that, since whatever
   * it read ahead would lie in the store, whose file is mapped into memory.
   */
  async demand(sinks: readonly SinkPlan[], signal: AbortSignal): Promise<void> {
    const writers = sinks.flatMap((sink) => this.writers.get(queueOf(sink)) ?? [])
    if (writers.length === 0 || !writers.every((writer) => writer.hasEnoughBacklog) || signal.aborted) return
    const met = new AbortController()
    const stop = () => met.abort()
    signal.addEventListener('abort', stop)
    await Promise.race(writers.map((writer) => writer.demand(met.signal)))
    signal.removeEventListener('abort', stop)
    stop()
  }

  /** Where an event that was refused goes if it is tried again. */
  requeue({ parcel, queue }: QueuedEvent): Outgoing | Unusable {
    const outgoing = rerouted(parcel, queue, this.routes)
    return outgoing.length > 0
      ? outgoing
      : new Unusable('its sink is gone, and no new one has taken its place')
  }

  /** The events that wait for each sink, by its label. */
  waiting(): Map<string, number> {
    const counts = [...this.writers.values()].map(
      ({ plan, queue }) => [plan.label, this.runContext.store.queued(queue)] as const,
    )
    return new Map(counts.filter(([, count]) => count > 0))
  }

  /**
   * Resolves when all is delivered or abandoned. Dead letters go last, since delivering can add to them.
   * A former destination may be gone for good, so `startDeadline` is called when only such are left.
   */
  async finish(startDeadline: () => void): Promise<void> {
    const writers = [...this.writers.values()]
    const former = writers.filter(({ plan }) => plan.isFormer)
    const last = writers.filter(({ plan }) => plan === this.options.deadLetterSink)
    const finish = (some: SinkWriter[]) => Promise.all(some.map((writer) => writer.finish()))
    await finish(writers.filter((writer) => !former.includes(writer) && !last.includes(writer)))
    if (former.length > 0) startDeadline()
    await finish(former)
    await finish(last)
  }
}

import type { DeadLetter } from '../core/agent.ts'
import { eventBytes, eventId, type Parcel, type Refusal } from '../core/sink.ts'
import type { SinkPlan } from '../plan/plan.ts'
import type { Commit } from '../store/store.ts'
import { Bell } from './bell.ts'
import { Outlet } from './outlet.ts'
import type { Surroundings } from './surroundings.ts'

export interface OutboxOptions {
  readonly sinks: readonly SinkPlan[]
  /** Where dead letters are written, as JSON Lines. */
  readonly letterSink?: SinkPlan
  onDeadLetter(letter: DeadLetter): void
  /** A sink has failed for good. */
  onFailure(error: unknown, outlet: Outlet): void
}

/** Sensors that name one destination share its queue, and so its connection. */
export const queueOf = ({ settings, label }: SinkPlan) => `${settings.type} ${label}`

function packLetters(letters: readonly DeadLetter[]): Parcel {
  const lines = letters.map((letter) => Buffer.from(`${JSON.stringify(letter)}\n`))
  let end = 0
  const ends = Uint32Array.from(lines, (line) => {
    end += line.length
    return end
  })
  return {
    sensor: '',
    idPrefix: '',
    first: 0,
    bytes: Buffer.concat(lines),
    ends,
    times: new Float64Array(lines.length),
  }
}

/** Commits each turn to the store, and runs an outlet for each destination. */
export class Outbox {
  private readonly outlets = new Map<string, Outlet>()
  private readonly drains = new Map<Outlet, Promise<void>>()
  private readonly delivered = new Bell()
  private readonly options: OutboxOptions
  private readonly surroundings: Surroundings

  constructor(options: OutboxOptions, surroundings: Surroundings) {
    this.options = options
    this.surroundings = surroundings
    for (const sink of [...options.sinks, ...(options.letterSink ? [options.letterSink] : [])]) {
      this.outlets.set(queueOf(sink), new Outlet(queueOf(sink), sink, surroundings))
    }
  }

  start(fresh: boolean, abandon: AbortSignal): void {
    for (const outlet of this.outlets.values()) {
      const drain = outlet.drain(fresh, (refusals) => this.afterDelivery(outlet, refusals), abandon)
      this.drains.set(
        outlet,
        drain.catch((error) => this.options.onFailure(error, outlet)),
      )
    }
  }

  commit(
    outgoing: readonly (readonly [SinkPlan, Parcel])[],
    letters: readonly DeadLetter[],
    state: Commit['state'],
  ) {
    const { letterSink, onDeadLetter } = this.options
    const all =
      letterSink && letters.length > 0 ? [...outgoing, [letterSink, packLetters(letters)] as const] : outgoing
    const parcels = all.map(([sink, parcel]) => [queueOf(sink), parcel] as const)
    this.surroundings.store.commit({ parcels, state })
    for (const [queue] of parcels) this.outlets.get(queue)?.wake()
    for (const letter of letters) onDeadLetter(letter)
  }

  /** Resolves when the store can take more. */
  async room(signal: AbortSignal): Promise<void> {
    while (!this.surroundings.store.hasRoom() && !signal.aborted) await this.delivered.next(signal)
  }

  /** The events that wait for each sink, by its label. */
  waiting(): Map<string, number> {
    const counts = [...this.outlets.values()].map(
      ({ plan, queue }) => [plan.label, this.surroundings.store.queued(queue)] as const,
    )
    return new Map(counts.filter(([, count]) => count > 0))
  }

  /** Resolves when all is delivered or abandoned. Dead letters go last, since delivering can add to them. */
  async finish(): Promise<void> {
    const { letterSink } = this.options
    for (const isLetters of [false, true]) {
      const outlets = [...this.outlets.values()].filter(({ plan }) => (plan === letterSink) === isLetters)
      for (const outlet of outlets) outlet.finish()
      await Promise.all(outlets.map((outlet) => this.drains.get(outlet)))
    }
  }

  private afterDelivery({ plan }: Outlet, refusals: readonly Refusal[]): void {
    const letters = refusals.map(
      ({ parcel, index, reason }): DeadLetter => ({
        sensor: parcel.sensor,
        kind: 'undeliverable',
        reason,
        position: { sink: plan.label, event: eventId(parcel, index) },
        raw: eventBytes(parcel, index).toString(),
      }),
    )
    if (letters.length > 0) this.commit([], letters, [])
    this.delivered.ring()
  }
}

import { FatalError } from '../core/errors.ts'
import type { Refusal, Sink } from '../core/sink.ts'
import type { SinkPlan } from '../plan/plan.ts'
import { Backoff } from './backoff.ts'
import { Bell } from './bell.ts'
import type { Surroundings } from './surroundings.ts'

const BYTES_PER_WRITE = 1 << 20

/** Drains one queue of the outbox into its sink, in order and at the sink's own pace. */
export class Outlet {
  readonly queue: string
  readonly plan: SinkPlan
  private readonly surroundings: Surroundings
  private readonly work = new Bell()
  private isFinishing = false

  constructor(queue: string, plan: SinkPlan, surroundings: Surroundings) {
    this.queue = queue
    this.plan = plan
    this.surroundings = surroundings
  }

  wake(): void {
    this.work.ring()
  }

  /** Nothing more will be queued. */
  finish(): void {
    this.isFinishing = true
    this.work.ring()
  }

  /** Resolves when it has finished and the queue is empty, or at once when `abandon` aborts. */
  async drain(fresh: boolean, onDelivered: (refusals: readonly Refusal[]) => void, abandon: AbortSignal) {
    const { catalogue, store, clock, log, clientId } = this.surroundings
    const { settings, label } = this.plan
    const sink = await catalogue.sinks[settings.type].create(settings, {
      fresh,
      clientId: clientId(this.queue),
      clock,
      log,
    })
    const backoff = new Backoff(label, this.surroundings)
    const isDone = () => abandon.aborted || (this.isFinishing && store.queued(this.queue) === 0)
    const abandoned = new Bell().next(abandon)
    do {
      try {
        await Promise.race([this.deliver(sink, backoff, onDelivered, abandon), abandoned])
        await Promise.race([sink.close(), abandoned])
      } catch (error) {
        await Promise.race([sink.close().catch(() => {}), abandoned])
        if (error instanceof FatalError || !isDone()) await backoff.failed(error, abandon)
      }
    } while (!isDone())
  }

  private async deliver(
    sink: Sink,
    backoff: Backoff,
    onDelivered: (refusals: readonly Refusal[]) => void,
    abandon: AbortSignal,
  ) {
    const { store } = this.surroundings
    await sink.open()
    while (!abandon.aborted) {
      const parcels = store.peek(this.queue, BYTES_PER_WRITE)
      if (parcels.length > 0) {
        const refusals = await sink.write(parcels)
        if (abandon.aborted) return
        store.remove(this.queue, parcels.length)
        onDelivered(refusals)
      }
      backoff.succeeded()
      if (parcels.length > 0) continue
      if (this.isFinishing) return
      await this.work.next(abandon)
    }
  }
}

import { FatalError } from '../../core/errors.ts'
import type { Memo, Parcel, RefusedEvent, Sink } from '../../core/sink.ts'
import { withOldSinkFields } from '../../deprecated.ts'
import type { SinkPlan } from '../../plan/plan.ts'
import type { Commit, QueuedParcel } from '../../store/store.ts'
import { Backoff } from '../backoff.ts'
import { Notifier } from '../notifier.ts'
import type { RunContext } from '../run-context.ts'
import { originOf } from '../state/origins.ts'
import { QUEUES } from '../state/spaces.ts'
import { undeliverable } from './dead-letters.ts'
import { type Destination, queueOf } from './destination.ts'
import { ParcelEncoder } from './encoding.ts'
import type { Outbox } from './outbox.ts'

export const BYTES_PER_WRITE = 1 << 20
const SMALL_BACKLOG = 64 << 10
/** A sink that has finished no write for this long counts as down. Its connection goes by real time, so this does too. */
const STALL_TIMEOUT_MS = 5000
const IDLE_OPEN_TIMEOUT = 2000
/** The clock may be set while a sink waits for its time to settle. */
const LONGEST_REST = 60_000

/** How long an ack waits for another commit, in real milliseconds. One of its own takes about one. */
const GROUP_COMMIT_DELAY_MS = { blocking: 1, pipelined: 10 }

export interface QueueRecord {
  readonly destination: Destination
  /** By sensor, the number of its first event that was queued here. */
  readonly since: readonly (readonly [sensor: string, event: number])[]
  /** The sink has yet to replace its earlier output. */
  readonly fresh: boolean
  readonly memo: unknown
}

function ofOneTransaction(parcels: readonly QueuedParcel[]): readonly QueuedParcel[] {
  const other = parcels.findIndex(({ handover }) => handover !== parcels[0].handover)
  return other < 0 ? parcels : parcels.slice(0, other)
}

/** Drains one queue of the outbox into its sink, in order and at the sink's own pace. */
export class SinkWriter {
  readonly queue: string
  readonly plan: SinkPlan
  private record: QueueRecord
  private readonly outbox: Outbox
  private readonly runContext: RunContext
  private readonly encoder: ParcelEncoder
  private readonly bytesPerWrite: number
  private readonly work = new Notifier()
  private readonly progress = new Notifier()
  private readonly ending = new AbortController()
  /** How many events have left the queue in this run. */
  private delivered = 0
  /** The sequence of the first parcel that the sink lacks. The queue catches up as acks are committed. */
  private next: number
  private lastAck = Promise.resolve()
  private lastSettling?: Promise<unknown>
  private drained = Promise.resolve()
  private isFinishing = false
  private stallsAt = performance.now() + STALL_TIMEOUT_MS

  constructor(plan: SinkPlan, outbox: Outbox, runContext: RunContext) {
    this.queue = queueOf(plan)
    this.plan = plan
    this.outbox = outbox
    this.runContext = runContext
    this.record = outbox.routes.records.get(this.queue) as QueueRecord
    this.next = runContext.store.sequence(this.queue)
    const { bytesPerBulkWrite } = runContext.catalogue.sinks[plan.settings.type]
    this.bytesPerWrite = (outbox.options.finite && bytesPerBulkWrite) || BYTES_PER_WRITE
    this.encoder = new ParcelEncoder(plan.settings, runContext.catalogue, outbox.routes.schemas)
  }

  private save(): NonNullable<Commit['state']> {
    return [[QUEUES, [[this.queue, this.record]]]]
  }

  wake(): void {
    this.work.notify()
  }

  /** Resolves to true once all that is queued now has left, or to false if it never will in this run. */
  async caughtUp(): Promise<boolean> {
    const { signal } = this.ending
    const goal = this.delivered + this.runContext.store.queued(this.queue)
    while (this.delivered < goal && !signal.aborted) await this.progress.next(signal)
    return this.delivered >= goal
  }

  /** Resolves when it could use more events, or is down. */
  async demand(signal: AbortSignal): Promise<void> {
    while (this.hasEnoughBacklog && !signal.aborted) {
      const timer = setTimeout(() => this.progress.notify(), this.stallsAt - performance.now())
      await this.progress.next(signal)
      clearTimeout(timer)
    }
  }

  /** Enough to fill the next write while one is on its way. */
  get hasEnoughBacklog(): boolean {
    return (
      performance.now() < this.stallsAt && this.runContext.store.backlog(this.queue) > 2 * this.bytesPerWrite
    )
  }

  start(abandon: AbortSignal, onFailure: (error: unknown) => void): void {
    this.drained = this.drain(abandon)
      .catch((error) => (error === abandon.reason ? undefined : onFailure(error)))
      .finally(() => {
        this.stallIn(0)
        this.ending.abort()
      })
  }

  /** Nothing more will be queued. Resolves when the queue is empty or abandoned. */
  finish(): Promise<void> {
    this.isFinishing = true
    this.outbox.committer.hurry()
    this.work.notify()
    return this.drained
  }

  private async drain(abandon: AbortSignal): Promise<void> {
    const { catalogue, store, clock, log, clientId } = this.runContext
    const { settings, label } = this.plan
    const context = withOldSinkFields({
      fresh: this.record.fresh,
      finite: this.outbox.options.finite,
      durable: store.durable,
      memo: this.memo(abandon),
      schemas: this.outbox.routes.schemas.feeding(this.queue),
      mediaType: catalogue.formats[settings.format?.type ?? 'Json']?.encoding?.mediaType,
      transaction: this.runContext.transactions.find,
      clientId: clientId(this.queue, originOf(store, this.queue)),
      clock,
      log,
    })
    const sink = await catalogue.sinks[settings.type].create(settings, context)
    const backoff = new Backoff(label, this.runContext)
    const isDone = () => abandon.aborted || (this.isFinishing && store.queued(this.queue) === 0)
    const abandoned = new Notifier().next(abandon)
    do {
      try {
        await Promise.race([this.deliver(sink, backoff, abandon), abandoned])
        await Promise.race([sink.close(), abandoned])
      } catch (error) {
        this.stallIn(0)
        // The run may end on this error, and what the sink took before it must not come again.
        await Promise.race([Promise.allSettled([sink.close(), this.lastAck]), abandoned])
        if (error instanceof FatalError || !isDone()) await backoff.failed(error, abandon)
      }
    } while (!isDone())
    // The time for draining is a bound on waiting for others. To cut this short would leave files unfinished.
    await this.lastSettling
  }

  private stallIn(milliseconds: number): void {
    this.stallsAt = performance.now() + milliseconds
    this.progress.notify()
  }

  private memo(abandon: AbortSignal): Memo {
    return {
      get: () => this.record.memo,
      set: (memo) => {
        this.record = { ...this.record, fresh: false, memo }
      },
      save: () => this.outbox.commit({ state: this.save() }, abandon),
    }
  }

  private async deliver(sink: Sink, backoff: Backoff, abandon: AbortSignal): Promise<void> {
    const { store } = this.runContext
    const { queue, encoder, outbox } = this
    const [first] = store.peek(queue, 1, this.next)
    const { head, footer } = await encoder.frame(outbox.routes.schemas.feeding(queue), first)
    await this.unlessIdleAtEnd(sink.open(head, footer))
    while (!abandon.aborted) {
      const parcels = ofOneTransaction(store.peek(queue, this.bytesPerWrite, this.next))
      if (parcels.length > 0) await this.write(sink, parcels, abandon)
      if (abandon.aborted) return
      const isLast = parcels.length === 0 && this.isFinishing
      const settling = sink.settle && this.lastAck.then(() => sink.settle?.(isLast))
      if (isLast) this.lastSettling = settling
      const settlesAt = settling && (await settling)
      backoff.succeeded()
      if (isLast) return this.lastAck
      // Work may have come while it settled.
      if (parcels.length > 0 || this.isFinishing || (sink.settle && store.queued(queue) > 0)) continue
      await this.nextWork(settlesAt ?? Infinity, abandon)
      this.stallIn(STALL_TIMEOUT_MS)
    }
  }

  private async nextWork(latest: number, abandon: AbortSignal): Promise<void> {
    if (latest === Infinity) return this.work.next(abandon)
    const { clock } = this.runContext
    const woken = new AbortController()
    const due = clock.sleep(Math.min(Math.max(0, latest - clock.now()), LONGEST_REST), woken.signal)
    due.then(() => woken.signal.aborted || this.work.notify())
    await this.work.next(abandon)
    woken.abort()
  }

  /** A broker that does not answer is not waited for, once the run is ending with nothing to send to it. */
  private async unlessIdleAtEnd(opening: Promise<void>): Promise<void> {
    const { catalogue, clock, store } = this.runContext
    if (!catalogue.sinks[this.plan.settings.type].isBroker) return opening
    const opened = new AbortController()
    const giveUp = async () => {
      const isIdle = () => this.isFinishing && store.queued(this.queue) === 0
      while (!opened.signal.aborted && !isIdle()) await this.work.next(opened.signal)
      await clock.sleep(IDLE_OPEN_TIMEOUT, opened.signal)
      throw new Error('it does not answer')
    }
    await Promise.race([opening, giveUp()]).finally(() => opened.abort())
  }

  private async write(sink: Sink, queued: readonly QueuedParcel[], abandon: AbortSignal): Promise<void> {
    const { parcels, refusals: unencoded } = await this.encoder.encode(queued)
    const refusals = [...unencoded, ...(await sink.write(parcels, this.next))]
    if (abandon.aborted) return
    this.next += parcels.length
    const isOrdinary = refusals.length === 0 && parcels[0].handover === undefined
    // On a full disk it would send its whole queue with no ack, and all of that again after a restart.
    const isPipelined = sink.mayRepeat && isOrdinary && this.outbox.committer.canCommit
    const delay = isPipelined ? this.pipelinedDelay : GROUP_COMMIT_DELAY_MS.blocking
    this.lastAck = this.commitAck(parcels, refusals, delay, abandon)
    // An ack that fails stays for the next commit, and the last one is awaited at the end.
    if (isPipelined) this.lastAck.catch(() => {})
    else await this.lastAck
  }

  /** Under --commit-interval an ack waits as long as the records do, unless much would then be sent twice. */
  private get pipelinedDelay(): number {
    const { store, commitInterval } = this.runContext
    const mayWait = commitInterval > 0 && !this.isFinishing && store.backlog(this.queue) < SMALL_BACKLOG
    return GROUP_COMMIT_DELAY_MS.pipelined + (mayWait ? commitInterval : 0)
  }

  private async commitAck(
    parcels: readonly Parcel[],
    refusals: readonly RefusedEvent[],
    delay: number,
    abandon: AbortSignal,
  ): Promise<void> {
    const { queue, plan, outbox } = this
    const letters = refusals.map((refusal) => undeliverable(refusal, queue, plan.label))
    const ack = { delivered: [[queue, parcels.length] as const], state: this.save() }
    if (letters.length > 0) await outbox.commit({ ...ack, letters }, abandon)
    else await outbox.committer.commitSoon(ack, delay, abandon)
    for (const { times } of parcels) this.delivered += times.length
    this.stallIn(STALL_TIMEOUT_MS)
  }
}

import { plural } from '../../core/text.ts'
import { type Commit, DiskFullError } from '../../store/store.ts'
import { Notifier } from '../notifier.ts'
import type { RunContext } from '../run-context.ts'

/** Nothing signals that another program has freed the disk, so it is polled. */
const DISK_POLL_MS = 1000

/** Acknowledges a write: its parcels leave their queue, and the sink's memo is saved. */
type Ack = Required<Pick<Commit, 'delivered' | 'state'>>

/** Commits to the store, and waits wherever it has no room, with one line for each change of state. */
export class Committer {
  private readonly freed = new Notifier()
  /** Acks that go with the next commit. */
  private readonly waiting: { ack: Ack; wake(wasGrouped: boolean): void }[] = []
  private failingCommits = 0
  private isPaused = false
  private hasDiscarded = false
  private readonly runContext: RunContext

  constructor(runContext: RunContext) {
    this.runContext = runContext
  }

  /** False while a full disk holds a commit up. */
  get canCommit(): boolean {
    return this.failingCommits === 0
  }

  get hasRoom(): boolean {
    return this.canCommit && !this.runContext.store.whyFull()
  }

  /** Resolves once it is durable. If `signal` aborts while the disk is full, it throws the signal's reason. */
  async commit(commit: Commit, signal: AbortSignal): Promise<void> {
    const { log } = this.runContext
    const whyFull = this.tryCommit(commit)
    if (!whyFull) return
    if (this.failingCommits++ === 0) log.warn(`${whyFull}. Nothing is acknowledged until there is room`)
    try {
      do {
        await this.change(signal)
        signal.throwIfAborted()
      } while (this.tryCommit(commit))
    } finally {
      this.failingCommits--
    }
    if (this.failingCommits === 0) log.info('the state folder can be written again')
  }

  /** As `commit`, but it joins another commit that comes within `delay` real milliseconds, which saves a flush. */
  async commitSoon(ack: Ack, delay: number, signal: AbortSignal): Promise<void> {
    if (!this.runContext.store.durable) return this.commit(ack, signal)
    const wasGrouped = await new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, delay, false)
      const wake = (isDone: boolean) => {
        clearTimeout(timer)
        resolve(isDone)
      }
      this.waiting.push({ ack, wake })
    })
    if (!wasGrouped && !signal.aborted && this.waiting.length > 0) await this.commit({}, signal)
  }

  /** No other commit is to come, so the acks that wait for one go now. */
  hurry(): void {
    for (const { wake } of this.waiting) wake(false)
  }

  /** Resolves when the store can take more. */
  async room(signal: AbortSignal): Promise<void> {
    const { store, log } = this.runContext
    for (let why = store.whyFull(); why && !signal.aborted; why = store.whyFull()) {
      // A run with no state waits for its sinks all the time, which is not worth a warning.
      if (store.durable && !this.isPaused) log.warn(`sources are paused: ${why}`)
      this.isPaused = store.durable
      await this.change(signal)
    }
    if (!this.isPaused || signal.aborted) return
    this.isPaused = false
    log.info('there is room again, and sources go on')
  }

  /** Gives the reason if the disk is full. */
  private tryCommit(own: Commit): string | undefined {
    const parts = [...this.waiting.map(({ ack }) => ack), own]
    const delivered = parts.flatMap((part) => part.delivered ?? [])
    const state = parts.flatMap((part) => part.state ?? [])
    const { store, log } = this.runContext
    const discarded = store.discardedDeadLetters
    try {
      store.commit({ ...own, delivered, state })
    } catch (error) {
      if (error instanceof DiskFullError) return error.message
      throw error
    }
    for (const { wake } of this.waiting.splice(0)) wake(true)
    if (delivered.length > 0) this.freed.notify()
    if (store.durable && !this.hasDiscarded && store.discardedDeadLetters > discarded) {
      this.hasDiscarded = true
      const count = plural(store.discardedDeadLetters, 'dead letter')
      log.warn(`the --dead-letter-quota is reached, so the oldest go: ${count} so far`)
    }
    return undefined
  }

  private async change(signal: AbortSignal): Promise<void> {
    const { store, clock } = this.runContext
    if (!store.durable) return this.freed.next(signal)
    const timer = new AbortController()
    clock.sleep(DISK_POLL_MS, timer.signal).then(() => timer.signal.aborted || this.freed.notify())
    await this.freed.next(signal)
    timer.abort()
  }
}

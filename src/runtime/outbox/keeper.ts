import { plural } from '../../core/text.ts'
import { type Commit, DiskFullError } from '../../store/store.ts'
import { Bell } from '../bell.ts'
import type { Surroundings } from '../surroundings.ts'

/** Nobody tells us when another program frees the disk. */
const LOOK_AGAIN = 1000

/** That parcels have left their queue, and what their sink has to remember. */
type Receipt = Required<Pick<Commit, 'delivered' | 'state'>>

/** Commits to the store, and waits wherever it has no room, with one line for each change of state. */
export class Keeper {
  private readonly freed = new Bell()
  /** Receipts that go with the next commit. */
  private readonly waiting: { receipt: Receipt; onCommit(): void }[] = []
  private failingCommits = 0
  private isPaused = false
  private hasDiscarded = false
  private readonly surroundings: Surroundings

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings
  }

  /** False while a full disk holds a commit up. */
  get canCommit(): boolean {
    return this.failingCommits === 0
  }

  get hasRoom(): boolean {
    return this.canCommit && !this.surroundings.store.whyFull()
  }

  /** Resolves once it is safe. If `signal` aborts while the disk is full, it throws the signal's reason. */
  async commit(commit: Commit, signal: AbortSignal): Promise<void> {
    const { log } = this.surroundings
    const refusal = this.tryCommit(commit)
    if (!refusal) return
    if (this.failingCommits++ === 0) log.warn(`${refusal}. Nothing is acknowledged until there is room`)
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

  /** As `commit`, but it goes with another if one comes within these real milliseconds, which spares a flush. */
  async commitSoon(receipt: Receipt, patience: number, signal: AbortSignal): Promise<void> {
    if (!this.surroundings.store.durable) return this.commit(receipt, signal)
    const hadCompany = await new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, patience, false)
      const onCommit = () => {
        clearTimeout(timer)
        resolve(true)
      }
      this.waiting.push({ receipt, onCommit })
    })
    if (!hadCompany && !signal.aborted) await this.commit({}, signal)
  }

  /** Resolves when the store can take more. */
  async room(signal: AbortSignal): Promise<void> {
    const { store, log } = this.surroundings
    for (let why = store.whyFull(); why && !signal.aborted; why = store.whyFull()) {
      // A run with no state waits for its sinks all the time, which is no news.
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
    const parts = [...this.waiting.map(({ receipt }) => receipt), own]
    const delivered = parts.flatMap((part) => part.delivered ?? [])
    const state = parts.flatMap((part) => part.state ?? [])
    const { store, log } = this.surroundings
    const discarded = store.discardedLetters
    try {
      store.commit({ ...own, delivered, state })
    } catch (error) {
      if (error instanceof DiskFullError) return error.message
      throw error
    }
    for (const { onCommit } of this.waiting.splice(0)) onCommit()
    if (delivered.length > 0) this.freed.ring()
    if (store.durable && !this.hasDiscarded && store.discardedLetters > discarded) {
      this.hasDiscarded = true
      const count = plural(store.discardedLetters, 'dead letter')
      log.warn(`the --dead-letter-quota is reached, so the oldest go: ${count} so far`)
    }
    return undefined
  }

  private async change(signal: AbortSignal): Promise<void> {
    const { store, clock } = this.surroundings
    if (!store.durable) return this.freed.next(signal)
    const timer = new AbortController()
    clock.sleep(LOOK_AGAIN, timer.signal).then(() => timer.signal.aborted || this.freed.ring())
    await this.freed.next(signal)
    timer.abort()
  }
}

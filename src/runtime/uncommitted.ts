// What a pipeline's turns have done since its last commit. That is one turn, or several under --commit-interval.
import type { Commit, StateReader } from '../store/store.ts'
import type { Progress } from './feed/feed-batch.ts'
import type { Work } from './outbox/outbox.ts'
import { SavedPosition } from './state/positions.ts'
import { feedSpace } from './state/spaces.ts'

export type Results = Required<Pick<Work, 'outgoing' | 'letters'>>

export type Positions = readonly (readonly [feed: string, progress: Progress])[]

/**
 * A broker sends only so many messages before they are acknowledged, and may drop what piles up behind them.
 * It does not say how many. This is the smallest default among the usual ones.
 */
const MOST_UNACKNOWLEDGED = 10
/** Bounds the memory that waiting takes. */
const MOST_PARTS = 1000

export class Uncommitted {
  private readonly results: Results[] = []
  private readonly positions: Positions[number][] = []
  private readonly saved = new Map<string, SavedPosition>()
  private readonly store: StateReader

  constructor(store: StateReader) {
    this.store = store
  }

  get isEmpty(): boolean {
    return this.results.length + this.positions.length === 0
  }

  /** A feed's first position never waits: without one, a restart might begin after these records. */
  get canWait(): boolean {
    const { results, positions } = this
    const unacknowledged = positions.reduce(
      (sum, [, progress]) => sum + (progress.unacknowledged?.() ?? 0),
      0,
    )
    const parts = results.reduce((sum, { outgoing, letters }) => sum + outgoing.length + letters.length, 0)
    const isKnown = positions.every(([feed]) => this.saved.has(feed))
    return isKnown && unacknowledged < MOST_UNACKNOWLEDGED && parts + positions.length < MOST_PARTS
  }

  add(results: Results, positions: Positions): void {
    if (results.outgoing.length + results.letters.length > 0) this.results.push(results)
    this.positions.push(...positions)
  }

  /** Empties it. Call `acknowledge` once the rest is committed. */
  take(): Results & Required<Pick<Commit, 'state'>> & { acknowledge(): void } {
    const [results, positions] = [this.results.splice(0), this.positions.splice(0)]
    const state = Array.from(new Set(positions.map(([feed]) => feed)), (feed) => {
      const steps = positions.filter(([each]) => each === feed).map(([, progress]) => progress)
      return [feedSpace(feed), this.positionOf(feed).moveTo(steps)] as const
    })
    return {
      outgoing: results.flatMap(({ outgoing }) => outgoing),
      letters: results.flatMap(({ letters }) => letters),
      state,
      acknowledge() {
        for (const [, progress] of positions) progress.acknowledge()
      },
    }
  }

  private positionOf(feed: string): SavedPosition {
    const position = this.saved.get(feed) ?? new SavedPosition(this.store.load(feedSpace(feed)))
    this.saved.set(feed, position)
    return position
  }
}

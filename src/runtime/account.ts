import type { StreamQuality } from '../agents/schema.ts'
import { type Counters, type DeadLetter, type Ledger, OUTCOMES, type Outcome } from '../core/agent.ts'
import type { Origin } from '../core/batch.ts'

/** What has become of one sensor's records. */
export class Account implements Ledger {
  readonly counters = Object.fromEntries(
    ['read', ...OUTCOMES, 'published'].map((name) => [name, 0]),
  ) as Counters
  readonly quality: StreamQuality = { frequency: null, latency: null }
  private letters: { order: number; letter: DeadLetter }[] = []
  private readonly sensor: string

  constructor(sensor: string) {
    this.sensor = sensor
  }

  count(counter: Outcome | 'read', records: number): void {
    this.counters[counter] += records
  }

  deadLetter(kind: 'rejected' | 'filtered' | 'late', reason: string, { position, raw, order }: Origin): void {
    this.counters[kind]++
    this.letters.push({ order, letter: { sensor: this.sensor, kind, reason, position, raw } })
  }

  /** The dead letters since the last call, in the order of their records rather than of the steps. */
  takeLetters(): DeadLetter[] {
    const { letters } = this
    this.letters = []
    return letters.sort((a, b) => a.order - b.order || 0).map(({ letter }) => letter)
  }
}

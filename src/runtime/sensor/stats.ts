import { COUNTERS, type Counters, type Outcome, type Outcomes } from '../../core/agent.ts'
import type { RowRef } from '../../core/origins.ts'
import { originOf } from '../../formats/rows/origin-of.ts'
import type { StreamQuality } from '../../plan/step.ts'
import type { KeyWatch } from '../health/key-watch.ts'
import type { RetryableDeadLetter } from '../outbox/dead-letters.ts'

/** What has become of one sensor's records. */
export class SensorStats implements Outcomes {
  readonly counters = Object.fromEntries(COUNTERS.map((name) => [name, 0])) as Counters
  readonly quality: StreamQuality = { frequency: null, latency: null }
  private letters: { order: number; letter: RetryableDeadLetter }[] = []
  private readonly sensor: string
  private readonly keys?: KeyWatch

  constructor(sensor: string, keys?: KeyWatch) {
    this.sensor = sensor
    this.keys = keys
  }

  count(counter: Outcome | 'read', records: number, of?: RowRef | string): void {
    this.counters[counter] += records
    if (of === undefined || counter === 'read' || counter === 'passed' || counter === 'held') return
    if (typeof of === 'string') this.keys?.dropOfKey(counter, records, of)
    else this.keys?.drop(counter, of)
  }

  deadLetter(kind: 'rejected' | 'filtered' | 'late', reason: string, record: RowRef): void {
    const { position, raw, order, again } = originOf(record.origins, record.row)
    this.keys?.drop(kind, record, reason)
    this.counters[kind]++
    this.letters.push({ order, letter: { sensor: this.sensor, kind, reason, position, raw, again } })
  }

  /** For the steps after a window or a grid. A result that they drop counts as read too, so that the counters add up. */
  readonly ofResults: Outcomes = {
    count: (counter, records) => {
      if (counter === 'passed') return
      if (counter !== 'read') this.count('read', records)
      this.count(counter, records)
    },
    deadLetter: (kind, reason, record) => {
      this.count('read', 1)
      this.deadLetter(kind, reason, record)
    },
  }

  /** The dead letters since the last call, in the order of their records rather than of the steps. */
  takeLetters(): RetryableDeadLetter[] {
    const { letters } = this
    this.letters = []
    return letters.sort((a, b) => a.order - b.order || 0).map(({ letter }) => letter)
  }
}

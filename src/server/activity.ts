import type { DeadLetter } from '../core/agent.ts'
import type { Drop } from './problems.ts'

const SAMPLES_KEPT = 60
const SAMPLES_PER_RATE = 5
/** So that a device which is rejected every few seconds among sound ones does not come and go. */
const DROP_LASTS = 10_000

type Counts = Readonly<Record<'read' | 'published', number>>

/** What one sensor has lately been doing. Call `sample` about once a second. */
export class Activity {
  private samples: (Counts & { at: number })[] = []
  /** The dead letters since the last sample. */
  private readonly fresh = new Map<Drop['kind'], { count: number; reason: string }>()
  private readonly lasting = new Map<Drop['kind'], Drop & { at: number }>()
  /** When a record last came that was no dead letter. */
  private lastSound = -Infinity

  note({ kind, reason }: DeadLetter): void {
    this.fresh.set(kind, { count: (this.fresh.get(kind)?.count ?? 0) + 1, reason })
  }

  startRun(at: number): void {
    this.samples = [{ at, read: 0, published: 0 }]
    this.fresh.clear()
    this.lasting.clear()
    this.lastSound = -Infinity
  }

  sample(at: number, { read, published }: Counts): void {
    const arrived = read - (this.samples.at(-1)?.read ?? 0)
    this.samples = [...this.samples.slice(-SAMPLES_KEPT), { at, read, published }]
    // Only later records show that the cause has gone, however long they take to come.
    for (const [kind, drop] of arrived > 0 ? this.lasting : []) {
      if (at - drop.at >= DROP_LASTS) this.lasting.delete(kind)
      else this.lasting.set(kind, { ...drop, isAll: false })
    }
    for (const [kind, { count, reason }] of this.fresh) {
      const wasAll = at - this.lastSound >= DROP_LASTS
      this.lasting.set(kind, { kind, reason, at, isAll: count >= arrived && wasAll })
    }
    if (arrived > [...this.fresh.values()].reduce((sum, { count }) => sum + count, 0)) this.lastSound = at
    this.fresh.clear()
  }

  get drops(): Drop[] {
    return [...this.lasting.values()]
  }

  /** For each of the last seconds. */
  rates(counter: keyof Counts): number[] {
    const { samples } = this
    return samples
      .slice(1)
      .map((now, i) => (1000 * (now[counter] - samples[i][counter])) / (now.at - samples[i].at || 1))
  }

  rate = (counter: keyof Counts): number =>
    this.rates(counter)
      .slice(-SAMPLES_PER_RATE)
      .reduce((sum, rate, _, { length }) => sum + rate / length, 0)
}

// Keeps a step on a stream in order when the machine's clock is set, as that of a gateway is at each boot.
import type { StateEntry } from '../../core/agent.ts'
import { type Clock, elapsedOn } from '../../core/clock.ts'
import type { Delivery } from '../../core/keyed-agent.ts'

/** The two readings of a clock are not taken at quite the same moment. */
const SMALLEST_STEP = 1000
/** A window that is closed cannot be opened again, so arrival time follows a step forward only once it has lasted. */
const PROBATION = 10_000
/** A clock that is behind by less than this is left to catch up. */
export const LEAP = 60_000
/** A clock that is behind has usually just started, and is soon put right. After this long it is believed. */
const PATIENCE = 600_000
const MOST_OFFSETS = 8

type Saved = [latest: number, skipped: [from: number, to: number]]

export interface ClockChange {
  /** The time that the step now goes by. */
  readonly now: number
  /** How far the clock has been set in this run, since the last change. */
  readonly by: number
  /** The clock had been ahead, so what it showed then says nothing about what is late. */
  readonly wasAhead: boolean
}

export class ClockWatch {
  /** The latest time that the step has gone by, in any run. */
  private latest = -Infinity
  /** The last stretch that its time leapt over. A clock that goes back into it repeats nothing that was published. */
  private skipped: Saved[1] = [-Infinity, -Infinity]
  /** What the clock has lately shown beyond the steady time, which is never set. The newest is first. */
  private offsets = [0]
  /** The offset that the step goes by. */
  private offset = 0
  /** The earliest moment at which the last step can have come. */
  private steppedAt = 0
  private lookedAt: number
  private behindSince?: number
  private readonly origin: number
  private readonly clock: Clock
  private readonly goesByArrival: boolean

  constructor(clock: Clock, goesByArrival: boolean) {
    this.clock = clock
    this.goesByArrival = goesByArrival
    this.origin = clock.elapsed ? clock.now() - clock.elapsed() : 0
    this.lookedAt = clock.now()
  }

  /** Reads the clock before a batch. It is believed to have been ahead only when events come that agree with it. */
  look(hasEvents: boolean): ClockChange | undefined {
    const steady = this.origin + elapsedOn(this.clock)
    const shown = this.clock.now() - steady
    if (Math.abs(shown - this.offsets[0]) > SMALLEST_STEP) {
      this.offsets = [shown, ...this.offsets].slice(0, MOST_OFFSETS)
      this.steppedAt = this.lookedAt
    }
    this.lookedAt = steady
    const step = this.offsets[0] - this.offset
    const isOnProbation =
      this.goesByArrival && step > 0 && this.behindSince === undefined && steady - this.steppedAt < PROBATION
    const by = isOnProbation ? 0 : step
    if (by !== 0) this.offset = this.offsets[0]
    const now = Math.round(steady + this.offset)

    this.behindSince = now < this.latest - LEAP ? (this.behindSince ?? steady) : undefined
    const [from, to] = this.skipped
    const wasAhead =
      hasEvents &&
      this.behindSince !== undefined &&
      ((from - LEAP <= now && now < to) || steady - this.behindSince >= PATIENCE)
    if (wasAhead) [this.skipped, this.behindSince] = [[now, now], undefined]
    else if (now > this.latest + LEAP) this.skipped = [this.latest, now]
    this.latest = wasAhead ? now : Math.max(this.latest, now)
    return by !== 0 || wasAhead ? { now, by: Math.round(by), wasAhead } : undefined
  }

  /** With the times that the watermark is to go by. One of event time measures only silences, which no step lengthens. */
  adjust({ arrival, partitions }: Delivery): Delivery {
    if (this.offsets.length === 1) return { arrival, partitions }
    return {
      arrival: Math.round(this.steadyAt(arrival) + (this.goesByArrival ? this.offset : 0)),
      partitions: partitions && { ...partitions, asOf: this.steadyAt(partitions.asOf) },
    }
  }

  save = (): Saved => [this.latest, this.skipped]

  restore(entries: Iterable<StateEntry>): void {
    for (const [, saved] of entries) [this.latest, this.skipped] = saved as Saved
  }

  /** A time may have been read just before a step, so it is taken under the offset that makes it most recent. */
  private steadyAt(time: number): number {
    const now = this.origin + elapsedOn(this.clock)
    return this.offsets
      .map((offset) => time - offset)
      .reduce((best, each) => (Math.abs(each - now) < Math.abs(best - now) ? each : best))
  }
}

import type { Agent, Outcomes } from '../../core/agent.ts'
import type { Clock } from '../../core/clock.ts'
import { rejectRows } from '../../scalars/transform.ts'
import { formatDuration } from '../../time/duration.ts'
import { formatIso } from '../../time/iso.ts'

/** Keeps a device whose clock is far ahead from moving the watermark, which would make all others late. */
export interface ClockGuardStep {
  readonly kind: 'clockGuard'
  readonly timeColumn: number
  readonly maxSkew: number
}

export const createClockGuard = (
  { timeColumn, maxSkew }: ClockGuardStep,
  outcomes: Outcomes,
  clock: Clock,
): Agent => ({
  process(batch) {
    // A dead letter that is retried may have arrived by a clock that has since been put right.
    const limit = Math.max(batch.arrival, clock.now()) + maxSkew
    return rejectRows(batch, outcomes, (row) => {
      const time = batch.columns[timeColumn][row] as number
      if (time <= limit) return undefined
      return `the timestamp ${formatIso(time)} is more than ${formatDuration(maxSkew)} ahead of this machine's clock. Check both clocks and the time zone, or raise sc:maxClockSkew`
    })
  },
})

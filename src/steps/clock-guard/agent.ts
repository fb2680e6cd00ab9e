import type { Agent, Outcomes } from '../../core/agent.ts'
import { rejectRows } from '../../scalars/transform.ts'
import { formatDuration } from '../../time/duration.ts'
import { formatIso } from '../../time/iso.ts'

/** Keeps a device whose clock is far ahead from moving the watermark, which would make all others late. */
export interface ClockGuardStep {
  readonly kind: 'clockGuard'
  readonly timeColumn: number
  readonly maxSkew: number
}

export const createClockGuard = ({ timeColumn, maxSkew }: ClockGuardStep, outcomes: Outcomes): Agent => ({
  process: (batch) =>
    rejectRows(batch, outcomes, (row) => {
      const time = batch.columns[timeColumn][row] as number
      if (time <= batch.arrival + maxSkew) return undefined
      return `the timestamp ${formatIso(time)} is more than ${formatDuration(maxSkew)} ahead of this machine's clock. Check both clocks and the time zone, or raise sc:maxClockSkew`
    }),
})

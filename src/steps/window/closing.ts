import type { KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

/** What time and session windows share about their end. */
export interface Closing {
  /** For this long after it has closed, an event still updates a window. */
  readonly lateness: number
  /** The windows are a stream's, so one that began before the sensor first ran has missed events. */
  readonly marksPartial: boolean
}

/** The cells of a window's `partial` and `revision`, each missing unless it applies. */
export function marksOf(
  { marksPartial }: Closing,
  start: number,
  revision: number,
  { shared }: KeyScope<unknown>,
): Cell[] {
  const missedUntil = marksPartial ? shared.since : shared.missedUntil
  return [missedUntil !== undefined && start < missedUntil ? true : null, revision || null]
}

/** All time that is not event time comes from here, so that tests can drive it by hand. */
export interface Clock {
  now(): number
  /** Milliseconds from any fixed moment, which setting the clock does not change. Without it, `now` stands in. */
  elapsed?(): number
  /** Resolves after `milliseconds`, or as soon as `signal` aborts. It never rejects. */
  sleep(milliseconds: number, signal: AbortSignal): Promise<void>
}

/** For measuring how long something takes. */
export const elapsedOn = (clock: Clock) => clock.elapsed?.() ?? clock.now()

/** A timer can fire a little before the clock says that it is due. */
const EARLY = 2

/** Sleeps for a period at most, until the clock shows a multiple of it. So many tasks cost one waking of the process. */
export function sleepInStep(clock: Clock, period: number, signal: AbortSignal): Promise<void> {
  const left = period - (clock.now() % period)
  return clock.sleep(left > EARLY ? left : period, signal)
}

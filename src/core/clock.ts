/** All time that is not event time comes from here, so that tests can drive it by hand. */
export interface Clock {
  now(): number
  /** Resolves after `milliseconds`, or as soon as `signal` aborts. It never rejects. */
  sleep(milliseconds: number, signal: AbortSignal): Promise<void>
}

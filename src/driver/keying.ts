/** What a plan says about a stateful step's keys, columns and bounds. */
export interface Keying {
  readonly timeColumn: number
  readonly keyColumns: readonly number[]
  /** How many columns the step puts out. */
  readonly width: number
  readonly maxKeys: number
  readonly maxBuffered: number
  /** Each key stands for one event rather than a device, so `maxBuffered` bounds their number. */
  readonly keysAreEvents?: boolean
  /** No event comes after one with a later timestamp. */
  readonly isInOrder?: boolean
  /** Late events are counted, and leave no dead letter. */
  readonly ignoresLate: boolean
}

const tooManyKeys = (limit: number) =>
  `more than ${limit} keys are in use at once. Check that sc:Key marks a device's identity, or raise sc:maxKeys`

export const tooManyEvents = (limit: number) =>
  `more than ${limit} events are held at once. Shorten the time for which they are, or raise sc:maxBuffered`

/** How many keys a step may have, and what it says when they are more. */
export const keyLimitOf = ({ keysAreEvents, maxBuffered, maxKeys }: Keying) =>
  keysAreEvents
    ? { most: maxBuffered, refusal: tooManyEvents(maxBuffered) }
    : { most: maxKeys, refusal: tooManyKeys(maxKeys) }

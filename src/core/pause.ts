import { setImmediate } from 'node:timers/promises'

/** Awaited between the pieces of a long job. */
export type Pause = () => Promise<void> | undefined

const LONGEST_TURN_MS = 50

/** Lets requests, signals and running adapters have their turn every so often. */
export function createPause(): Pause {
  let resumed = performance.now()
  return () => {
    if (performance.now() - resumed < LONGEST_TURN_MS) return undefined
    return setImmediate().then(() => {
      resumed = performance.now()
    })
  }
}

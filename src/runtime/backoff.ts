import type { Clock } from '../core/clock.ts'
import { BusyError, FatalError, messageOf } from '../core/errors.ts'
import type { Log } from '../core/log.ts'

const FIRST_WAIT = 200
const LONGEST_WAIT = 10_000

/** The one retry policy of sources and sinks: capped back-off with jitter, and a line for each change of state. */
export class Backoff {
  private failures = 0
  private readonly name: string
  private readonly clock: Clock
  private readonly log: Log
  private readonly retries: boolean

  constructor(name: string, { clock, log }: { clock: Clock; log: Log }, retries = true) {
    this.retries = retries
    this.name = name
    this.clock = clock
    this.log = log
  }

  succeeded(): void {
    if (this.failures > 0) this.log.info(`${this.name} is back`, { outage: this.name, isOver: true })
    this.failures = 0
  }

  /** The items of `start`, which is called again after each failure. */
  async *retrying<Item>(start: () => AsyncIterable<Item>, signal: AbortSignal): AsyncGenerator<Item> {
    while (!signal.aborted) {
      try {
        return yield* start()
      } catch (error) {
        if (!this.retries) throw error
        await this.failed(error, signal)
      }
    }
  }

  /** Waits until it is time to try again, or throws if trying again cannot help. */
  async failed(error: unknown, signal: AbortSignal): Promise<void> {
    if (error instanceof FatalError) throw new FatalError(`${this.name}: ${error.message}`)
    if (signal.aborted) return
    if (this.failures === 0)
      this.log.warn(`${this.name} is down: ${messageOf(error)}. Trying again until it is back`, {
        outage: this.name,
        isOver: false,
      })
    const wait = Math.min(LONGEST_WAIT, FIRST_WAIT * 2 ** this.failures++)
    const asked = error instanceof BusyError ? error.milliseconds : 0
    await this.clock.sleep(Math.max(asked, wait * (0.5 + Math.random() / 2)), signal)
  }
}

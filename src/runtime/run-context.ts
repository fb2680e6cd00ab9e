import type { Catalogue } from '../core/catalogue.ts'
import type { Clock } from '../core/clock.ts'
import type { Log } from '../core/log.ts'
import type { Shard } from '../core/source.ts'
import type { Environment } from '../model/environment.ts'
import type { Store } from '../store/store.ts'
import type { Origin } from './state/origins.ts'
import type { Transactions } from './transactions.ts'

export interface Tap {
  wants(sensor: string): boolean
  /** Gets a sensor's events as JSON Lines, as they are made. */
  see(sensor: string, lines: Buffer, count: number): void
}

/** What every part of a run shares. */
export interface RunContext {
  readonly catalogue: Catalogue
  readonly store: Store
  readonly clock: Clock
  readonly log: Log
  readonly transactions: Transactions
  readonly tap?: Tap
  /** Where the secrets of a former destination are sought. */
  readonly environment: Environment
  /** The files that the run's sinks and dead letters go to. */
  readonly written: readonly string[]
  /** How often the state has been reset. Each time, the feeds leave their sessions at brokers behind. */
  readonly generation: number
  /** For how many milliseconds a stream's commit may wait for further records. */
  readonly commitInterval: number
  readonly shard?: Shard
  /** The run prints in place of the model's sinks, and keeps no state. */
  readonly dryRun?: boolean
  /** The name under which a feed or a sink is known to its broker, the same after a restart. */
  clientId(part: string, origin: Origin): string
}

// For a source whose position is shared with other workers, and so is committed at its broker.
import type { Settings } from './settings.ts'

/** What a source feeds. It decides by this which sinks can join its transactions. */
export interface Downstream {
  readonly sensors: readonly string[]
  readonly sinks: readonly Settings[]
}

/** One round of records. Its source is asked for no more until the sinks have their events and `complete` is called. */
export interface SourceTransaction {
  readonly id: string
  /** The records were taken before, but that transaction failed. Only the sinks that it carries still lack them. */
  readonly isRepeat: boolean
  /** This sink's events take effect with `complete`. Those that are still queued after that, or a crash, are void. */
  carries(sink: Settings): boolean
  /** Gets the checkpoint that was committed. It never rejects: `read` throws instead. */
  complete(checkpoint: unknown): Promise<void>
}

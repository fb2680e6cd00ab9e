import type { Scalar, ValueType } from './schema.ts'
import type { Objection, Settings } from './settings.ts'

export type AgentValue = Scalar | null | AgentValue[] | AgentEvent

/** An event as it would be published, with its hidden properties too. Times are epoch milliseconds. */
export interface AgentEvent {
  [name: string]: AgentValue
}

/** One value of the sensor's events. `name` has dots where it is nested. */
export interface AgentProperty {
  readonly name: string
  readonly type: ValueType
  /** The local name of a QUDT unit, such as `DEG_C`. */
  readonly unit?: string
  readonly difference?: boolean
}

/** What an agent knows of one key. It is valid only during the call, and a throw undoes its changes. */
export interface AgentContext<S extends Settings, State> {
  readonly settings: S
  /** The event's timestamp, or the timer's time. */
  readonly time: number
  /** Plain data, which is saved with the events that came of it. Clearing it clears an earlier timer too. */
  state: State | undefined
  /** Sets the key's one timer, which fires when the watermark reaches it. `undefined` clears it. */
  wakeAt(time: number | undefined): void
}

/** Nothing, for a record that is held back and counts as reduced. */
export type AgentResult = AgentEvent | readonly AgentEvent[] | undefined

/** The agent of `sc:agent [ a CLASS ]`. It is synchronous, and keeps nothing outside `state`. */
export interface AgentDefinition<S extends Settings = Settings, State = unknown> {
  /** Raise it when saved state no longer fits. A state folder then asks for `--accept-changes`. */
  readonly stateVersion?: number
  check?(settings: S, properties: readonly AgentProperty[]): readonly Objection[]
  /** The values that it adds. A sensor publishes one by listing its name in `sc:schema`. */
  provides?(settings: S): readonly AgentProperty[]
  /** Its line in `explain`. */
  explain?(settings: S): string
  /** A throw rejects the record, and a `FatalError` stops the pipeline. The timestamp and keys must stay. */
  onEvent(event: AgentEvent, context: AgentContext<S, State>): AgentResult
  /** Its events get the timer's time and the key. A throw stops the pipeline. */
  onTimer?(context: AgentContext<S, State>): AgentResult
}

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
  /**
   * Sets the key's one timer, which fires when the watermark reaches it. `undefined` clears it. On a single
   * source, it fires before the key's event that moves the watermark past it. The end of input fires no timer
   * beyond the last event.
   */
  wakeAt(time: number | undefined): void
}

/** Nothing holds the record back, and it counts as `reduced`. Each event after the first counts as `read`. */
export type AgentResult = AgentEvent | readonly AgentEvent[] | undefined

/**
 * The agent of `sc:agent [ a CLASS ]`. It is synchronous, and keeps nothing outside `state`. What it returns
 * is held to the schema's types, resolutions and ranges.
 *
 * @example
 * const Peak: AgentDefinition<Settings, number> = {
 *   provides: () => [{ name: 'peak', type: 'double', unit: 'BAR' }],
 *   onEvent(event, context) {
 *     if (typeof event.pressure === 'number') context.state = Math.max(context.state ?? 0, event.pressure)
 *     return { ...event, peak: context.state ?? null }
 *   },
 * }
 */
export interface AgentDefinition<S extends Settings = Settings, State = unknown> {
  /**
   * Raise it when saved state no longer fits. A state folder then asks for `--accept-changes`, as it does
   * when the agent's settings change.
   */
  readonly stateVersion?: number
  /** What is wrong with its settings, given the values that it will see. */
  check?(settings: S, properties: readonly AgentProperty[]): readonly Objection[]
  /**
   * The values that it adds. A sensor lists them in `sc:schema`, and may convert, filter and aggregate them.
   */
  provides?(settings: S): readonly AgentProperty[]
  /** Its line in `explain`. */
  explain?(settings: S): string
  /**
   * A throw rejects the record, and a `FatalError` stops the pipeline. The timestamp, keys and constants must
   * stay.
   */
  onEvent(event: AgentEvent, context: AgentContext<S, State>): AgentResult
  /** Its events get the timer's time and the key. A throw stops the pipeline. */
  onTimer?(context: AgentContext<S, State>): AgentResult
}

// The contract of a step. Each folder of `steps/` gives one definition, and `steps/index.ts` lists them.

import type { Agent, Outcomes, StateEntry } from '../core/agent.ts'
import type { Batch } from '../core/batch.ts'
import type { Catalogue } from '../core/catalogue.ts'
import type { Clock } from '../core/clock.ts'
import type { BulkAgent, KeyedAgent } from '../core/keyed-agent.ts'
import type { Log } from '../core/log.ts'
import type { Cell, Leaf, Path } from '../core/schema.ts'
import type { Settings } from '../core/settings.ts'
import { Driver } from '../driver/driver.ts'
import { mapSaved } from '../driver/saved-state.ts'
import type { RawModel, Sensor, SensorProperty } from '../model/model.ts'
import type { Described } from './binding.ts'
import type { Context, Draft, Upstream } from './draft.ts'
import type { Remap } from './identity.ts'
import type { Stateful, Steps } from './plan.ts'

/** A value that a step needs, by the name that the model gives. */
export interface Read {
  readonly name: string
  /** Reports a problem at that name. */
  refuse(why: string): void
}

/** How a step gives the values of the properties that have its term. */
export interface ValueRule {
  readonly term: string
  /** Whether a property is its business, if having the term does not say. */
  appliesTo?(draft: Draft, property: SensorProperty): boolean
  /** What is known of the value beforehand. Without this, the step changes a value that is there already. */
  placeholder?(draft: Draft, property: SensorProperty): Omit<Leaf, 'kind' | 'column'> | undefined
  /** It leaves the value as it is, unless that is invalid. So it comes last, after the conversion too. */
  readonly onlyTests?: boolean
  reads?(draft: Draft, property: SensorProperty): readonly Read[]
  /** Called with the values that have all they read, as often as more become so. */
  plan(draft: Draft, ready: readonly Described[]): void
}

/** Work on the sensor's stream of events. It is planned once the values that it reads are known. */
export interface Task {
  readonly reads?: readonly string[]
  plan(draft: Draft): void
}

/** What a running step may use. */
export interface StepContext {
  readonly outcomes: Outcomes
  readonly quality: StreamQuality
  readonly tables: readonly Table[]
  readonly agents: Catalogue['agents']
  readonly clock: Clock
  readonly log: Log
}

/** What a run has measured of a sensor's events. */
export interface StreamQuality {
  /** Events a second of event time. Null until two differ in time. */
  frequency: number | null
  /** The mean of arrival minus event time, in milliseconds. Null until there is an event. */
  latency: number | null
}

/** A lookup table. Whoever refreshes it replaces `rows` between batches. */
export interface Table {
  /** Its rows by the text of a key, which is one of those in its plan. */
  rowsBy(key: readonly number[]): ReadonlyMap<string, readonly Cell[]>
  readonly followsWindows: boolean
  /** Cuts a batch where its window changes, and has the right rows in place for each piece. */
  follow(batch: Batch, timeColumn: number, signal: AbortSignal): AsyncIterable<Batch>
}

/** How one kind of step runs, and what the runtime must know of it. */
export interface Operator<Planned> {
  create(step: Planned, context: StepContext): Agent
  /** It puts out more or fewer events than it takes in, and counts the records that pass by itself. */
  readonly countsPassed?: boolean
  /** A late record has been through it once, and would be held back if it were retried. */
  readonly isSkippedByLateRetry?: boolean
  /** Completes "its sensor …", if its sensor's dead letters cannot be retried. */
  readonly whyNoRetry?: string
  /** Completes "--loop …", if a data set cannot be read round and round. */
  whyNoLoop?(sensor: string): string
  /** To how many windows or events one event can add, if that may be many. */
  fanOut?(step: Planned): number
  /** The milliseconds that it waits for, where it goes by the clock. */
  clockPeriod?(step: Planned): number | undefined
  readonly state?: {
    /** Raise it when the shape of the saved entries changes, and add to `upgrade`. */
    readonly version: number
    /** Gives the entries of version `from` as those of the next one. */
    upgrade?(entries: readonly StateEntry[], from: number): StateEntry[]
    /** Fits the saved entries to slots that have been added, removed or moved. */
    carryOver(entries: readonly StateEntry[], remap: Remap, step: Planned): StateEntry[]
  }
}

export interface StepDefinition {
  /** A Turtle file that defines its terms. */
  readonly terms?: URL
  /** With one of these terms, on the sensor or on a property, an event depends on those before it. */
  readonly statefulTerms?: readonly string[]
  /** Its terms for a single value that is read, which have no effect on a structure or a list. */
  readonly leafTerms?: readonly string[]
  /** With this term on the sensor, its task adds values that others may read, under names with a dot. */
  readonly resultsTerm?: string
  /** Sensors that it reads besides the sources. Their events go to its agent's `control`. */
  controls?(sensor: Sensor): Sensor[]
  /** The data sets that it reads for a property. */
  tables?(property: SensorProperty): RawModel[]
  /** If the sensor has this term, the step brings the sources together in place of a union. */
  readonly merging?: {
    readonly term: string
    draft(sensor: Sensor, sources: readonly Upstream[], context: Context, phases: Phases): Draft | undefined
  }
  /** Binds a property that neither has a value's term nor comes from the source, if the step provides it. */
  provide?(draft: Draft, property: SensorProperty, path: Path): Leaf | undefined
  readonly values?: ValueRule
  /** The phases, in their order. In each, the steps take their turns in the order of the list. */
  read?(draft: Draft): void
  derive?(draft: Draft): void
  merge?(draft: Draft): void
  stream?(draft: Draft): readonly Task[]
  check?(draft: Draft): void
  readonly operators: { readonly [Kind in keyof Steps]?: Operator<Steps[Kind]> }
}

/** What comes before the `stream` phase. Each plans all steps' part in it, and gives the draft back. */
export interface Phases {
  /** Takes the values of one source's records. */
  read(draft: Draft): Draft
  /** Works out and tests what one record alone decides. */
  derive(draft: Draft): Draft
  /** Makes one stream of the sources. */
  merge(draft: Draft): Draft
}

interface KeyedOperator<Planned, State> extends Omit<Operator<Planned>, 'create' | 'state'> {
  agent(step: Planned, context: StepContext): KeyedAgent<State> | BulkAgent<State>
  readonly version: number
  upgrade?(entries: readonly StateEntry[], from: number): StateEntry[]
  /** Needed if the state of a key holds the values of slots. The events in its buffers follow by themselves. */
  carryOver?(state: State, remap: Remap, step: Planned): State
}

/** The operator of a step that remembers by key, and so runs in the driver. */
export function keyed<Planned, State>({
  agent,
  version,
  upgrade,
  carryOver = (state) => state,
  ...traits
}: KeyedOperator<Planned, State>): Operator<Planned & Stateful<unknown>> {
  return {
    ...traits,
    create: (step, context) => new Driver(agent(step, context), step.keying, step.watermark, context),
    state: {
      version,
      upgrade,
      carryOver: (entries, remap, step) =>
        mapSaved<State>(entries, (state) => carryOver(state, remap, step), remap),
    },
  }
}

/** For `ValueRule.reads`: the values that a term names. */
export const readsOf = (
  { problems }: Draft,
  node: Settings,
  term: string,
  names: readonly string[],
): Read[] => names.map((name) => ({ name, refuse: (why) => problems.add(node, term, why) }))

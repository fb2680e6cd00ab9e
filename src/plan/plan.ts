// A plan is plain data: all that the runtime needs of a model, with no RDF left in it.
import type { Finding } from '../core/errors.ts'

import type { EventSchema } from '../core/event-schema.ts'
import type { FormatSettings, RawField } from '../core/format.ts'
import type { Leaf, Structure } from '../core/schema.ts'
import type { Cause, Settings } from '../core/settings.ts'
import type { SinkSettings } from '../core/sink.ts'
import type { Keying } from '../driver/keying.ts'
import type { WatermarkPlan } from '../driver/watermarks/by-input.ts'
import type { Spacing } from '../time/assigners.ts'
import type { ColumnSource, StructureStep } from './columns.ts'
import type { StateIdentity } from './identity.ts'

/** By its kind, each step of a plan. The folders of `steps/` add their own. */
export interface Steps {
  structure: StructureStep
}

export type Step = Steps[keyof Steps]

/** A step that remembers. */
export type Stateful<Settings> = Settings & {
  /** Unique in its sensor. Its state is saved under it. */
  readonly stateName: string
  readonly identity: StateIdentity
  readonly keying: Keying
  readonly watermark: WatermarkPlan
  readonly format1Meanings: readonly string[]
}

export type StatefulStep = Extract<Step, Stateful<unknown>>

/** One line of `explain`. */
export interface Note {
  readonly stage: string
  readonly text: string
  readonly because: readonly Cause[]
  /** The name of a value, or `key`. An export finds the statement behind a step by it. */
  readonly about?: string
}

/** One reading of a raw data model. */
export interface FeedPlan {
  /** Unique in the plan, and the same for the same model. */
  readonly id: string
  readonly name: string
  readonly finite: boolean
  readonly protocol: Settings
  readonly format: FormatSettings
  readonly positionTerms?: readonly string[]
  readonly countingTerms?: readonly string[]
  readonly fields: readonly RawField[]
  /** Where its sensors take their event time and their keys from. */
  readonly timeColumn?: number
  readonly keyColumns: readonly number[]
  /** Records are handed on in time order, whatever their order in the input. */
  readonly ordered: boolean
  readonly fleet?: FleetPlan
}

/** One endpoint for each row of a table. */
export interface FleetPlan {
  readonly table: TablePlan
  readonly columns: readonly { readonly name: string; readonly column: number; readonly isTime: boolean }[]
  /** The columns whose values name an endpoint, and those that hold credentials. */
  readonly naming: readonly string[]
  readonly secret: readonly string[]
}

export interface SinkPlan {
  readonly settings: SinkSettings
  readonly label: string
  readonly keyed: boolean
  readonly needs: readonly Leaf[]
  /** It takes rows or a format other than JSON, so its queue holds columns. */
  readonly isColumnar?: boolean
  /** The model no longer names it, and it only drains its queue. */
  readonly isFormer?: boolean
}

/** A data set that a lookup keeps in memory. */
export interface TablePlan {
  readonly feed: FeedPlan
  readonly steps: readonly Step[]
  /** The columns of each key that it is looked up by. */
  readonly keys: readonly (readonly number[])[]
  /** Milliseconds between readings, or the windows at whose change it is read. */
  readonly refresh?: number | (Spacing & { readonly byClock: boolean })
  readonly maxRows: number
}

/** One source of a sensor, and the steps that only its records go through. */
export type InputPlan = ({ readonly feed: string } | { readonly sensor: string }) & {
  readonly steps: readonly Step[]
  readonly watched: WatchedColumns
}

/** What the health of each key reads of an input's records. */
export interface WatchedColumns {
  /** Absent if a key is worked out, and so is known only of events. */
  readonly keys?: readonly ColumnSource[]
  readonly values: readonly number[]
}

export interface SensorPlan {
  readonly name: string
  /** The id of its node in the model. */
  readonly node: string
  readonly inputs: readonly InputPlan[]
  /** The name of the sensor that resizes its window. */
  readonly control?: string
  readonly tables: readonly TablePlan[]
  /** The keys that should be there. */
  readonly expected?: TablePlan
  /** What follows each input's own steps. */
  readonly steps: readonly Step[]
  /** How many inputs are still apart after the last step. */
  readonly streams: number
  readonly event: Structure
  readonly timeColumn: number
  readonly keyColumns: readonly number[]
  readonly schema: EventSchema
  readonly sinks: readonly SinkPlan[]
  readonly notes: readonly Note[]
}

/** Sensors that share an input or feed one another. They commit together, and fail apart from others. */
export interface PipelinePlan {
  readonly feeds: readonly FeedPlan[]
  /** Each after the sensors that it reads. */
  readonly sensors: readonly SensorPlan[]
  /** A record reaches some sensor by two ways, so its batches have a segment for each record. */
  readonly rejoins: boolean
  /** How many records may go in at once, so that what they cause stays small. */
  readonly mostRecords: number
  /** Milliseconds between looks at the clock, if a step goes by it. */
  readonly heartbeat?: number
}

export interface Plan {
  readonly pipelines: readonly PipelinePlan[]
  readonly warnings?: readonly Finding[]
}

export const feedsOf = ({ pipelines }: Plan) => pipelines.flatMap(({ feeds }) => feeds)

export const sinksOf = ({ pipelines }: Plan) =>
  pipelines.flatMap(({ sensors }) => sensors.flatMap(({ sinks }) => sinks))

export const isStateful = (step: Step): step is StatefulStep => 'keying' in step

export const readsStream = ({ feeds }: PipelinePlan) => feeds.some(({ finite }) => !finite)

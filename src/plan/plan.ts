// A plan is plain data: all that the runtime needs of a model, with no RDF left in it.
import type { AdmitStep, RequireStep } from '../agents/admission.ts'
import type { ClockGuardStep } from '../agents/clock-guard.ts'
import type { ComputeStep } from '../agents/compute.ts'
import type { CustomStep } from '../agents/custom.ts'
import type { DedupeStep } from '../agents/dedupe.ts'
import type { DeltaStep } from '../agents/delta.ts'
import type { Keying } from '../agents/driver/keying.ts'
import type { FilterStep } from '../agents/filter.ts'
import type { ReduceStep } from '../agents/frequency-reducer.ts'
import type { DefaultStep, LookupStep } from '../agents/lookup.ts'
import type { MapStep } from '../agents/map.ts'
import type { PivotStep } from '../agents/pivot.ts'
import type { PreviousStep } from '../agents/previous.ts'
import type { RecordUnitStep } from '../agents/record-unit.ts'
import type { SchemaStep } from '../agents/schema.ts'
import type { SilenceStep } from '../agents/silence.ts'
import type { CastStep, StructureStep } from '../agents/structural.ts'
import type { TagWatchStep } from '../agents/tag-watch.ts'
import type { UnitStep } from '../agents/unit.ts'
import type { UnpivotStep } from '../agents/unpivot.ts'
import type { FormatSettings, RawField } from '../core/format.ts'
import type { Outline } from '../core/outline.ts'
import type { Leaf, Structure } from '../core/schema.ts'
import type { Cause, Settings } from '../core/settings.ts'
import type { SinkSettings } from '../core/sink.ts'
import type { Spacing } from '../windows/assigners.ts'
import type { JoinStep, LatestStep } from '../windows/combine.ts'
import type { HoldStep } from '../windows/order.ts'
import type { WatermarkPlan } from '../windows/watermarks/by-input.ts'
import type { WindowStep } from '../windows/window.ts'

/** A step that remembers. The driver runs it. */
export type KeyedStep =
  | LatestStep
  | JoinStep
  | DedupeStep
  | HoldStep
  | PreviousStep
  | ReduceStep
  | WindowStep
  | PivotStep
  | DeltaStep
  | SilenceStep
  | CustomStep

export type StatefulStep = KeyedStep & {
  readonly keying: Keying
  readonly watermark: WatermarkPlan
  /** By column, what its values are. Saved state is void once this changes. */
  readonly meanings: readonly string[]
}

export type Step =
  | AdmitStep
  | StructureStep
  | (LookupStep & { readonly timeColumn: number })
  | RequireStep
  | CastStep
  | UnitStep
  | RecordUnitStep
  | DefaultStep
  | MapStep
  | TagWatchStep
  | UnpivotStep
  | ComputeStep
  | FilterStep
  | ClockGuardStep
  | SchemaStep
  | StatefulStep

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
  readonly countingTerms?: readonly string[]
  readonly fields: readonly RawField[]
  /** Where its sensors take their event time and their keys from. */
  readonly timeColumn?: number
  readonly keyColumns: readonly number[]
  /** Records are handed on in time order, whatever their order in the input. */
  readonly ordered: boolean
}

export interface SinkPlan {
  readonly settings: SinkSettings
  readonly label: string
  readonly keyed: boolean
  readonly needs: readonly Leaf[]
}

/** A data set that a lookup keeps in memory. */
export interface TablePlan {
  readonly feed: FeedPlan
  readonly steps: readonly Step[]
  /** The columns of its key. */
  readonly on: readonly number[]
  /** Milliseconds between readings, or the windows at whose change it is read. */
  readonly refresh?: number | (Spacing & { readonly byClock: boolean })
  readonly maxRows: number
}

/** One source of a sensor, and the steps that only its records go through. */
export type InputPlan = ({ readonly feed: string } | { readonly sensor: string }) & {
  readonly steps: readonly Step[]
}

export interface SensorPlan {
  readonly name: string
  /** The id of its node in the model. */
  readonly node: string
  readonly inputs: readonly InputPlan[]
  /** The name of the sensor that resizes its window. */
  readonly control?: string
  readonly tables: readonly TablePlan[]
  /** What follows each input's own steps. */
  readonly steps: readonly Step[]
  /** How many inputs are still apart after the last step. */
  readonly streams: number
  readonly event: Structure
  readonly timeColumn: number
  readonly keyColumns: readonly number[]
  readonly outline: Outline
  readonly sinks: readonly SinkPlan[]
  readonly notes: readonly Note[]
}

/** Sensors that share an input or feed one another. They commit together, and fail apart from others. */
export interface PipelinePlan {
  readonly feeds: readonly FeedPlan[]
  /** Each after the sensors that it reads. */
  readonly sensors: readonly SensorPlan[]
  /** A record reaches some sensor by two ways, so each goes all the way before the next starts. */
  readonly oneAtATime: boolean
  /** Milliseconds between looks at the clock, if a step goes by it. */
  readonly heartbeat?: number
}

export interface Plan {
  readonly pipelines: readonly PipelinePlan[]
}

export const feedsOf = ({ pipelines }: Plan) => pipelines.flatMap(({ feeds }) => feeds)

export const sinksOf = ({ pipelines }: Plan) =>
  pipelines.flatMap(({ sensors }) => sensors.flatMap(({ sinks }) => sinks))

export const isStateful = (step: Step): step is StatefulStep => 'keying' in step

export const readsStream = ({ feeds }: PipelinePlan) => feeds.some(({ finite }) => !finite)

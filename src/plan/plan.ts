// A plan is plain data: all that the runtime needs of a model, with no RDF left in it.
import type { AdmitStep, RequireStep } from '../agents/admission.ts'
import type { Keying } from '../agents/driver/driver.ts'
import type { FilterStep } from '../agents/filter.ts'
import type { ReduceStep } from '../agents/frequency-reducer.ts'
import type { RecordUnitStep } from '../agents/record-unit.ts'
import type { SchemaStep } from '../agents/schema.ts'
import type { CastStep, StructureStep } from '../agents/structural.ts'
import type { UnitStep } from '../agents/unit.ts'
import type { FormatSettings, RawField } from '../core/format.ts'
import type { Leaf, Structure } from '../core/schema.ts'
import type { Cause, Settings } from '../core/settings.ts'
import type { WindowStep } from '../windows/time-windows.ts'

export type StatefulStep = (ReduceStep | WindowStep) & { readonly keying: Keying }

export type Step =
  | AdmitStep
  | StructureStep
  | CastStep
  | RequireStep
  | UnitStep
  | RecordUnitStep
  | FilterStep
  | SchemaStep
  | StatefulStep

/** One line of `explain`. */
export interface Note {
  readonly stage: string
  readonly text: string
  readonly because: readonly Cause[]
}

/** One reading of a raw data model. */
export interface FeedPlan {
  /** Unique in the plan, and the same for the same model. */
  readonly id: string
  readonly name: string
  readonly finite: boolean
  readonly protocol: Settings
  readonly format: FormatSettings
  readonly fields: readonly RawField[]
  /** Where its sensors take their event time and their keys from. */
  readonly timeColumn?: number
  readonly keyColumns: readonly number[]
  /** Records are handed on in time order, whatever their order in the input. */
  readonly ordered: boolean
}

export interface SinkPlan {
  readonly settings: Settings
  readonly label: string
  readonly keyed: boolean
  readonly needs: readonly Leaf[]
}

export type InputPlan = { readonly feed: string } | { readonly sensor: string }

export interface SensorPlan {
  readonly name: string
  /** The id of its node in the model. */
  readonly node: string
  readonly input: InputPlan
  readonly steps: readonly Step[]
  readonly event: Structure
  readonly timeColumn: number
  readonly keyColumns: readonly number[]
  readonly sinks: readonly SinkPlan[]
  readonly notes: readonly Note[]
}

/** Sensors that share an input or feed one another. They commit together, and fail apart from others. */
export interface PipelinePlan {
  readonly feeds: readonly FeedPlan[]
  /** Each after the sensors that it reads. */
  readonly sensors: readonly SensorPlan[]
}

export interface Plan {
  readonly pipelines: readonly PipelinePlan[]
}

export const feedsOf = ({ pipelines }: Plan) => pipelines.flatMap(({ feeds }) => feeds)

export const sinksOf = ({ pipelines }: Plan) =>
  pipelines.flatMap(({ sensors }) => sensors.flatMap(({ sinks }) => sinks))

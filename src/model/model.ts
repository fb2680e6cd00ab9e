// The typed model. Each field is the term of that name in `ontologies/`, which says what it means.
import type { Secret } from '../core/credentials.ts'
import type { Finding } from '../core/errors.ts'
import type { CellTerms, FormatSettings } from '../core/format.ts'
import type { Path, Scalar, ValueSpecification, ValueType } from '../core/schema.ts'
import type { Cause, Settings } from '../core/settings.ts'
import type { Period } from '../time/duration.ts'
import type { Graph } from './rdf/graph.ts'
import { localName } from './rdf/namespaces.ts'

/** The `type` of a node that could not be read. Its finding is already noted, so say nothing more about it. */
export const BROKEN = ''

export type InvalidValuePolicy = 'Drop' | 'SetNull' | 'Flag'

export type AggregateName =
  'Mean' | 'Min' | 'Max' | 'Sum' | 'Count' | 'First' | 'Last' | 'StdDev' | 'CircularMean' | 'TimeWeightedMean'

/** An SSN system property, in its own unit. */
export interface Quality {
  readonly kind: 'MeasurementRange' | 'Accuracy' | 'Precision' | 'Resolution'
  readonly min?: number
  readonly max?: number
  readonly size: number
  readonly unit?: string
  readonly cause: Cause
}

export interface Property extends Settings, ValueSpecification {
  readonly runtimeName?: string
  readonly runtimeType?: ValueType
  readonly unit?: string
  readonly difference?: boolean
  readonly domainProperty?: string
  readonly resolution?: number
  readonly accuracy?: number
  readonly precision?: number
  readonly required?: boolean
  readonly onInvalid?: InvalidValuePolicy
  readonly qualities: readonly Quality[]
}

export interface RawProperty extends Property, CellTerms {
  readonly schema?: readonly RawProperty[]
  readonly items?: RawProperty
  readonly scale?: number
  readonly offset?: number
  readonly unitFrom?: Path
}

export interface SensorProperty extends Property {
  readonly from?: Path
  readonly schema?: readonly SensorProperty[]
  readonly items?: SensorProperty
  readonly elements?: readonly SensorProperty[]
  readonly value?: Scalar
  readonly functionality?: 'Timestamp' | 'Key'
  readonly deadband?: number
  readonly aggregate: readonly AggregateName[]
  readonly previous?: string
  readonly lookup?: Lookup
  readonly default?: Scalar
  readonly compute?: string
  readonly hidden?: boolean
  readonly map?: readonly Scalar[][]
  readonly delta?: Settings & { readonly rollover?: number }
}

export interface Lookup extends Settings {
  readonly table: RawModel
  readonly on: readonly string[]
  readonly take: Path
  readonly refresh?: number | 'OnWindowChange'
}

interface EventSource extends Settings {
  readonly name?: string
  readonly producer?: string
}

export interface RawModel extends EventSource {
  readonly type: 'DataStream' | 'DataSet'
  readonly protocol: Settings
  readonly format: FormatSettings
  readonly schema: readonly RawProperty[]
}

export interface Selection extends Settings, ValueSpecification {
  readonly from: Path
  readonly required?: boolean
}

export interface Reduction extends Settings {
  readonly maxSilence?: number
  readonly minInterval?: number
}

type Clocked = { readonly time: 'EventTime' | 'ProcessingTime' }

export interface AlignedWindow extends Settings, Clocked {
  readonly type: 'Tumbling' | 'Sliding'
  readonly size: Period
  readonly advance?: Period
  readonly anchor: number
  readonly timeZone?: string
}

export type Window = Settings &
  (
    | AlignedWindow
    | ({ readonly type: 'Session'; readonly gap: number } & Clocked)
    | {
        readonly type: 'Counting'
        readonly size: number
        readonly advance?: number
        readonly sizeFrom?: Sensor
      }
    | { readonly type: 'OnChange'; readonly on: readonly string[] }
  )

export interface Deduplication extends Settings {
  readonly within: number
  readonly on: readonly string[]
}

export type Combination = Settings &
  (
    | { readonly type: 'Latest'; readonly timeout?: number }
    | { readonly type: 'Join'; readonly within: number }
  )

export interface Pivot extends Settings {
  readonly nameFrom: Path
  readonly valueFrom: Path
}

export interface Unpivot extends Settings {
  readonly on: readonly string[]
  readonly keyName: string
  readonly valueName: string
}

export interface Sensor extends EventSource {
  readonly type: 'VirtualSensor'
  readonly source: readonly (RawModel | Sensor)[]
  readonly combine?: Combination
  readonly schema: readonly SensorProperty[]
  readonly sink: readonly Settings[]
  readonly where: readonly Selection[]
  readonly onInvalid: InvalidValuePolicy
  readonly reduce?: Reduction
  readonly maxKeys: number
  readonly window?: Window
  readonly tolerance?: number
  readonly watermark: 'AcrossKeys' | 'PerKey'
  readonly onLate: 'DeadLetter' | 'Ignore' | 'Update'
  readonly allowedLateness?: number
  readonly idleTimeout?: number
  readonly maxClockSkew: number
  readonly order?: 'Chronological'
  readonly delay?: number
  readonly dedupe?: Deduplication
  readonly agent: readonly Settings[]
  readonly pivot?: Pivot
  readonly unpivot?: Unpivot
  readonly silence?: Settings & { readonly after: number }
  readonly maxBuffered: number
  readonly maxWindows: number
  readonly frequency?: number
  readonly latency?: number
}

export interface Model {
  readonly files: readonly string[]
  readonly sensors: readonly Sensor[]
  readonly rawModels: readonly RawModel[]
  /** For republishing the statements of other vocabularies. */
  readonly graph: Graph
  readonly findings: readonly Finding[]
  /** By the id of a protocol or sink, the variables that it cannot do without. */
  readonly unsetVariables: ReadonlyMap<string, readonly Finding[]>
  /** Text that must never be shown. */
  readonly secrets: readonly Secret[]
}

export const isSound = (node: Settings) => node.type !== BROKEN

export const nameOf = ({ name, stated }: EventSource) =>
  name ?? (stated.id.startsWith('_:') ? `line-${stated.place.line}` : localName(stated.id))

// The typed model. Each field is the term of that name in `ontologies/`, which says what it means.
// Each step adds the fields of its own terms.
import type { Secret } from '../core/credentials.ts'
import type { Finding } from '../core/errors.ts'
import type { CellTerms, FormatSettings } from '../core/format.ts'
import type { Path, Scalar, ValueSpecification, ValueType } from '../core/schema.ts'
import type { Cause, Settings } from '../core/settings.ts'
import type { Graph } from './rdf/graph.ts'
import { localName } from './rdf/namespaces.ts'

/** The `type` of a node that could not be read. Its finding is already noted, so say nothing more about it. */
export const BROKEN = ''

export type InvalidValuePolicy = 'Drop' | 'SetNull' | 'Flag'

/** An SSN system property, in its own unit. */
export interface Quality {
  readonly kind: 'MeasurementRange' | 'Accuracy' | 'Precision' | 'Resolution'
  readonly min?: number
  readonly max?: number
  readonly size: number
  readonly unit?: string
  readonly cause: Cause
}

/** Stands for a number that another property of the sensor has. */
export interface Reference extends Settings {
  readonly from: string
}

export type Bound = Exclude<keyof ValueSpecification, 'oneOf' | 'noneOf'>

export interface Specified
  extends Settings,
    Omit<ValueSpecification, Bound>,
    Readonly<Partial<Record<Bound, Scalar | Reference>>> {}

export interface Property extends Specified {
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
  readonly decode?: string
}

export interface SensorProperty extends Property {
  readonly from?: Path
  readonly schema?: readonly SensorProperty[]
  readonly items?: SensorProperty
  readonly elements?: readonly SensorProperty[]
  readonly value?: Scalar
  readonly functionality?: 'Timestamp' | 'Key'
  readonly hidden?: boolean
  readonly optional?: boolean
  readonly timeZone?: string
}

interface EventSource extends Settings {
  readonly name?: string
  readonly producer?: string
}

export interface RawModel extends EventSource {
  readonly type: 'DataStream' | 'DataSet'
  readonly protocol: Settings
  readonly format?: FormatSettings
  readonly schema: readonly RawProperty[]
  readonly forEach?: RawModel
  readonly refresh?: number
}

export interface Sensor extends EventSource {
  readonly type: 'VirtualSensor'
  readonly source: readonly (RawModel | Sensor)[]
  readonly schema: readonly SensorProperty[]
  readonly sink: readonly Settings[]
  readonly onInvalid: InvalidValuePolicy
  readonly maxKeys: number
  readonly tolerance?: number
  readonly watermark: 'AcrossKeys' | 'PerKey'
  readonly onLate: 'DeadLetter' | 'Ignore' | 'Update'
  readonly allowedLateness?: number
  readonly idleTimeout?: number
  readonly maxBuffered: number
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

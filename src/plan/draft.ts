import type { ColumnSource } from '../agents/structural.ts'
import type { Leaf, Structure } from '../core/schema.ts'
import type { Cause } from '../core/settings.ts'
import type { Sensor, SensorProperty } from '../model/model.ts'
import type { Note, StatefulStep, Step } from './plan.ts'
import type { Problems } from './problems.ts'
import type { RawSchema } from './raw-schema.ts'

/** What a sensor reads: a raw data model, or another sensor's events. */
export interface Upstream {
  readonly shape: Structure
  readonly raw?: RawSchema
  /** The event time of a source sensor. */
  readonly time?: Leaf
}

/** One value of the sensor's events, and where it comes from. */
export interface Binding {
  readonly name: string
  readonly column: number
  /** Absent for a value that comes along inside a structure or list, and for an added timestamp. */
  readonly property?: SensorProperty
  readonly source: ColumnSource
  /** The source's leaf, unless the value is a constant or the time of arrival. */
  readonly from?: Leaf
  /** As it will be published. Stages refine it. */
  leaf: Leaf
}

type WithoutKeying<S> = S extends unknown ? Omit<S, 'keying'> : never

/** A sensor while it is being planned. Each stage adds its steps and notes, in the order of work. */
export class Draft {
  readonly steps: Step[] = []
  readonly notes: Note[] = []
  /** What the structure step lays out. A stage may add helper columns, until the first stateful step. */
  readonly columns: ColumnSource[] = []
  readonly bindings: Binding[] = []
  event: Structure = { kind: 'structure', fields: [] }
  timeColumn = 0
  keyColumns: number[] = []
  /** Holds the `invalid` array. */
  flagColumn?: number
  /** Some step's result depends on the order of events. */
  dependsOnOrder = false
  readonly sensor: Sensor
  readonly upstream: Upstream
  readonly problems: Problems

  constructor(sensor: Sensor, upstream: Upstream, problems: Problems) {
    this.sensor = sensor
    this.upstream = upstream
    this.problems = problems
  }

  addColumn = (source: ColumnSource): number => this.columns.push(source) - 1

  note(stage: string, text: string, because: readonly Cause[] = []): void {
    this.notes.push({ stage, text, because })
  }

  addStateful(step: WithoutKeying<StatefulStep>, width = this.columns.length): void {
    const { timeColumn, keyColumns, sensor } = this
    const keying = {
      timeColumn,
      keyColumns,
      width,
      tolerance: sensor.tolerance ?? 0,
      maxKeys: sensor.maxKeys,
    }
    this.steps.push({ ...step, keying })
    this.dependsOnOrder = true
  }

  /** Neither the timestamp, nor a key, nor a constant. */
  isMeasurement = ({ column, leaf }: Binding): boolean =>
    column !== this.timeColumn && !this.keyColumns.includes(column) && leaf.constant === undefined

  /** Adds a property of the sensor's own making, such as `window`, after the described ones. */
  appendField(name: string, shape: Structure['fields'][number]['shape'], why: string): void {
    const clash = this.sensor.schema.find((property) => property.runtimeName === name)
    if (clash)
      this.problems.add(clash, 'runtimeName', `the name "${name}" is taken by ${why}. Rename this property`)
    this.event = { kind: 'structure', fields: [...this.event.fields, { name, shape }] }
  }
}

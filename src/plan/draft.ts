import type { Keying } from '../agents/driver/keying.ts'
import type { ColumnSource } from '../agents/structural.ts'
import type { Catalogue } from '../core/catalogue.ts'
import { Unusable } from '../core/errors.ts'
import type { RawField } from '../core/format.ts'
import { type Leaf, meaningsOf, type Shape, type Structure } from '../core/schema.ts'
import type { Cause, Settings } from '../core/settings.ts'
import { listOf, nearest, show } from '../core/text.ts'
import type { RawModel, Sensor, SensorProperty } from '../model/model.ts'
import type { Linear } from '../units/convert.ts'
import type { WatermarkPlan } from '../windows/watermarks/by-input.ts'
import type { KeyedStep, Note, Step, TablePlan } from './plan.ts'
import type { Problems } from './problems.ts'
import { STATEFUL_PROPERTY_TERMS } from './property-terms.ts'
import type { RawSchema } from './raw-schema.ts'

/** What a sensor reads: a raw data model, another sensor's events, or several side by side. */
export interface Upstream {
  readonly name: string
  readonly shape: Structure
  readonly raw?: RawSchema
  /** The event time and the keys of a source sensor. */
  readonly time?: Leaf
  readonly keys?: readonly Leaf[]
  /** It is several sensors side by side, so their timestamps and keys are matched by functionality. */
  readonly isCombined?: boolean
  /** Its events come in time order, provided that the data sets behind it are read so. */
  readonly isInOrder: boolean
}

/** What the drafts of one sensor share. */
export interface Context {
  readonly problems: Problems
  /** Some data behind the sensor is a stream. */
  readonly isLive: boolean
  /** So the model says, whatever this run reads in its place. */
  readonly isStatedLive: boolean
  /** It reads windows that can be published again. */
  readonly readsRevisions: boolean
  readonly tables: TablePlan[]
  readonly agents: Catalogue['agents']
  read(raw: RawModel): { raw: RawModel; schema: RawSchema }
  isRawProperty(property: SensorProperty): boolean
  draftOf(sensor: Sensor): Draft | undefined
}

/** One value of the sensor's events, and where it comes from. */
export interface Binding {
  readonly name: string
  readonly column: number
  /** Absent for a value that comes along inside a structure or list, and for an added timestamp. */
  readonly property?: SensorProperty
  readonly source: ColumnSource
  /** The source's leaf, if the value is taken from the source. */
  readonly from?: Leaf
  /** For a looked-up value whose unit comes with its row: the table's field of that unit, and its column here. */
  tableUnit?: { readonly field: RawField; readonly column: number }
  /** It, or a structure around it, stays out of the event. */
  isHidden?: boolean
  /** The plugin's agent that gives its value. */
  agent?: Settings
  /** For a counter: from raw counts to the values in its column. */
  calibration?: Linear
  /** Its value is in the unit that the sensor states, whatever its record named. */
  hasOneUnit?: boolean
  /** For a computed value: all that goes into it. */
  operands?: readonly Binding[]
  /** As it will be published. Stages refine it. */
  leaf: Leaf
}

/** Its value is not known until a step that remembers has run. */
export const comesLater = ({ property, agent }: Binding) =>
  Boolean(agent) || STATEFUL_PROPERTY_TERMS.some((term) => property?.[term])

/** By its name in full, or by a nested name that is unique. */
export function findByName<Named extends { name: string }>(all: readonly Named[], name: string) {
  const nested = all.filter((each) => each.name.endsWith(`.${name}`))
  return all.find((each) => each.name === name) ?? (nested.length === 1 ? nested[0] : undefined)
}

/** A sensor while it is being planned. Each stage adds its steps and notes, in the order of work. */
export class Draft {
  steps: Step[] = []
  notes: Note[] = []
  /** What the structure step lays out. A stage may add helper columns, until the first stateful step. */
  columns: ColumnSource[] = []
  readonly bindings: Binding[] = []
  event: Structure = { kind: 'structure', fields: [] }
  timeColumn = 0
  keyColumns: number[] = []
  /** Holds the `invalid` array. */
  flagColumn?: number
  /** The properties that a filter tests and, if it tests anything, the sensor. */
  readonly checked = new Set<Settings>()
  /** For each source, its own steps and the source's columns that hold the event time and the keys. */
  inputs: { steps: Step[]; time?: number; keys: number[] }[] = []
  /** How many inputs are still apart, each with its own watermark. A step that holds events makes them one. */
  streams = 1
  /** As `Upstream.isInOrder`, for the events so far. */
  isInOrder: boolean
  /** A step has put the events in order, so later ones need not wait for stragglers. */
  isSorted = false
  /** The data sets behind it must be read in time order. */
  wantsOrder = false
  readonly sensor: Sensor
  readonly upstream: Upstream
  readonly context: Context
  readonly problems: Problems

  constructor(sensor: Sensor, upstream: Upstream, context: Context) {
    this.sensor = sensor
    this.upstream = upstream
    this.context = context
    this.problems = context.problems
    this.isInOrder = upstream.isInOrder
  }

  addColumn = (source: ColumnSource): number => this.columns.push(source) - 1

  note(stage: string, text: string, because: readonly Cause[] = [], about?: string): void {
    this.notes.push({ stage, text, because, about })
  }

  get isStampedOnArrival(): boolean {
    return 'arrival' in (this.columns[this.timeColumn] ?? {})
  }

  /** The watermark that the sensor's terms ask for, at this point of its steps. */
  watermark(): WatermarkPlan {
    const { tolerance = 0, idleTimeout, watermark } = this.sensor
    const by = this.isStampedOnArrival ? 'clock' : watermark === 'PerKey' ? 'key' : 'slowest'
    // The sorting step's promises carry its heartbeat, except those for single keys.
    const hasHeartbeat = this.context.isLive && (!this.isSorted || by === 'key')
    return {
      by,
      inputs: this.streams,
      tolerance: this.isSorted ? 0 : tolerance,
      idleTimeout: hasHeartbeat ? idleTimeout : undefined,
    }
  }

  /** A watermark for a step that uses time only to forget. */
  forgetfulWatermark = (): WatermarkPlan => ({ ...this.watermark(), by: 'fastest', idleTimeout: undefined })

  addStateful(step: KeyedStep, watermark: WatermarkPlan, unusual: Partial<Keying> = {}): void {
    const { timeColumn, keyColumns, columns } = this
    const { maxKeys, maxBuffered, onLate } = this.sensor
    const usual = {
      timeColumn,
      keyColumns,
      width: columns.length,
      maxKeys,
      maxBuffered,
      ignoresLate: onLate === 'Ignore',
    }
    this.steps.push({ ...step, watermark, keying: { ...usual, ...unusual }, meanings: this.meanings() })
  }

  /** Adds a step that holds events back, and so makes one stream of its inputs. */
  addHolding(step: KeyedStep, { sorts = false, watermark = this.watermark() }): void {
    this.addStateful(step, watermark)
    this.streams = 1
    if (!sorts) return
    this.isSorted = true
    this.isInOrder = watermark.by !== 'key'
  }

  /** A step that combines sources comes before the sensor's own columns are laid out. */
  private meanings(): string[] {
    if (this.bindings.length === 0) return meaningsOf(this.upstream.shape)
    const meanings = this.columns.map(() => '')
    for (const { name, column, leaf, property } of this.bindings) {
      const meaning = meaningsOf({ kind: 'structure', fields: [{ name, shape: leaf }] })[leaf.column]
      meanings[column] = `${meaning} from ${property?.from ?? name}`
    }
    return meanings
  }

  isTagged = ({ source }: Binding): boolean => 'tag' in source && source.tag !== undefined

  /** Neither the timestamp, nor a key, nor a constant. */
  isMeasurement = ({ column, leaf }: Binding): boolean =>
    column !== this.timeColumn && !this.keyColumns.includes(column) && leaf.constant === undefined

  /** The single value of the sensor that a term of `node` names. */
  valueNamed(name: string, node: Settings, term: string): Binding | undefined {
    const found = this.findValue(name)
    return found instanceof Unusable ? this.problems.add(node, term, found.why) : found
  }

  findValue(name: string): Binding | Unusable | undefined {
    const values = this.bindings.filter(({ leaf }) => leaf.depth === 0)
    const found = findByName(values, name)
    // A property that is there but could not be bound has its finding already.
    const isUnbound = (property: SensorProperty) =>
      property.runtimeName === name && !this.event.fields.some((field) => field.name === name)
    if (found || this.sensor.schema.some(isUnbound)) return found
    const isNamed = (binding: Binding) => binding.name === name || binding.name.endsWith(`.${name}`)
    if (this.bindings.some((binding) => binding.leaf.depth > 0 && isNamed(binding)))
      return new Unusable(`${show(name)} is in a list, and no single value. Take one item with sc:from`)
    const names = values.map((binding) => binding.name)
    const meant = nearest(name, names)
    const advice = meant ? `Did you mean ${show(meant)}?` : `It has ${listOf(names.map(show))}`
    return new Unusable(`the sensor has no single value named ${show(name)}. ${advice}`)
  }

  /** Adds a property of the sensor's own making, such as `window`, after the described ones. */
  appendField(name: string, shape: Shape, why: string): void {
    const clash = this.sensor.schema.find((property) => property.runtimeName === name)
    if (clash)
      this.problems.add(clash, 'runtimeName', `the name "${name}" is taken by ${why}. Rename this property`)
    this.event = { kind: 'structure', fields: [...this.event.fields, { name, shape }] }
  }
}

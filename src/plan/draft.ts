import type { Catalogue } from '../core/catalogue.ts'
import { Unusable } from '../core/errors.ts'
import type { Fact } from '../core/facts.ts'
import { fact } from '../core/facts.ts'
import { formatPath, type Leaf, leavesByPath, type Shape, type Structure } from '../core/schema.ts'
import type { Cause, Settings } from '../core/settings.ts'
import type { Keying } from '../driver/keying.ts'
import type { WatermarkPlan } from '../driver/watermarks/by-input.ts'
import { nameOf, type RawModel, type Sensor, type SensorProperty } from '../model/model.ts'
import type { Binding } from './binding.ts'
import { findByName, whyNoValue } from './binding.ts'
import type { ColumnSource } from './columns.ts'
import { copyOfColumn } from './columns.ts'
import { meaningsInFormat1 } from './format-1.ts'
import type { Selector, Slot, StateIdentity } from './identity.ts'
import { slotOf, UNUSED_SLOT, valueFacts } from './identity.ts'
import type { FleetPlan, Note, Stateful, StatefulStep, Step, TablePlan, WatchedColumns } from './plan.ts'
import { isStateful } from './plan.ts'
import type { Problems } from './problems.ts'
import type { RawSchema } from './raw-schema.ts'
import type { Read, StepDefinition } from './step.ts'

/** What a sensor reads: a raw data model, another sensor's events, or several side by side. */
export interface Upstream {
  readonly name: string
  readonly shape: Structure
  readonly raw?: RawSchema
  readonly rawId?: string
  /** The event time and the keys of a source sensor. */
  readonly time?: Leaf
  readonly keys?: readonly Leaf[]
  /** It is several sensors side by side, so their timestamps and keys are matched by functionality. */
  readonly isCombined?: boolean
  /** Its events come in time order, provided that the data sets behind it are read so. */
  readonly isInOrder: boolean
  /** A key's events may wait for its next reading, and so come after later ones. Its watermark allows for that. */
  readonly holdsKeysBack?: boolean
  readonly selectors?: readonly Selector[]
}

/** A raw data model as this run reads it. */
export interface RawReading {
  readonly raw: RawModel
  readonly schema: RawSchema
  readonly fleet?: FleetPlan
}

/** What changes of the model have done to the state of a step. */
export interface History {
  /** It began in the middle of the input. */
  readonly isRestarted?: boolean
  /** It has gained values that its saved state does not know. */
  readonly isExtended?: boolean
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
  /** What it does with an event depends on the events before it. */
  readonly keepsState: boolean
  historyOf(stateName: string): History
  readonly steps: readonly StepDefinition[]
  readonly tables: TablePlan[]
  readonly agents: Catalogue['agents']
  read(raw: RawModel): RawReading
  isRawProperty(property: SensorProperty): boolean
  draftOf(sensor: Sensor): Draft | undefined
}

type Unplanned<Each> = Each extends unknown ? Omit<Each, keyof Stateful<unknown>> : never

interface StateOptions extends Partial<StateIdentity> {
  /** By default, one that serves only to forget. */
  readonly watermark?: WatermarkPlan
  readonly keying?: Partial<Keying>
  /** By default, the step's kind. */
  readonly name?: string
}

/** A sensor while it is being planned. Each step adds to it, in the order of work. */
export class Draft {
  steps: Step[] = []
  notes: Note[] = []
  /** What the latest structure step lays out. */
  columns: ColumnSource[] = []
  /** What a further column can be taken from. Once `closed`, adding one takes another structure step. */
  layout: 'source' | 'own' | 'closed' = 'source'
  bindings: Binding[] = []
  /** The values of which a window has left only its results. */
  summarised: Binding[] = []
  /** What decides which series the events belong to, such as a condition that picks one out of the source's. */
  selectors: Selector[]
  event: Structure = { kind: 'structure', fields: [] }
  timeColumn = 0
  keyColumns: number[] = []
  /** Holds the `invalid` array. */
  flagColumn?: number
  /** While sources are being combined, holds the index of each event's own. */
  sourceColumn?: number
  /** The properties that a filter tests and, if it tests anything, the sensor. */
  readonly checked = new Set<Settings>()
  /** The properties whose interpolation a step follows and, if one goes by `sc:maxGap`, the sensor. */
  readonly interpolated = new Set<Settings>()
  /** For each source, its own steps and the source's columns that hold the event time and the keys. */
  inputs: { steps: Step[]; time?: number; keys: number[]; watched: WatchedColumns }[] = []
  expected?: TablePlan
  /** The source's columns that tell one series from the others as a key does. */
  readonly seriesColumns: number[] = []
  /** How many inputs are still apart, each with its own watermark. A step that holds events makes them one. */
  streams = 1
  /** Those of the streams that are as `Upstream.holdsKeysBack` says. */
  heldBackStreams: number[]
  /** As `Upstream.isInOrder`, for the events so far. */
  isInOrder: boolean
  /** A step has put the events in order, so later ones need not wait for stragglers. */
  isSorted = false
  /** The data sets behind it must be read in time order. */
  wantsOrder = false
  isStampedOnArrival = false
  /** The records' own values have been tested, so each further one is tested as soon as it is known. */
  isFiltered = false
  /** A step has counted the records that pass. */
  isCounted = false
  /** A step may publish an event again. */
  isRevised = false
  /** A late event can still change what a step has published. */
  takesUpdates = false
  canBeLate = false
  hasTimers = false
  readonly sensor: Sensor
  readonly upstream: Upstream
  /** In a union, all of its sources. */
  readonly sources: readonly Upstream[]
  readonly context: Context
  readonly problems: Problems

  constructor(
    sensor: Sensor,
    upstream: Upstream,
    context: Context,
    sources = [upstream] as readonly Upstream[],
  ) {
    this.sensor = sensor
    this.sources = sources
    this.upstream = upstream
    this.context = context
    this.problems = context.problems
    this.isInOrder = upstream.isInOrder
    this.heldBackStreams = upstream.holdsKeysBack ? [0] : []
    this.selectors = [...(upstream.selectors ?? [])]
  }

  addColumn(source: ColumnSource): number {
    if (this.layout === 'closed') {
      this.columns = this.columns.map((_, column) => copyOfColumn(column))
      this.steps.push({ kind: 'structure', columns: this.columns })
      this.layout = 'own'
    }
    return this.columns.push(source) - 1
  }

  note(stage: string, text: string, because: readonly Cause[] = [], about?: string): void {
    this.notes.push({ stage, text, because, about })
  }

  /** The watermark that the sensor's terms ask for, at this point of its steps. */
  watermark(): WatermarkPlan {
    const { tolerance = 0, idleTimeout, watermark } = this.sensor
    const by = this.isStampedOnArrival ? 'clock' : watermark === 'PerKey' ? 'key' : 'slowest'
    // The sorting step's watermarks carry its heartbeat, except those for single keys.
    const hasHeartbeat = this.context.isLive && (!this.isSorted || by === 'key')
    return {
      by,
      inputs: this.streams,
      tolerance: this.isSorted ? 0 : tolerance,
      idleTimeout: hasHeartbeat ? idleTimeout : undefined,
      isLive: this.context.isLive || undefined,
      declaring: this.heldBackStreams.length > 0 ? this.heldBackStreams : undefined,
    }
  }

  addStateful(step: Unplanned<StatefulStep>, options: StateOptions = {}): void {
    const { timeColumn, keyColumns, columns, sensor } = this
    const { maxKeys, maxBuffered, onLate } = sensor
    const usual = { timeColumn, keyColumns, width: columns.length, maxKeys, maxBuffered }
    const keying = { ...usual, ignoresLate: onLate === 'Ignore', ...options.keying }
    const { name = step.kind, facts = [], slots } = options
    const watermark = options.watermark ?? { ...this.watermark(), by: 'fastest', idleTimeout: undefined }
    const taken = this.steps.filter(isStateful).map(({ stateName }) => stateName)
    let stateName = name
    for (let nth = 2; taken.includes(stateName); nth++) stateName = `${name} ${nth}`
    if (this.isRevised) {
      const message = `sc:Update publishes a window again, which sc:${step.kind} would take for the next one. Leave out one of the two`
      this.problems.add(sensor, 'onLate', message)
    }
    const identity = {
      facts: [...facts, ...this.keyingFacts(keying, watermark)],
      slots: { ...slots, selectors: [...this.unkeyedSelectors(), ...this.sourceSlots(watermark)] },
    }
    const format1Meanings = meaningsInFormat1(this)
    this.steps.push({ ...step, stateName, identity, watermark, keying, format1Meanings } as Step)
    this.columns = Array.from({ length: keying.width }, (_, column) => copyOfColumn(column))
    this.layout = 'closed'
  }

  /** Adds a step that holds whole events back, and so makes one stream of its inputs. */
  addHolding(step: Unplanned<StatefulStep>, { sorts, ...options }: StateOptions & { sorts: boolean }): void {
    const { watermark = this.watermark() } = options
    this.addStateful(step, { ...options, watermark, slots: { row: this.rowSlots() } })
    this.mergeStreams()
    if (!sorts) return
    this.isSorted = true
    this.isInOrder = watermark.by !== 'key'
  }

  /** Call after a step that makes one stream of its inputs. */
  mergeStreams(holdsKeysBack = false): void {
    this.streams = 1
    this.heldBackStreams = holdsKeysBack ? [0] : []
  }

  /** The value in a column. A step that combines sources comes before the sensor's own are laid out. */
  valueAt(column: number): { name: string; leaf: Leaf; property?: SensorProperty } | undefined {
    if (this.bindings.length > 0) return this.bindings.find((binding) => binding.column === column)
    const { shape, time } = this.upstream
    if (time?.column === column) return { name: 'timestamp', leaf: time }
    const found = leavesByPath(shape).find(([leaf]) => leaf.column === column)
    return found && { name: formatPath(found[1]), leaf: found[0] }
  }

  slotAt = (column: number): Slot => {
    if (column === this.flagColumn) return { facts: fact('flags', true), initial: [] }
    if (column === this.sourceColumn) return { facts: fact('source', true) }
    const value = this.valueAt(column)
    // A value has no facts until a step has given it.
    return value?.leaf.facts ? slotOf(value) : UNUSED_SLOT
  }

  /** One for each column. */
  rowSlots = (): Slot[] => this.columns.map((_, column) => this.slotAt(column))

  /** Without those for which a key stands. */
  unkeyedSelectors(): Selector[] {
    const ofKeys = this.keyColumns.flatMap((column) => this.valueAt(column)?.leaf.facts ?? [])
    const isKey = ({ text }: Fact) => ofKeys.some((each) => each.text === text)
    return this.selectors.filter(({ namedBy }) => !namedBy?.some(isKey))
  }

  /** Watermarks and held events are saved by the index of their input, so a source must keep its place. */
  private sourceSlots({ inputs }: WatermarkPlan): Slot[] {
    const { source, stated } = this.sensor
    if (inputs === 1) return []
    return source
      .map(nameOf)
      .map((name, i) => ({ name, facts: fact('input', [name, i], stated.terms.source) }))
  }

  private keyingFacts({ timeColumn, keyColumns }: Keying, { by, inputs }: WatermarkPlan): Fact[] {
    const { terms } = this.sensor.stated
    const playing = (role: string, column: number) => {
      const value = this.valueAt(column)
      return [
        ...fact(role, true, value?.property?.stated.terms.functionality),
        ...(value ? valueFacts(value) : []),
      ]
    }
    return [
      ...keyColumns.flatMap((column, i) => playing(`key ${i + 1}`, column)),
      ...playing('timestamp', timeColumn),
      ...fact('watermark', by, terms.watermark),
      ...fact('inputs', inputs, terms.source),
    ]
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
    const found = findByName(
      this.bindings.filter(({ leaf }) => leaf.depth === 0),
      name,
    )
    if (found) return found.isBroken ? undefined : found
    // A property that is there but could not be bound has its finding already.
    const isUnbound = (property: SensorProperty) =>
      property.runtimeName === name && !this.event.fields.some((field) => field.name === name)
    if (this.sensor.schema.some(isUnbound)) return undefined
    return new Unusable(whyNoValue(name, this.bindings, this.summarised))
  }

  /** The terms of the steps that have yet to test a value against earlier ones. */
  testsAwaitedBy = ({ pending }: Binding): string[] =>
    pending.filter((term) =>
      this.context.steps.some(({ values }) => values?.term === term && values.onlyTests),
    )

  /** What the next step to work on a value reads. */
  readsOf({ pending: [term], property }: Binding): readonly Read[] {
    const rule = this.context.steps.find(({ values }) => values && values.term === term)?.values
    return (property && rule?.reads?.(this, property)) ?? []
  }

  /** Adds a property of the sensor's own making, such as `window`, after the described ones. */
  appendField(name: string, shape: Shape, why: string): void {
    const clash = this.sensor.schema.find((property) => property.runtimeName === name)
    if (clash)
      this.problems.add(clash, 'runtimeName', `the name "${name}" is taken by ${why}. Rename this property`)
    this.event = { kind: 'structure', fields: [...this.event.fields, { name, shape }] }
  }
}

import type { Catalogue } from '../core/catalogue.ts'
import { ModelError } from '../core/errors.ts'
import type { Pause } from '../core/pause.ts'
import { leavesOf, withoutHidden } from '../core/schema.ts'
import { causesOf, type Settings, UNSTATED } from '../core/settings.ts'
import { isSound, type Model, nameOf, type RawModel, type Sensor } from '../model/model.ts'
import type { Draft, History, RawReading, Upstream } from '../plan/draft.ts'
import { idOfRaw } from '../plan/identity.ts'
import type { Plan, SensorPlan } from '../plan/plan.ts'
import { Problems } from '../plan/problems.ts'
import { STEPS } from '../steps/index.ts'
import { checkSharedSinks, planSink, separateSinks } from './ends.ts'
import { eventSchemaOf } from './event-schema.ts'
import { Feeds } from './feeds.ts'
import { checkRefresh } from './fleet.ts'
import {
  chooseSensors,
  controlOf,
  rawModelsBehind,
  type SensorChoice,
  sensorsReadBy,
  withUpstream,
} from './lineage.ts'
import { groupIntoPipelines } from './pipelines.ts'
import { draftSensor } from './sensor.ts'
import { planRawModel, requestSlots } from './sources.ts'
import { keepsState } from './time-terms.ts'

/** How one run differs from the model as it is written. */
export interface Overrides {
  /** Only this sensor publishes, and only those that it reads run beside it. */
  readonly sensor?: SensorChoice
  /** Gives the raw data model to read in place of this one. */
  readonly input?: (raw: RawModel) => RawModel
  readonly sinks?: readonly Settings[]
  /** Every data set is read in time order. */
  readonly inTimeOrder?: boolean
  /** After a change of the model, events may lack more, or be marked more, than it says. */
  readonly history?: (sensor: string, stateName: string) => History | undefined
}

export const STANDARD_OUTPUT: Settings = { type: 'StandardOutput', stated: UNSTATED }

class Planner {
  readonly problems: Problems
  readonly drafts = new Map<Sensor, Draft>()
  private readonly raws = new Map<RawModel, RawReading>()
  private readonly catalogue: Catalogue
  private readonly overrides: Overrides

  constructor(model: Model, catalogue: Catalogue, overrides: Overrides) {
    this.problems = new Problems(model)
    this.catalogue = catalogue
    this.overrides = overrides
  }

  read = (stated: RawModel): RawReading => {
    let planned = this.raws.get(stated)
    if (!planned) {
      const raw = this.overrides.input?.(stated) ?? stated
      const table = raw.forEach && isSound(raw.forEach) ? this.read(raw.forEach) : undefined
      planned = planRawModel(raw, stated, table, this.catalogue, this.problems)
      this.raws.set(stated, planned)
    }
    return planned
  }

  /** Call in the order of `withUpstream`. A sensor whose source is broken gets no draft. */
  draft(sensor: Sensor): void {
    const sources = sensor.source.flatMap((source) => this.upstreamOf(source) ?? [])
    if (sources.length < sensor.source.length) return
    const raws = rawModelsBehind(sensor)
    const rawIds = new Set(
      raws.flatMap((raw) => this.read(raw).schema.fields.map(({ terms }) => terms.stated.id)),
    )
    const draft = draftSensor(sensor, sources, {
      problems: this.problems,
      isLive: raws.some((raw) => this.read(raw).raw.type === 'DataStream'),
      isStatedLive: raws.some((raw) => raw.type === 'DataStream'),
      readsRevisions: withUpstream([sensor]).some((other) => this.drafts.get(other)?.isRevised),
      keepsState: keepsState(sensor),
      historyOf: (stateName) => this.overrides.history?.(nameOf(sensor), stateName) ?? {},
      steps: STEPS,
      tables: [],
      agents: this.catalogue.agents,
      read: this.read,
      isRawProperty: ({ stated }) => rawIds.has(stated.id),
      draftOf: (other) => this.drafts.get(other),
    })
    if (draft) this.drafts.set(sensor, draft)
  }

  private upstreamOf(source: RawModel | Sensor): Upstream | undefined {
    if (!isSound(source)) return undefined
    const name = nameOf(source)
    if (source.type !== 'VirtualSensor') {
      const { schema } = this.read(source)
      const selectors = requestSlots(source, this.catalogue)
      return { name, shape: schema.shape, raw: schema, rawId: idOfRaw(source), isInOrder: true, selectors }
    }
    const draft = this.drafts.get(source)
    if (!draft) return undefined
    const leafAt = (column: number) => leavesOf(draft.event).filter((leaf) => leaf.column === column)
    const [time] = leafAt(draft.timeColumn)
    return {
      name,
      shape: withoutHidden(draft.event),
      time,
      keys: draft.keyColumns.flatMap(leafAt),
      isInOrder: draft.isInOrder,
      holdsKeysBack: draft.heldBackStreams.length === draft.streams,
      selectors: draft.unkeyedSelectors(),
    }
  }
}

function checkNames({ sensors, files, findings }: Model, problems: Problems): void {
  if (sensors.length === 0 && findings.length === 0) {
    problems.addAt(
      { file: files[0], line: 1, column: 1 },
      'there is no sc:VirtualSensor here, so nothing to run',
    )
  }
  const names = new Set<string>()
  for (const sensor of sensors) {
    const name = nameOf(sensor)
    if (names.has(name)) problems.add(sensor, 'name', `two sensors are named "${name}". Give one a sc:name`)
    names.add(name)
  }
}

/** Throws a `ModelError` with everything that is wrong with the model. */
export function planModel(model: Model, catalogue: Catalogue, overrides: Overrides = {}): Plan {
  const steps = planning(model, catalogue, overrides)
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value
}

/** The same for a server, which has other work meanwhile. */
export async function planWithPauses(model: Model, catalogue: Catalogue, pause: Pause): Promise<Plan> {
  const steps = planning(model, catalogue, {})
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value
    await pause()
  }
}

/** Yields after each sensor. */
function* planning(model: Model, catalogue: Catalogue, overrides: Overrides): Generator<void, Plan> {
  const planner = new Planner(model, catalogue, overrides)
  const { problems, drafts } = planner
  checkNames(model, problems)
  checkRefresh(model.rawModels, problems)
  const chosen = chooseSensors(model, overrides.sensor)
  const sensors = withUpstream(chosen)
  for (const sensor of sensors) yield planner.draft(sensor)
  if (!overrides.input) for (const raw of model.rawModels) planner.read(raw)

  const servingOthers = new Set(sensors.flatMap(sensorsReadBy))
  function sinksOf(sensor: Sensor): readonly Settings[] {
    if (!chosen.includes(sensor) || (servingOthers.has(sensor) && sensor.sink.length === 0)) return []
    return overrides.sinks ?? (sensor.sink.length > 0 ? sensor.sink : [STANDARD_OUTPUT])
  }

  const feeds = new Feeds(drafts, planner.read, catalogue, overrides.inTimeOrder ?? false)
  const plans = [...drafts].map(([sensor, draft]): SensorPlan => {
    const { inputs, notes } = feeds.inputsOf(sensor)
    const event = withoutHidden(draft.event)
    const schema = eventSchemaOf(nameOf(sensor), sensor.stated.id, { ...draft, event }, model.graph)
    const sinks = sinksOf(sensor).flatMap((sink) => planSink(sink, schema, catalogue, problems))
    const sinkNotes = sinks.map(({ label, settings }) => ({
      stage: 'publish',
      text: [
        `to ${label}${settings.format ? ` as sc:${settings.format.type}` : ''}`,
        ...(catalogue.sinks[settings.type].explain?.(settings, schema) ?? []),
      ].join(', '),
      because: causesOf(settings, 'topic', 'path'),
    }))
    const { steps, streams, timeColumn, keyColumns, context } = draft
    const [control] = controlOf(sensor).map(nameOf)
    return {
      name: nameOf(sensor),
      node: sensor.stated.id,
      inputs,
      control,
      tables: context.tables,
      expected: draft.expected,
      steps,
      streams,
      event,
      timeColumn,
      keyColumns,
      schema,
      sinks,
      notes: [...notes, ...draft.notes, ...sinkNotes],
    }
  })

  yield
  checkSharedSinks(plans, catalogue, problems)
  const separated = separateSinks(plans, catalogue, problems)

  const findings = [...model.findings, ...problems.findings]
  if (findings.length > 0) throw new ModelError(findings)
  return { pipelines: groupIntoPipelines(feeds.all(), separated), warnings: problems.warnings }
}

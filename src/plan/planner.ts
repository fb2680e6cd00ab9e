import type { Catalogue } from '../core/catalogue.ts'
import { ModelError, UsageError } from '../core/errors.ts'
import { leavesOf } from '../core/schema.ts'
import { causesOf, type Settings } from '../core/settings.ts'
import { listOf } from '../core/text.ts'
import { isSound, type Model, nameOf, type RawModel, type Sensor } from '../model/model.ts'
import type { Draft, Upstream } from './draft.ts'
import { planRawSchema, planSink } from './ends.ts'
import { Feeds } from './feeds.ts'
import { groupIntoPipelines } from './pipelines.ts'
import type { Plan, SensorPlan } from './plan.ts'
import { Problems } from './problems.ts'
import type { RawSchema } from './raw-schema.ts'
import { draftSensor } from './sensor.ts'

/** How one run differs from the model as it is written. */
export interface Overrides {
  /** Only this sensor publishes, and only those that it reads run beside it. */
  readonly sensor?: string
  /** Gives the raw data model to read in place of this one. */
  readonly input?: (raw: RawModel) => RawModel
  readonly sinks?: readonly Settings[]
  /** Every data set is read in time order. */
  readonly inTimeOrder?: boolean
}

export const STANDARD_OUTPUT: Settings = {
  type: 'StandardOutput',
  stated: { id: '', place: { file: '', line: 0, column: 0 }, terms: {} },
}

export const sourcesOf = (sensor: Sensor) => [sensor.source]

/** The sensors, each after those that it reads. */
export function withUpstream(sensors: readonly Sensor[]): Sensor[] {
  const upstream = sensors
    .flatMap(sourcesOf)
    .filter((source): source is Sensor => source.type === 'VirtualSensor')
  return [...new Set([...(upstream.length > 0 ? withUpstream(upstream) : []), ...sensors])]
}

export function chooseSensors({ sensors }: Model, name?: string): readonly Sensor[] {
  const chosen = sensors.filter((sensor) => name === undefined || nameOf(sensor) === name)
  if (name === undefined || chosen.length > 0) return chosen
  throw new UsageError(`there is no sensor "${name}". The model has ${listOf(sensors.map(nameOf))}`)
}

class Planner {
  readonly problems = new Problems()
  readonly drafts = new Map<Sensor, Draft>()
  private readonly raws = new Map<RawModel, { raw: RawModel; schema: RawSchema }>()
  private readonly catalogue: Catalogue
  private readonly overrides: Overrides

  constructor(catalogue: Catalogue, overrides: Overrides) {
    this.catalogue = catalogue
    this.overrides = overrides
  }

  read(stated: RawModel) {
    let planned = this.raws.get(stated)
    if (!planned) {
      const raw = this.overrides.input?.(stated) ?? stated
      planned = { raw, schema: planRawSchema(raw, this.catalogue, this.problems) }
      this.raws.set(stated, planned)
    }
    return planned
  }

  draft(sensor: Sensor): void {
    const upstream = this.upstreamOf(sensor.source)
    if (upstream) this.drafts.set(sensor, draftSensor(sensor, upstream, this.problems))
  }

  private upstreamOf(source: RawModel | Sensor): Upstream | undefined {
    if (!isSound(source)) return undefined
    if (source.type !== 'VirtualSensor') {
      const { schema } = this.read(source)
      return { shape: schema.shape, raw: schema }
    }
    const draft = this.drafts.get(source)
    return (
      draft && {
        shape: draft.event,
        time: leavesOf(draft.event).find(({ column }) => column === draft.timeColumn),
      }
    )
  }
}

function checkNames({ sensors, files, findings }: Model, problems: Problems): void {
  if (sensors.length === 0 && findings.length === 0) {
    problems.addAt(
      { file: files[0], line: 1, column: 1 },
      'there is no sc:VirtualSensor here, so nothing to run',
    )
  }
  for (const sensor of sensors) {
    const first = sensors.find((other) => nameOf(other) === nameOf(sensor))
    if (first !== sensor)
      problems.add(sensor, 'name', `two sensors are named "${nameOf(sensor)}". Give one a sc:name`)
  }
}

/** Throws a `ModelError` with everything that is wrong with the model. */
export function planModel(model: Model, catalogue: Catalogue, overrides: Overrides = {}): Plan {
  const planner = new Planner(catalogue, overrides)
  const { problems, drafts } = planner
  checkNames(model, problems)
  const chosen = chooseSensors(model, overrides.sensor)
  const sensors = withUpstream(chosen)
  for (const sensor of sensors) planner.draft(sensor)
  if (!overrides.input) for (const raw of model.rawModels) planner.read(raw)

  function sinksOf(sensor: Sensor): readonly Settings[] {
    const feedsAnother = sensors.some((other) => sourcesOf(other).includes(sensor))
    if (!chosen.includes(sensor) || (feedsAnother && sensor.sink.length === 0)) return []
    return overrides.sinks ?? (sensor.sink.length > 0 ? sensor.sink : [STANDARD_OUTPUT])
  }

  const feeds = new Feeds(drafts, (raw) => planner.read(raw), overrides.inTimeOrder ?? false)
  const plans = [...drafts].map(([sensor, draft]): SensorPlan => {
    const { input, notes } = feeds.inputOf(sensor)
    const sinks = sinksOf(sensor).flatMap((sink) => planSink(sink, draft.event, catalogue, problems))
    const sinkNotes = sinks.map(({ label, settings }) => ({
      stage: 'publish',
      text: `to ${label}`,
      because: causesOf(settings, 'topic', 'path'),
    }))
    const { steps, event, timeColumn, keyColumns } = draft
    const allNotes = [...notes, ...draft.notes, ...sinkNotes]
    return {
      name: nameOf(sensor),
      node: sensor.stated.id,
      input,
      steps,
      event,
      timeColumn,
      keyColumns,
      sinks,
      notes: allNotes,
    }
  })

  const findings = [...model.findings, ...problems.findings]
  if (findings.length > 0) throw new ModelError(findings)
  return { pipelines: groupIntoPipelines(feeds.all(), plans) }
}

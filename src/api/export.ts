import fs from 'node:fs'
import { publicUrl } from '../core/credentials.ts'
import { ModelError, UsageError } from '../core/errors.ts'
import { SINK_CONNECTORS } from '../export/flink/connectors/index.ts'
import { type Link, toFlinkSql } from '../export/flink/index.ts'
import { Refusals } from '../export/flink/refusals.ts'
import type { Sensor } from '../model/model.ts'
import type { FeedPlan, PipelinePlan, SensorPlan } from '../plan/plan.ts'
import { planModel } from '../planner/planner.ts'
import { onlySensor } from './describe.ts'
import { sinkAt } from './ends.ts'
import type { LoadedModel } from './load.ts'

/** As the flags of `export flink`. */
export interface FlinkOptions {
  /** Needed when several sensors publish. */
  readonly sensor?: string
  /** Replaces the sinks: `-`, a folder, or `kafka://host:port/topic`. */
  readonly sink?: string
  /** When a stream's sensor counts as having first run, in epoch milliseconds. The default is now. */
  readonly since?: number
}

const HEAD_SIZE = 1 << 20

function headOf(path: string): Buffer | undefined {
  if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined
  const [head, file] = [Buffer.alloc(HEAD_SIZE), fs.openSync(path, 'r')]
  try {
    return head.subarray(0, fs.readSync(file, head))
  } finally {
    fs.closeSync(file)
  }
}

/** The sensors from the raw data to this one, each by its first source. */
function chainTo(
  plan: SensorPlan,
  pipeline: PipelinePlan,
  sensors: readonly Sensor[],
): { chain: Link[]; feed: FeedPlan } {
  const link = { plan, sensor: sensors.find(({ stated }) => stated.id === plan.node) as Sensor }
  const [input] = plan.inputs
  if ('feed' in input)
    return { chain: [link], feed: pipeline.feeds.find(({ id }) => id === input.feed) as FeedPlan }
  const source = pipeline.sensors.find(({ name }) => name === input.sensor) as SensorPlan
  const { chain, feed } = chainTo(source, pipeline, sensors)
  return { chain: [...chain, link], feed }
}

/**
 * A Flink SQL script that publishes the same events as `run`. Throws a `ModelError` with each statement that
 * Flink cannot do exactly. It reads the start of a file source, and connects to nothing.
 *
 * @example
 * fs.writeFileSync('rig.sql', exportFlink(await load('rig.ttl'), { sensor: 'minutes' }))
 */
export function exportFlink(
  loaded: LoadedModel,
  { sensor, sink, since = Date.now() }: FlinkOptions = {},
): string {
  const { model, catalogue } = loaded
  const { name } = onlySensor(loaded, sensor)
  const sinks = sink === undefined ? undefined : [sinkAt(loaded, sink)]
  if (sink && sinks && !SINK_CONNECTORS[sinks[0].type])
    throw new UsageError(`Flink has no sink for ${publicUrl(sink)}. Give --sink a folder or a Kafka topic`)
  const { pipelines } = planModel(model, catalogue, { sensor: name, sinks })
  const pipeline = pipelines.find(({ sensors }) => sensors.some((each) => each.name === name)) as PipelinePlan
  const plan = pipeline.sensors.find((each) => each.name === name) as SensorPlan
  const { chain, feed } = chainTo(plan, pipeline, model.sensors)

  // A password is left to the environment of the cluster, so it need not be set here.
  const unset = [feed.protocol, ...plan.sinks.map(({ settings }) => settings)].flatMap(({ stated }) => {
    const { password } = stated.terms
    const findings = model.unsetVariables.get(stated.id) ?? []
    return findings.filter(({ line, column }) => line !== password?.line || column !== password.column)
  })
  if (unset.length > 0) throw new ModelError(unset)
  const hasWindow = chain.some((link) => link.sensor.window)
  const refusals = new Refusals(loaded.vocabulary)
  return toFlinkSql(chain, feed, { refusals, sensor: name, hasWindow, since, headOf })
}

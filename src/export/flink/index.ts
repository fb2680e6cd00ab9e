// A sensor as a Flink SQL script that publishes the same events, or the statements that prevent it.
// To match `run` to the last digit, the script reads every column as text, repeats each filter for the
// watermark, tests ranges on the raw value, and adds sums in four parts.
import type { Sensor } from '../../model/model.ts'
import type { FeedPlan, SensorPlan, Step } from '../../plan/plan.ts'
import { sinkConnector } from './connectors/index.ts'
import { isTopicWithTolerance } from './connectors/kafka-source.ts'
import type { Context } from './context.ts'
import { publishing } from './publishing.ts'
import { UNKNOWN, UnknownStep } from './refusals.ts'
import { Inline, Query, type Scope, type Value } from './scope.ts'
import { type Source, sourceOf } from './source/index.ts'
import { createTable, settings } from './sql.ts'
import { applyStep, type Refuse } from './steps.ts'
import { checkRawModel, checkSensor } from './supported.ts'
import { type AggregatingStep, aggregateWindows, isAggregating } from './windows/index.ts'
import { watermarkOf } from './windows/watermark.ts'

/** A sensor of the chain from the raw data to the one that is exported. */
export interface Link {
  readonly sensor: Sensor
  readonly plan: SensorPlan
}

type PlacedStep = { readonly step: Step; readonly refuse: Refuse }

const refuserOf =
  ({ sensor, plan }: Link, { refusals }: Context): Refuse =>
  (why, stage, about) => {
    const notes = plan.notes.filter((note) => about === undefined || note.about === about)
    const [cause] =
      (notes.find((note) => note.stage === stage) ?? (about ? notes[0] : undefined))?.because ?? []
    return cause ? refusals.addAt(cause, cause.text, why) : refusals.add(sensor, undefined, why)
  }

/** These leave the columns where they are. Once their terms are refused, the search for more refusals goes on. */
const IN_PLACE = [
  'dedupe',
  'reduce',
  'order',
  'delay',
  'delta',
  'previous',
  'alarm',
  'lookup',
  'default',
  'recordUnit',
]

const stepsOf = (link: Link, context: Context): PlacedStep[] =>
  [...link.plan.inputs[0].steps, ...link.plan.steps]
    .filter(({ kind }) => context.refusals.isEmpty || !IN_PLACE.includes(kind))
    .map((step) => ({ step, refuse: refuserOf(link, context) }))

const applyAll = (scope: Scope, given: readonly Value[], steps: readonly PlacedStep[]) =>
  steps.reduce((columns, { step, refuse }) => applyStep(scope, columns, step, refuse), given)

function passed(scope: Scope, source: Source, steps: readonly PlacedStep[]): readonly Value[] {
  for (const condition of source.conditions) scope.keep(condition)
  const values = source.values.map((value) => ({
    ...value,
    sql: scope.bind(value.sql.replace(/_\d+$/, ''), value.sql),
  }))
  return applyAll(scope, values, steps)
}

function translate(chain: readonly Link[], feed: FeedPlan, source: Source, context: Context) {
  const steps = chain.flatMap((link) => stepsOf(link, context))
  const at = steps.findIndex(({ step }) => isAggregating(step))
  const before = at < 0 ? steps : steps.slice(0, at)
  const query = new Query(source.nameFor)
  const values = passed(query, source, before)
  if (at < 0) return { table: source.columns, views: { results: query.over('records') }, columns: values }

  const step = steps[at].step as AggregatingStep
  const scope = new Inline()
  const time = passed(scope, source, before)[step.aggregation.timeColumn].sql
  const { rowtime, columns, guard } = watermarkOf(step, { feed, source, scope, time }, steps[at].refuse)
  const grouped = aggregateWindows(step, values, { rowtime, since: context.since, nameFor: source.nameFor })
  const results = applyAll(grouped.results, grouped.columns, steps.slice(at + 1))
  const views = {
    passed: guard(query.over('records')),
    ...grouped.views,
    results: grouped.results.over('windows'),
  }
  return { table: [...source.columns, ...columns], views, columns: results }
}

function write(chain: readonly Link[], feed: FeedPlan, source: Source, context: Context): string {
  const { table, views, columns } = translate(chain, feed, source, context)
  const sinks = publishing(chain[chain.length - 1].plan, columns, context)
  const isFile = feed.protocol.type === 'FileSource'
  const outputs = [source.watch(), ...sinks]
  return [
    '-- Written by "streamconnect export flink", for Flink 2. The events depend on these settings.',
    settings({
      'execution.runtime-mode': 'streaming',
      'table.local-time-zone': 'UTC',
      // Each event goes straight into its window.
      'table.exec.mini-batch.enabled': 'false',
      'table.optimizer.agg-phase-strategy': 'ONE_PHASE',
      // The order of a data set's records says which are late, and a watermark follows each of them.
      'parallelism.default': isFile || (context.hasWindow && isTopicWithTolerance(feed)) ? '1' : undefined,
      'pipeline.auto-watermark-interval': isFile ? '0' : undefined,
      'execution.checkpointing.interval': sinks.some((sink) => sink.needsCheckpoints) ? '10 s' : undefined,
    }),
    createTable('records', table, source.options),
    ...Object.entries(views).map(([name, query]) => `CREATE TEMPORARY VIEW ${name} AS\n  ${query};`),
    ...outputs.map(({ table }) => table),
    `EXECUTE STATEMENT SET BEGIN\n${outputs.map(({ insert }) => insert).join('\n')}\nEND;\n`,
  ].join('\n\n')
}

/** Throws a `ModelError` that names each statement which Flink cannot do exactly. */
export function toFlinkSql(chain: readonly Link[], feed: FeedPlan, context: Context): string {
  const { refusals } = context
  for (const { sensor } of chain) {
    checkSensor(sensor, refusals)
    for (const source of sensor.source) if (source.type !== 'VirtualSensor') checkRawModel(source, refusals)
  }
  for (const { sensor } of chain.filter(({ sensor }) => sensor.window).slice(1))
    refusals.add(
      sensor,
      'window',
      'its source has a window already. Publish that to Kafka, and read it from there',
    )
  const { sensor, plan } = chain[chain.length - 1]
  for (const sink of plan.sinks) sinkConnector(sink.settings, false, context)
  const source = sourceOf(feed, context)
  let sql = ''
  try {
    sql = write(chain, feed, source, context)
  } catch (error) {
    if (!(error instanceof UnknownStep)) throw error
    // As a rule, the term behind it has been refused by name.
    if (refusals.isEmpty)
      refusals.add(sensor, undefined, `it needs the step "${error.message}", and ${UNKNOWN}`)
  }
  refusals.throwIfAny()
  return sql
}

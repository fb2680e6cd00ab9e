import type { LoadedModel } from '../api/load.ts'
import { run } from '../api/run.ts'
import type { DeadLetter } from '../core/agent.ts'
import { cellAt, type Origin } from '../core/batch.ts'
import type { Catalogue } from '../core/catalogue.ts'
import { messageOf } from '../core/errors.ts'
import { SILENT } from '../core/log.ts'
import { originOf } from '../formats/rows/origin-of.ts'
import { type FeedPlan, feedsOf } from '../plan/plan.ts'
import { rawModelsOf } from '../planner/lineage.ts'
import { planModel } from '../planner/planner.ts'
import { Feed } from '../runtime/feed/feed.ts'
import { systemClock } from '../runtime/system-clock.ts'
import { createMemoryStore } from '../store/memory-store.ts'
import type { Compiled } from './compiler.ts'
import { Samples } from './samples.ts'
import { columnsOf } from './status.ts'

const RECORDS_READ = 500
const MOST_SHOWN = 50
const LONGEST_SHOWN = 2000

/** For a run that keeps nothing and says nothing. */
export const scratchContext = (catalogue: Catalogue) => ({
  catalogue,
  clock: systemClock,
  log: SILENT,
  store: createMemoryStore(0),
  written: [],
  generation: 0,
  clientId: () => '',
})

/** The sensor's model, reading this many records of a sample in place of each source. */
export function withSamples(
  compiled: Compiled,
  sensor: string,
  samples: Samples,
  records: number,
): LoadedModel {
  const real = compiled.modelFor([sensor])
  const sampled = rawModelsOf(real.model, sensor).map(({ protocol }) => protocol.stated.id)
  // A lookup needs all of its table.
  const catalogue = samples.replaying(real.catalogue, (protocol) =>
    sampled.includes(protocol.stated.id) ? records : Infinity,
  )
  return { ...real, catalogue }
}

async function firstRecords(plan: FeedPlan, { catalogue }: LoadedModel, signal: AbortSignal) {
  const feed = await Feed.create({ ...plan, ordered: false }, scratchContext(catalogue))
  const records: Pick<Origin, 'position' | 'raw'>[] = []
  for await (const { batch } of feed.read(undefined, signal)) {
    for (const row of batch.rows.subarray(0, MOST_SHOWN - records.length)) {
      const { position, raw } = originOf(batch.origins, row)
      records.push({ position, raw: raw.slice(0, LONGEST_SHOWN) })
    }
    if (records.length === MOST_SHOWN) break
  }
  return records
}

/** The raw values of one record that is read now, as text and by their names. */
export async function readValues(compiled: Compiled, sensor: string, signal: AbortSignal) {
  const loaded = withSamples(compiled, sensor, new Samples(systemClock, 1), 1)
  const [plan] = feedsOf(planModel(loaded.model, loaded.catalogue, { sensor }))
  const feed = await Feed.create({ ...plan, ordered: false }, scratchContext(loaded.catalogue))
  for await (const { batch } of feed.read(undefined, signal)) {
    if (batch.rows.length === 0) continue
    const textAt = (column: number) => cellAt(batch.columns[column], batch.rows[0])?.toString() ?? null
    return Object.fromEntries(plan.fields.map(({ name }, column) => [name, textAt(column)]))
  }
  return undefined
}

/** The same plan on the same runtime as a real run, over a sample, with no sinks and no state. */
export async function preview(compiled: Compiled, sensor: string, samples: Samples, signal: AbortSignal) {
  const loaded = withSamples(compiled, sensor, samples, RECORDS_READ)
  const plan = planModel(loaded.model, loaded.catalogue, { sensor })
  const own = plan.pipelines.flatMap(({ sensors }) => sensors).filter(({ name }) => name === sensor)[0]

  const seen = {
    records: [] as object[],
    events: [] as string[],
    deadLetters: [] as DeadLetter[],
    messages: [] as string[],
  }
  const keep = <Item>(list: Item[], item: Item) => list.length < MOST_SHOWN && list.push(item)
  const say = (message: string) => keep(seen.messages, message)
  const running = run(loaded, {
    sensor,
    state: false,
    limit: RECORDS_READ,
    log: { ...SILENT, warn: say, error: say },
    onEvent: ({ json }) => keep(seen.events, json),
    onDeadLetter: (letter) => keep(seen.deadLetters, { ...letter, raw: letter.raw.slice(0, LONGEST_SHOWN) }),
  })
  signal.addEventListener('abort', running.stop)
  const error = await running.finished.then(() => undefined, messageOf)
  // A fault here is one that the run has met too, and has put into words.
  seen.records = await firstRecords(feedsOf(plan)[0], loaded, signal).catch(() => [])
  const steps = own.notes.map(({ stage, text, because }) => ({ stage, text, line: because[0]?.line }))
  return {
    sensor,
    error,
    ...seen,
    counters: running.report().sensors[sensor],
    columns: columnsOf(own),
    steps,
  }
}

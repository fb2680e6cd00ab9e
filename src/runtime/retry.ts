// Takes dead letters through the model as it now is. Each goes only to the sensor that dropped it, and leaves
// the store in the commit that holds what came of it, so nothing is published twice.

import { setImmediate } from 'node:timers/promises'
import {
  allRows,
  type Batch,
  type EventRetryData,
  NO_WATERMARK,
  type RecordRetryData,
} from '../core/batch.ts'
import { FatalError, Unusable } from '../core/errors.ts'
import { operatorOf } from '../steps/index.ts'
import type { StoredDeadLetter } from '../store/store.ts'
import { lacksYear } from '../time/pattern.ts'
import { decodeForRetry } from './feed/retry-data.ts'
import type { RetryableDeadLetter } from './outbox/dead-letters.ts'
import type { Outbox } from './outbox/outbox.ts'
import type { Outgoing } from './outbox/publisher.ts'
import type { Pipeline } from './pipeline.ts'
import type { RunContext } from './run-context.ts'
import type { RetriedRecord } from './turns.ts'

export interface Retry {
  isChosen(letter: StoredDeadLetter): boolean
  /** Is told of each chosen letter, and why it stays as it is if it does. */
  onLetter(letter: StoredDeadLetter, whyNot?: string): void
}

const LETTERS_PER_TURN = 500

function* pagesOf({ store }: RunContext): Generator<StoredDeadLetter[]> {
  let page = store.letters(0, LETTERS_PER_TURN)
  for (; page.length > 0; page = store.letters(page[page.length - 1].id, LETTERS_PER_TURN)) yield page
}

function eventBatch(letter: StoredDeadLetter, again: EventRetryData): Batch {
  const list = [{ position: letter.position, raw: letter.raw, order: 0, again }]
  const origins = { kind: 'listed', list } as const
  const columns = again.cells.map((cell) => [cell])
  return { columns, size: 1, rows: allRows(1), arrival: letter.time, watermark: NO_WATERMARK, origins }
}

async function recordOf(
  letter: StoredDeadLetter,
  again: RecordRetryData | EventRetryData,
  { plan: { feeds }, sensors }: Pipeline,
  { catalogue, generation }: RunContext,
): Promise<RetriedRecord | Unusable> {
  const { name, inputs, steps } =
    sensors.find(({ plan }) => plan.name === letter.sensor)?.plan ?? sensors[0].plan
  const why = steps.map((step) => operatorOf(step).whyNoRetry).find(Boolean)
  if (why) return new Unusable(`its sensor ${why}`)
  if (letter.generation !== generation && ('file' in letter.position || feeds.some(({ finite }) => finite)))
    return new Unusable('it is from before --reset-state, after which its input is read again')

  const wasLate = letter.kind === 'late'
  if ('sensor' in again) {
    const input = inputs.findIndex((each) => 'sensor' in each && each.sensor === again.sensor)
    const source = sensors.find(({ plan }) => plan.name === again.sensor)
    if (input < 0 || source?.publisher.layout !== again.layout)
      return new Unusable(`it holds an event of ${again.sensor}, whose schema has changed since`)
    return { sensor: name, input, batch: eventBatch(letter, again), wasLate }
  }

  const read = inputs.map((each) => feeds.find(({ id }) => 'feed' in each && each.feed === id))
  const input = read.findIndex((feed) => feed?.name === again.feed)
  const feed = read[input]
  if (!feed) return new Unusable(`its sensor no longer reads ${again.feed}`)
  if (feed.fields.some(({ terms }) => terms.step || lacksYear(terms.timeFormat)))
    return new Unusable('its time has a sc:step or no year, and so depends on the records before it')
  if (feed.fields.some(({ terms }) => terms.fillDown))
    return new Unusable('its input has a sc:fillDown, and so depends on the rows above it')
  const batch = await decodeForRetry(
    feed,
    { position: letter.position, again },
    letter.time,
    catalogue,
  ).catch((error) => (error instanceof FatalError ? undefined : Promise.reject(error)))
  return batch
    ? { sensor: name, input, batch, wasLate }
    : new Unusable('the format no longer finds its record')
}

/** Retries the pipeline's letters among those up to the id `last`. */
export async function retryLetters(
  pipeline: Pipeline,
  { isChosen, onLetter, last }: Retry & { last: number },
  outbox: Outbox,
  runContext: RunContext,
  signal: AbortSignal,
): Promise<void> {
  const names = pipeline.plan.sensors.map(({ name }) => name)
  for (const page of pagesOf(runContext)) {
    if (page[0].id > last || signal.aborted) return
    const work = { records: [] as RetriedRecord[], outgoing: [] as Outgoing, settled: [] as number[] }
    const chosen = page.filter((each) => each.id <= last && names.includes(each.sensor) && isChosen(each))
    const reasons = new Map<StoredDeadLetter, string>()
    for (const letter of chosen) {
      const { again } = letter as RetryableDeadLetter
      const outcome = !again
        ? new Unusable('its record was not kept whole')
        : 'parcel' in again
          ? outbox.requeue(again)
          : await recordOf(letter, again, pipeline, runContext)
      if (outcome instanceof Unusable) {
        reasons.set(letter, outcome.why)
        continue
      }
      if (Array.isArray(outcome)) work.outgoing.push(...outcome)
      else work.records.push(outcome)
      work.settled.push(letter.id)
    }
    await pipeline.turns.retry(work, signal)
    for (const letter of chosen) onLetter(letter, reasons.get(letter))
    await setImmediate()
    await outbox.committer.room(signal)
  }
}

/** Reports the chosen letters of sensors that do not run. Gives the last id, since a letter that fails again is a new one. */
export function reportOrphanedLetters(
  sensors: readonly string[],
  { isChosen, onLetter }: Retry,
  runContext: RunContext,
): number {
  let last = 0
  for (const page of pagesOf(runContext)) {
    last = page[page.length - 1].id
    for (const letter of page)
      if (!sensors.includes(letter.sensor) && isChosen(letter))
        onLetter(letter, `there is no sensor ${letter.sensor}`)
  }
  return last
}

import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { UsageError } from '../core/errors.ts'
import { type Guess, guessFromSample, type Subject } from '../guess/index.ts'
import type { SampledDocument } from '../runtime/sample.ts'

/** A smaller sample takes less time to guess than a thread takes to start. */
const LARGE_SAMPLE = 64 << 10

/** Always the built one: this file runs from `src/` under test, where a thread could not load TypeScript. */
const WORKER = new URL(
  import.meta.url.endsWith('.ts') ? '../../dist/src/server/guess-worker.js' : 'guess-worker.js',
  import.meta.url,
)

/** A large sample takes seconds, in which the running streams and the API must go on. */
export async function guessApart(sample: readonly SampledDocument[], given: Subject): Promise<Guess> {
  const size = sample.reduce((sum, { bytes }) => sum + bytes.length, 0)
  // A registry's units are a function, which cannot cross to a thread.
  if (size < LARGE_SAMPLE || sample.some(({ document }) => document.unitsAt))
    return guessFromSample(sample, given)
  const { typed, eventTime, sampling } = given.source ?? {}
  const subject = { ...given, source: { typed, eventTime, sampling } }
  const worker = new Worker(WORKER, { workerData: { sample, subject }, execArgv: [] })
  const [{ guess, refusal }] = await once(worker, 'message').finally(() => worker.terminate())
  if (refusal !== undefined) throw new UsageError(refusal)
  return guess
}

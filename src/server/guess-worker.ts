// A thread that makes one guess.
import { parentPort, workerData } from 'node:worker_threads'
import { messageOf, UsageError } from '../core/errors.ts'
import { guessFromSample, type Subject } from '../guess/index.ts'
import type { SampledDocument } from '../runtime/sample.ts'

const { sample, subject } = workerData as { sample: SampledDocument[]; subject: Subject }
// A Buffer crosses threads as a plain array of bytes.
const documents = sample.map((each) => ({ ...each, bytes: Buffer.from(each.bytes) }))

parentPort?.postMessage(
  await guessFromSample(documents, subject).then(
    (guess) => ({ guess }),
    (error) => (error instanceof UsageError ? { refusal: messageOf(error) } : Promise.reject(error)),
  ),
)

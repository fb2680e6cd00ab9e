// The library: what the command line does, as functions.

export type { EventHandler, PublishedEvent } from './api/callback-sink.ts'
export { type LetterPage, type LetterQuery, readDeadLetters, type StoredLetter } from './api/dead-letters.ts'
export { type DescribeOptions, describe } from './api/describe.ts'
export { exportFlink, type FlinkOptions } from './api/export.ts'
export { stateFolderFor } from './api/find-state.ts'
export { type GuessOptions, guess } from './api/guess.ts'
export { check, explain, type LoadedModel, type LoadOptions, load, type ModelInput } from './api/load.ts'
export type { RunOptions } from './api/options.ts'
export { importPlugin } from './api/plugins/load.ts'
export { type RetryResult, retryDeadLetters } from './api/retry.ts'
export { type RunHandle, run } from './api/run.ts'
export { runSamples, type SampleResult } from './api/samples.ts'
export { type SensorStatus, type StatusOptions, status } from './api/status.ts'
export { convertUnits } from './api/units.ts'
export type { Counters, DeadLetter } from './core/agent.ts'
export type { Plugin } from './core/catalogue.ts'
export type { Clock } from './core/clock.ts'
export { FatalError, type Finding, ModelError, UsageError } from './core/errors.ts'
export type { Log } from './core/log.ts'
export type { Notation } from './export/index.ts'
export type { Doubt, Guess } from './guess/index.ts'
export type { StreamQuality } from './plan/step.ts'
export type { KeyHealth } from './runtime/health/saved.ts'
export type { Report, SensorReport } from './runtime/run.ts'
export type { ServeOptions, Server } from './server/serve.ts'
export type { Drift } from './steps/schema/drift.ts'
export type { Unit } from './units/catalogue.ts'
export { searchUnits } from './units/spellings.ts'

/**
 * Runs the models in a folder behind the HTTP API and the editor. The server is loaded only when this is
 * called.
 *
 * @example
 * const server = await serve('models', { port: 8470, log: console })
 * console.log(server.link)
 * await server.close()
 */
export const serve: typeof import('./server/serve.ts').serve = async (folder, options) =>
  (await import('./server/serve.ts')).serve(folder, options)

export { checkState, type StateCheck } from './api/check-state.ts'
export type { StateChange } from './runtime/state/changes.ts'

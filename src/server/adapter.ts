import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { checkState } from '../api/check-state.ts'
import {
  type LetterFilter,
  type LetterPage,
  type LetterQuery,
  type RetryCounts,
  readDeadLetters,
} from '../api/dead-letters.ts'
import type { RunOptions } from '../api/options.ts'
import { retryDeadLetters } from '../api/retry.ts'
import { type RunHandle, run } from '../api/run.ts'
import { reading, type SensorStatus, statusFrom } from '../api/status.ts'
import type { Clock } from '../core/clock.ts'
import { digestOf } from '../core/digest.ts'
import { FatalError, messageOf } from '../core/errors.ts'
import type { Log, Topic } from '../core/log.ts'
import { type PipelinePlan, readsStream, sinksOf } from '../plan/plan.ts'
import type { Tap } from '../runtime/run-context.ts'
import type { StateChange } from '../runtime/state/changes.ts'
import type { Limits } from '../store/store.ts'
import { Activity } from './activity.ts'
import type { Compiled } from './compiler.ts'
import { Journal } from './journal.ts'
import type { StateFolders } from './state-folders.ts'

/** What a start does once to the state that it finds. */
export type Repairs = Pick<RunOptions, 'acceptChanges' | 'resetState' | 'reroute'>

export interface AdapterContext {
  readonly folders: StateFolders
  readonly clock: Clock
  readonly log: Log
  readonly tap: Tap
  readonly quotas: Limits
}

const SHORT_DRAIN = 500
/** Most warnings tell of one moment, and nothing says when they are over. */
const WARNING_LASTS = 600_000
/** The wait before a failed stream is started again doubles from the first to the last. */
const [FIRST_WAIT, LONGEST_WAIT] = [5000, 300_000]

/** A digest of all that a pipeline does, without where in which file it is said. */
export const fingerprintOf = (plan: PipelinePlan) =>
  digestOf(
    JSON.stringify(plan, (key, value) =>
      ['stated', 'notes', 'node', 'cause'].includes(key)
        ? undefined
        : typeof value === 'bigint'
          ? `${value}n`
          : value,
    ),
    32,
  )

/** One served pipeline: a stream that is kept running, or data sets that wait for a replay. */
export class Adapter {
  /** Its present or last run. */
  handle?: RunHandle
  /** The sensors that are publishing. */
  active: readonly string[] = []
  failure?: string
  compiled: Compiled
  readonly plan: PipelinePlan
  /** Tells a page that the model has changed. The fingerprint would not do, since secrets go into it. */
  readonly revision = randomUUID()
  readonly journal = new Journal()

  private readonly activities = new Map<string, Activity>()
  private ended: Promise<void> = Promise.resolve()
  private cancel = new AbortController()
  private readonly context: AdapterContext

  constructor(plan: PipelinePlan, compiled: Compiled, context: AdapterContext) {
    this.plan = plan
    this.compiled = compiled
    this.context = context
  }

  get isStream(): boolean {
    return readsStream(this.plan)
  }

  get names(): string[] {
    return this.plan.sensors.map(({ name }) => name)
  }

  get sinks(): string[] {
    return sinksOf({ pipelines: [this.plan] }).map(({ label }) => label)
  }

  get recentWarning(): string | undefined {
    const { warning } = this.journal
    return warning && this.context.clock.now() - warning.at < WARNING_LASTS ? warning.text : undefined
  }

  activityOf(sensor: string): Activity {
    const activity = this.activities.get(sensor) ?? new Activity()
    this.activities.set(sensor, activity)
    return activity
  }

  get stateFolder(): string {
    return this.context.folders.of(this.plan)
  }

  /** Runs a stream, and starts it again after a failure that may pass. */
  keepRunning(repairs: Repairs): void {
    const { signal } = this.cancel
    const { clock } = this.context
    const keepUp = async () => {
      for (let wait = FIRST_WAIT, due = repairs; !signal.aborted; due = {}) {
        const started = clock.now()
        const error = await this.runStream(due).catch((thrown) => this.fail(thrown))
        if (!(error instanceof FatalError)) return
        wait = clock.now() - started > LONGEST_WAIT ? FIRST_WAIT : wait
        await clock.sleep(wait, signal)
        wait = Math.min(2 * wait, LONGEST_WAIT)
      }
    }
    this.ended = keepUp()
  }

  /** For a stream that stays stopped, whose dead letters and devices can be asked for all the same. */
  gatherState(): void {
    try {
      this.context.folders.gather(this.plan)
    } catch (error) {
      this.fail(error)
    }
  }

  /** Replays into the sensor's sinks. Throws at once if the options do not fit. */
  replay(sensor: string, options: RunOptions): void {
    this.ended = this.start([sensor], { ...options, state: false }).then(
      () => {},
      (error) => void this.fail(error),
    )
  }

  /** What starting it would keep and drop. */
  stateChanges(): readonly StateChange[] {
    const { names, plan, compiled, context } = this
    if (!this.isStream) return []
    return context.folders.preview(
      plan,
      (state) => checkState(compiled.modelFor(names), { sensor: names, state }).changes,
    )
  }

  deadLetters(query: LetterQuery): LetterPage {
    if (this.handle) return this.handle.deadLetters(query)
    const hasState = this.isStream && fs.existsSync(this.stateFolder)
    return hasState ? readDeadLetters(this.stateFolder, query) : { letters: [], discarded: 0 }
  }

  retry(filter: LetterFilter): Promise<RetryCounts> {
    const { handle, active, names, compiled, stateFolder: state, context } = this
    if (handle && active.length > 0) return handle.retryDeadLetters(filter)
    const options = { ...context.quotas, sensor: names, state, clock: context.clock, onMessage: this.note }
    return retryDeadLetters(compiled.modelFor(names), filter, options)
  }

  async keysOf(sensor: string, key?: string): Promise<SensorStatus> {
    const { handle, active, compiled, stateFolder, context } = this
    const options = { sensor, key, clock: context.clock }
    const all = await (handle && active.includes(sensor)
      ? handle.status(key)
      : statusFrom(compiled.modelFor([sensor]), options, reading(stateFolder)))
    return all[sensor]
  }

  async stop(): Promise<void> {
    this.cancel.abort()
    // A stream's queue is kept, so a change need not wait long for a sink that is known to be down.
    const behind = this.isStream && this.active.length > 0 ? [...(this.handle?.waiting().keys() ?? [])] : []
    if (behind.length > 0 && behind.every(this.journal.isDown)) this.handle?.stopWithin(SHORT_DRAIN)
    else this.handle?.stop()
    await this.ended
    this.cancel = new AbortController()
  }

  private async runStream(repairs: Repairs): Promise<void> {
    this.context.folders.gather(this.plan)
    await this.start(this.names, { ...this.context.quotas, ...repairs, state: this.stateFolder })
  }

  private start(sensors: readonly string[], options: RunOptions): Promise<unknown> {
    const { clock, tap } = this.context

    this.journal.startRun()
    for (const name of this.names) this.activityOf(name).startRun(clock.now())
    this.handle = run(this.compiled.modelFor(sensors), {
      ...options,
      sensor: sensors,
      clock,
      tap,
      onMessage: this.note,
      onDeadLetter: (letter) => this.activityOf(letter.sensor).note(letter),
    })
    this.active = sensors
    this.failure = undefined
    return this.handle.finished.finally(() => {
      this.active = []
    })
  }

  private fail(error: unknown): unknown {
    const text = messageOf(error)
    if (this.journal.messages.at(-1)?.text !== text) this.note('error', text)
    this.failure = text
    return error
  }

  note = (level: keyof Log, text: string, topic?: Topic): void => {
    this.journal.note({ level, text, at: this.context.clock.now() }, topic)
    this.context.log[level](text)
  }
}

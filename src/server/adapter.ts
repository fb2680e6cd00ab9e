import fs from 'node:fs'
import path from 'node:path'
import { type LetterPage, type LetterQuery, readDeadLetters } from '../api/dead-letters.ts'
import type { RunOptions } from '../api/options.ts'
import { type RunHandle, run } from '../api/run.ts'
import type { Clock } from '../core/clock.ts'
import { digestOf } from '../core/digest.ts'
import { FatalError, messageOf } from '../core/errors.ts'
import type { Log } from '../core/log.ts'
import type { PipelinePlan } from '../plan/plan.ts'
import type { Tap } from '../runtime/surroundings.ts'
import type { Compiled } from './compiler.ts'
import { OWN_FOLDER } from './files.ts'

export interface Message {
  readonly level: keyof Log
  readonly text: string
  /** Epoch milliseconds. */
  readonly at: number
}

export interface AdapterMeans {
  readonly root: string
  readonly clock: Clock
  readonly log: Log
  readonly tap: Tap
}

const MESSAGES_KEPT = 20
/** The wait before a failed stream is started again doubles from the first to the last. */
const [FIRST_WAIT, LONGEST_WAIT] = [5000, 300_000]

/** All that a pipeline does, without where in which file it is said. */
export const fingerprintOf = (plan: PipelinePlan) =>
  JSON.stringify(plan, (key, value) =>
    ['stated', 'notes', 'node', 'cause'].includes(key)
      ? undefined
      : typeof value === 'bigint'
        ? `${value}n`
        : value,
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
  readonly messages: Message[] = []

  private ended: Promise<void> = Promise.resolve()
  private cancel = new AbortController()
  private readonly means: AdapterMeans

  constructor(plan: PipelinePlan, compiled: Compiled, means: AdapterMeans) {
    this.plan = plan
    this.compiled = compiled
    this.means = means
  }

  get isStream(): boolean {
    return this.plan.feeds.some(({ finite }) => !finite)
  }

  get names(): string[] {
    return this.plan.sensors.map(({ name }) => name)
  }

  /** A stream's state belongs to what it reads, so sensors can come and go on it. */
  get stateFolder(): string {
    const ids = this.plan.feeds.map(({ id }) => id).sort()
    const [name] = this.plan.feeds.map((feed) => feed.name.replace(/[^\w-]/g, '_').slice(0, 40)).sort()
    return path.join(this.means.root, OWN_FOLDER, 'served', `${name}-${digestOf(ids, 8)}`)
  }

  /** Runs a stream, and starts it again after a failure that may pass. */
  keepRunning(resetState = false): void {
    const { signal } = this.cancel
    const { clock } = this.means
    const keepUp = async () => {
      for (let wait = FIRST_WAIT, reset = resetState; !signal.aborted; reset = false) {
        const started = clock.now()
        const error = await this.runStream(reset).catch((thrown) => this.fail(thrown))
        if (!(error instanceof FatalError)) return
        wait = clock.now() - started > LONGEST_WAIT ? FIRST_WAIT : wait
        await clock.sleep(wait, signal)
        wait = Math.min(2 * wait, LONGEST_WAIT)
      }
    }
    this.ended = keepUp()
  }

  /** Replays into the sensor's sinks. Throws at once if the options do not fit. */
  replay(sensor: string, options: RunOptions): void {
    this.ended = this.start([sensor], { ...options, state: false }).then(
      () => {},
      (error) => void this.fail(error),
    )
  }

  deadLetters(query: LetterQuery): LetterPage {
    if (this.handle) return this.handle.deadLetters(query)
    const hasState = this.isStream && fs.existsSync(this.stateFolder)
    return hasState ? readDeadLetters(this.stateFolder, query) : { letters: [], discarded: 0 }
  }

  async stop(): Promise<void> {
    this.cancel.abort()
    this.handle?.stop()
    await this.ended
    this.cancel = new AbortController()
  }

  private async runStream(resetState: boolean): Promise<void> {
    await this.start(this.names, { state: this.stateFolder, resetState, dropRemoved: true })
  }

  private start(sensors: readonly string[], options: RunOptions): Promise<unknown> {
    const { clock, tap } = this.means
    const log = { info: this.noter('info'), warn: this.noter('warn'), error: this.noter('error') }

    this.handle = run(this.compiled.modelFor(sensors), { ...options, sensor: sensors, clock, tap, log })
    this.active = sensors
    this.failure = undefined
    return this.handle.finished.finally(() => {
      this.active = []
    })
  }

  private fail(error: unknown): unknown {
    const text = messageOf(error)
    if (this.messages.at(-1)?.text !== text) this.noter('error')(text)
    this.failure = text
    return error
  }

  private noter(level: keyof Log) {
    return (text: string) => {
      if (this.messages.push({ level, text, at: this.means.clock.now() }) > MESSAGES_KEPT)
        this.messages.shift()
      this.means.log[level](text)
    }
  }
}

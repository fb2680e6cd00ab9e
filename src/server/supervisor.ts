import path from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { ModelError } from '../core/errors.ts'
import { listOf } from '../core/text.ts'
import type { SensorPlan } from '../plan/plan.ts'
import type { StateChange } from '../runtime/state/changes.ts'
import { verifyAhead } from '../store/verification.ts'
import { Adapter, type AdapterContext, fingerprintOf, type Repairs } from './adapter.ts'
import type { Compiled } from './compiler.ts'
import type { Memory } from './memory.ts'
import type { Conditions, ModelFolder } from './model-folder.ts'
import { Refusal } from './refusal.ts'

export interface Served {
  readonly sensor: SensorPlan
  readonly adapter: Adapter
}

/** Keeps the running adapters in line with the folder, and with what has been stopped. */
export class Supervisor {
  /** By fingerprint, so that one which a change does not touch runs on. */
  private adapters = new Map<string, Adapter>()
  private queue: Promise<unknown> = Promise.resolve()
  private served = new Map<string, Served>()
  private readonly closing = new AbortController()
  private readonly reported = new Map<string, string>()
  readonly folder: ModelFolder
  readonly memory: Memory
  private readonly context: AdapterContext

  constructor(folder: ModelFolder, memory: Memory, context: AdapterContext) {
    this.folder = folder
    this.memory = memory
    this.context = context
  }

  sensors = (): Served[] => [...this.served.values()]

  find(name: string): Served {
    const found = this.served.get(name)
    if (found) return found
    const names = [...this.served.keys()]
    throw new Refusal(
      404,
      `there is no sensor "${name}". There ${names.length > 0 ? `are ${listOf(names)}` : 'are none'}`,
    )
  }

  /** Makes a change to the folder, if any, and takes in what is then on disk. Changes never overlap. */
  update(change?: () => Promise<void>): Promise<void> {
    return this.inTurn(async () => {
      await this.takeInFolder()
      if (!change) return
      await change()
      await this.takeInFolder()
    })
  }

  /** Deletes a model file. A stream that is made again starts, with as much of its state as fits it. */
  remove(file: string, conditions: Conditions): Promise<void> {
    return this.update(async () => {
      const own = this.sensors().filter(
        ({ sensor, adapter }) => adapter.compiled.fileOf(sensor.name) === file,
      )
      await this.folder.remove(file, conditions)
      for (const { sensor, adapter } of own) {
        this.memory.mark('stopped', sensor.name, false)
        if (adapter.isStream) this.memory.mark('deleted', path.basename(adapter.stateFolder), true)
      }
    })
  }

  /** Sensors that share an input start and stop together, since one that stood still alone would miss records. */
  setRunning(name: string, isRunning: boolean, repairs: Repairs = {}): Promise<void> {
    return this.inTurn(async () => {
      const { adapter } = this.find(name)
      if (!adapter.isStream && isRunning)
        throw new Refusal(409, `${name} reads a data set. POST to its replay instead`)
      if (!adapter.isStream) return adapter.active.includes(name) ? adapter.stop() : undefined
      for (const each of adapter.names) this.memory.mark('stopped', each, !isRunning)
      if (isRunning && adapter.active.length > 0 && !Object.values(repairs).some(Boolean)) return
      await adapter.stop()
      if (this.shouldRun(adapter)) adapter.keepRunning(repairs)
    })
  }

  isStopped = ({ names }: Adapter): boolean => names.some((name) => this.memory.stopped.has(name))

  /** What would become of the state of the streams that these sensors are on, if `compiled` were served. */
  stateChanges(compiled: Compiled, sensors: readonly string[]): StateChange[] {
    return compiled.plan.pipelines
      .map((plan) => new Adapter(plan, compiled, this.context))
      .filter(({ names }) => names.some((name) => sensors.includes(name)))
      .flatMap((adapter) => adapter.stateChanges())
  }

  /** Does not wait for the adapters that have yet to start. */
  async close(): Promise<void> {
    this.closing.abort()
    await this.queue
    await Promise.all([...this.adapters.values()].map((adapter) => adapter.stop()))
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.queue.then(() => (this.closing.signal.aborted ? undefined : work()))
    this.queue = done.catch(() => {})
    return done
  }

  private shouldRun = (adapter: Adapter): boolean => adapter.isStream && !this.isStopped(adapter)

  /** One at a time, so that requests and signals are answered in between. */
  private async startAll(adapters: readonly Adapter[]): Promise<void> {
    const { signal } = this.closing
    await verifyAhead(
      adapters.map(({ stateFolder }) => stateFolder),
      signal,
    )
    for (const [i, adapter] of adapters.entries()) {
      if (i > 0) await setImmediate()
      if (signal.aborted) return
      const state = path.basename(adapter.stateFolder)
      const acceptChanges = this.memory.deleted.has(state)
      adapter.keepRunning({ acceptChanges })
      this.memory.mark('deleted', state, false)
    }
  }

  private async takeInFolder(): Promise<void> {
    if (!(await this.folder.refresh())) return
    this.reportFindings()
    const { compiled } = this.folder
    const next = new Map(
      compiled.plan.pipelines.map((plan) => {
        const fingerprint = fingerprintOf(plan)
        const adapter = this.adapters.get(fingerprint) ?? new Adapter(plan, compiled, this.context)
        adapter.compiled = compiled
        return [fingerprint, adapter]
      }),
    )
    const without = (these: Map<string, Adapter>, those: Map<string, Adapter>) =>
      [...these].flatMap(([fingerprint, adapter]) => (those.has(fingerprint) ? [] : adapter))
    const added = without(next, this.adapters)
    const removed = without(this.adapters, next)
    for (const adapter of removed) this.handOver(adapter, added)
    // The old ones go first, since the new ones may need their ports and their state.
    await Promise.all(removed.map((adapter) => adapter.stop()))
    this.adapters = next
    this.served = new Map(
      [...next.values()].flatMap((adapter) =>
        adapter.plan.sensors.map((sensor) => [sensor.name, { sensor, adapter }] as const),
      ),
    )
    const streams = added.filter(({ isStream }) => isStream)
    this.context.folders.register(streams.map(({ plan }) => plan))
    for (const adapter of streams.filter(this.isStopped)) adapter.gatherState()
    await this.startAll(added.filter(this.shouldRun))
  }

  /** Tells the adapters that take one's place what they should know of it. */
  private handOver(old: Adapter, added: readonly Adapter[]): void {
    const fileOf = ({ compiled, names }: Adapter) => compiled.fileOf(names[0])
    const isKnown = (name: string) => this.served.has(name)
    for (const adapter of added) {
      const replayed = old.isStream ? undefined : old.active.find((name) => adapter.names.includes(name))
      if (replayed)
        adapter.note('warn', `the replay of ${replayed} was stopped before its end, since its model changed`)
      if (!this.isStopped(old) || adapter.names.some(isKnown)) continue
      const isRenamed = adapter.stateFolder === old.stateFolder || fileOf(adapter) === fileOf(old)
      for (const name of isRenamed ? adapter.names : []) this.memory.mark('stopped', name, true)
    }
  }

  private reportFindings(): void {
    const { findings, compiled } = this.folder
    for (const name of this.reported.keys()) if (!findings.has(name)) this.reported.delete(name)
    for (const [name, found] of findings) {
      const fate = compiled.texts.has(name) ? 'its last sound version stays in use' : 'it is left out'
      const text = `${name} has problems, so ${fate}:\n${new ModelError(found).message}`
      if (this.reported.get(name) !== text) this.context.log.warn(text)
      this.reported.set(name, text)
    }
  }
}

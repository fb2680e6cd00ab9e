import { once } from 'node:events'
import { type Batch, cellAt, identityReader, slice } from '../../core/batch.ts'
import { FatalError, messageOf } from '../../core/errors.ts'
import type { Cell } from '../../core/schema.ts'
import { plural } from '../../core/text.ts'
import type { FeedPlan, TablePlan } from '../../plan/plan.ts'
import type { Table } from '../../plan/step.ts'
import { createAgent } from '../../steps/index.ts'
import { createAssigner } from '../../time/assigners.ts'
import type { RunContext } from '../run-context.ts'
import { SensorStats } from '../sensor/stats.ts'
import type { Feed } from './feed.ts'

/** For each key, by the list of its columns: the rows by the text of that key. */
type Rows = ReadonlyMap<string, ReturnType<Table['rowsBy']>>
type Bounds = Readonly<Record<'start' | 'end', number>>

/** So that events which straddle a few windows do not each cause a fetch. */
const WINDOWS_KEPT = 8

/** The settings with `{window.start}` and `{window.end}` filled in, wherever they stand. */
function forWindow<Value>(value: Value, window: Bounds): Value {
  if (typeof value === 'string')
    return value.replace(/\{window\.(start|end)\}/g, (_, bound: keyof Bounds) => `${window[bound]}`) as Value
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map((each) => forWindow(each, window)) as Value
  return Object.fromEntries(
    Object.entries(value).map(([term, each]) => [term, forWindow(each, window)]),
  ) as Value
}

const hasRows = (rows: Rows) => [...rows.values()].some(({ size }) => size > 0)

type TableContext = Pick<RunContext, 'catalogue' | 'clock' | 'log'>
/** Without `retries`, the first failure ends the reading. */
export type OpenFeed = (plan: FeedPlan, retries: boolean) => Promise<Feed>

/** The table of a lookup or a fleet: read before the first event, and again as its plan says. */
export class RunningTable implements Table {
  private rows: Rows = new Map()
  private isLoaded = false
  private isStale = false
  private lastRemark?: string
  /** Several pipelines may use it. It is kept until the last of them has ended. */
  private readonly users = new Set<AbortSignal>()
  private readonly unused = new AbortController()
  private firstReading?: Promise<void>
  private refreshing?: Promise<void>
  private readonly byWindow = new Map<number, Rows>()
  private readonly plan: TablePlan
  private readonly runContext: TableContext
  private readonly open: OpenFeed

  constructor(plan: TablePlan, runContext: TableContext, open: OpenFeed) {
    this.open = open
    this.plan = plan
    this.runContext = runContext
  }

  rowsBy(key: readonly number[]): ReturnType<Table['rowsBy']> {
    return this.rows.get(`${key}`) ?? new Map()
  }

  get followsWindows(): boolean {
    return typeof this.plan.refresh === 'object'
  }

  async start(signal: AbortSignal): Promise<void> {
    if (this.followsWindows || signal.aborted) return
    this.users.add(signal)
    signal.addEventListener('abort', () => {
      if ([...this.users].every(({ aborted }) => aborted)) this.unused.abort()
    })
    this.firstReading ??= this.refresh(this.unused.signal)
    await this.firstReading
  }

  /** Resolves when `signal` has aborted, and never rejects once the table has started. */
  async keepFresh(signal: AbortSignal): Promise<void> {
    const { refresh } = this.plan
    if (typeof refresh !== 'number' || signal.aborted) return
    this.refreshing ??= this.refreshEvery(refresh, this.unused.signal)
    await once(signal, 'abort')
    if (this.unused.signal.aborted) await this.refreshing
  }

  private async refreshEvery(interval: number, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.runContext.clock.sleep(interval, signal)
      if (!signal.aborted) await this.refresh(signal)
    }
  }

  async *follow(batch: Batch, timeColumn: number, signal: AbortSignal): AsyncGenerator<Batch> {
    const spacing = this.plan.refresh as Extract<TablePlan['refresh'], object>
    const { lastId, startOf, endOf } = createAssigner(spacing)
    const { rows, columns, arrival } = batch
    const idAt = (at: number) =>
      lastId(spacing.byClock ? arrival : ((columns[timeColumn][rows[at]] ?? Number.NaN) as number))
    if (rows.length === 0) yield batch
    for (let from = 0, to = 1; from < rows.length; from = to++) {
      const id = idAt(from)
      while (to < rows.length && idAt(to) === id) to++
      if (!Number.isNaN(id)) await this.enter(id, { start: startOf(id), end: endOf(id) }, signal)
      yield slice(batch, from, to)
    }
  }

  private async enter(id: number, window: Bounds, signal: AbortSignal): Promise<void> {
    const known = this.byWindow.get(id)
    if (known) this.rows = known
    else {
      await this.refresh(signal, window)
      // Events must not go on without their context, and the turn that holds them is not committed.
      signal.throwIfAborted()
      this.byWindow.set(id, this.rows)
      if (this.byWindow.size > WINDOWS_KEPT) this.byWindow.delete(this.byWindow.keys().next().value as number)
    }
  }

  async refresh(signal: AbortSignal, window?: Bounds): Promise<void> {
    const { log } = this.runContext
    const { name } = this.plan.feed
    try {
      const rows = await this.read(signal, window)
      if (signal.aborted) return
      if (!hasRows(rows) && hasRows(this.rows) && !window) throw new Error('it is empty')
      if (this.isStale) log.info(`the table ${name} is fresh again`)
      ;[this.rows, this.isLoaded, this.isStale] = [rows, true, false]
    } catch (error) {
      if (signal.aborted) return
      if (!this.isLoaded) throw error
      if (!this.isStale)
        log.warn(`the table ${name} could not be refreshed, so the old one stays: ${messageOf(error)}`)
      this.isStale = true
    }
  }

  /** The first reading is retried like any source's. A later one is not, since there is a table to go on with. */
  private async read(signal: AbortSignal, window?: Bounds): Promise<Rows> {
    const { feed: plan, steps, maxRows } = this.plan
    const keys = [...new Map(this.plan.keys.map((key) => [`${key}`, key])).values()]
    const protocol = window ? forWindow(plan.protocol, window) : plan.protocol
    const feed = await this.open({ ...plan, protocol }, !this.isLoaded)
    const stats = new SensorStats(plan.name)
    const { catalogue, clock, log } = this.runContext
    const context = {
      outcomes: stats,
      quality: stats.quality,
      tables: [],
      agents: catalogue.agents,
      clock,
      log,
    }
    const agents = steps.map((step) => createAgent(step, context))
    const rows = keys.map(() => new Map<string, Cell[]>())
    let [total, firstReason] = [0, '']
    for await (const intake of feed.read(undefined, signal)) {
      total += intake.batch.rows.length
      const { columns, rows: sound } = agents.reduce((batch, agent) => agent.process(batch), intake.batch)
      const keyReaders = keys.map((on) => identityReader(columns, on))
      for (const row of sound) {
        const cells = columns.map((column) => cellAt(column, row))
        for (const [i, keyOf] of keyReaders.entries()) rows[i].set(keyOf(row), cells)
      }
      firstReason = [firstReason, stats.takeLetters()[0]?.reason].find(Boolean) ?? ''
      if (rows.some(({ size }) => size > maxRows))
        throw new FatalError(`the table ${plan.name} has more than ${maxRows} keys. Raise sc:maxKeys`)
    }

    const dropped = stats.counters.rejected + stats.counters.filtered
    if (total > 0 && dropped === total)
      throw new FatalError(`no row of the table ${plan.name} can be used: ${firstReason}`)
    const repeated = total - dropped - Math.min(...rows.map(({ size }) => size))
    const remarks = [
      ...(dropped > 0 ? [`${plural(dropped, 'row')} left out (${firstReason})`] : []),
      ...(repeated > 0 ? [`${plural(repeated, 'row')} replaced by a later one with the same key`] : []),
    ].join('; ')
    if (remarks && remarks !== this.lastRemark) this.runContext.log.warn(`the table ${plan.name}: ${remarks}`)
    this.lastRemark = remarks
    return new Map(keys.map((key, i) => [`${key}`, rows[i]]))
  }
}

// Follows what becomes of each key's records. It bears on no event, so it is saved less often than the state is.
import type { Outcome, StateEntry } from '../../core/agent.ts'
import { type Batch, cellAt, identityReader } from '../../core/batch.ts'
import type { Log } from '../../core/log.ts'
import type { Origins, RowRef } from '../../core/origins.ts'
import { figure } from '../../core/text.ts'
import { stringify } from '../../formats/json/stringify.ts'
import type { SensorPlan } from '../../plan/plan.ts'
import { columnOf } from '../../steps/structure/agent.ts'
import type { Commit, Store } from '../../store/store.ts'
import type { RunContext } from '../run-context.ts'
import { healthSpace, pastHoursSpace } from '../state/spaces.ts'
import { emptyHour, entryNameOf, HOUR, HOURS_KEPT, hourNameOf, type SavedKey } from './saved.ts'

const MOST_KEYS = 10_000
const [LONGEST_KEY, LONGEST_EVENT] = [500, 4096]
/** Real milliseconds between saves: at least the first, and the second for each key that has changed. */
const [SAVE_INTERVAL, INTERVAL_PER_KEY] = [1000, 0.5]

type Drop = Exclude<Outcome, 'passed' | 'held'>

interface Watched {
  readonly saved: SavedKey
  isChanged: boolean
  /** Where its last event is, until that is saved. */
  columns?: Batch['columns']
  row: number
}

/** The row of `batch` that a later step's row stands for, unless that was held from an earlier one. */
function rowIn(batch: Origins, { origins, row }: RowRef): number | undefined {
  if (origins === batch) return row
  if (origins.kind === 'sliced') return rowIn(batch, { origins: origins.from, row: origins.start + row })
  if (origins.kind !== 'picked') return undefined
  return rowIn(batch, { origins: origins.from[origins.parts?.[row] ?? 0], row: origins.rows[row] })
}

export class KeyWatch {
  private readonly keys = new Map<string | null, Watched>()
  private changed: Watched[] = []
  private readonly entries: Record<'keys' | 'hours', StateEntry[]> = { keys: [], hours: [] }
  /** For the records that are on their way through the sensor, the key of each row. */
  private passing: { origins: Origins; keys: Watched[] }[] = []
  private now = 0
  private lastSweep = -Infinity
  private savedAt = -Infinity
  private timer?: NodeJS.Timeout
  private readonly leastInterval: number
  private readonly plan: SensorPlan
  private readonly store: Store
  private readonly log: Log

  constructor(plan: SensorPlan, { store, log, commitInterval }: RunContext) {
    this.leastInterval = Math.max(SAVE_INTERVAL, commitInterval)
    this.plan = plan
    this.store = store
    this.log = log
    for (const [, saved] of store.load(healthSpace(plan.name)) as Iterable<[string, SavedKey]>)
      this.keys.set(saved.key, { saved, isChanged: false, row: 0 })
  }

  arrive(batch: Batch, input: number): void {
    const { keys: sources, values } = this.plan.inputs[input].watched
    const { rows, columns, arrival } = batch
    this.now = arrival
    if (rows.length === 0) return
    const keyColumns = sources?.map((source) => columnOf(batch, source))
    const keyOf = keyColumns && identityReader(keyColumns, [...keyColumns.keys()])
    const keys = new Array<Watched>(batch.size)
    for (const row of rows) {
      const hasKey = keyOf && keyColumns.every((column) => cellAt(column, row) !== null)
      keys[row] = this.touch(hasKey ? keyOf(row) : null)
      const { saved } = keys[row]
      saved.lastSeen = Math.max(saved.lastSeen, arrival)
      saved.hour.read++
      saved.hour.values += values.length
      for (const column of values) if (cellAt(columns[column], row) === null) saved.hour.missing++
    }
    this.passing.push({ origins: batch.origins, keys })
  }

  drop(outcome: Drop, record: RowRef, reason?: string): void {
    for (const { origins, keys } of this.passing) {
      const saved = keys[rowIn(origins, record) ?? -1]?.saved
      if (!saved) continue
      saved.hour[outcome]++
      if (reason !== undefined) saved.lastDrop = { time: this.now, kind: outcome as 'rejected', reason }
      return
    }
  }

  /** For records that may have come in an earlier pass. */
  dropOfKey(outcome: Drop, records: number, key: string): void {
    this.touch(key).saved.hour[outcome] += records
  }

  /** Ends a pass of records, with the events that they have caused. */
  leave(outputs: readonly Batch[]): void {
    const seesKeysOnlyHere = this.plan.inputs.some(({ watched }) => !watched.keys)
    this.passing = []
    for (const { rows, columns, arrival } of outputs) {
      const keyOf = identityReader(columns, this.plan.keyColumns)
      for (const row of rows) {
        const watched = this.touch(keyOf(row))
        if (seesKeysOnlyHere) watched.saved.lastSeen = arrival
        watched.saved.hour.published++
        watched.columns = columns
        watched.row = row
      }
    }
    if (this.changed.length > 0) this.timer ??= setTimeout(this.flush, 1.5 * this.interval).unref()
  }

  /** What goes with a commit that is made anyway. */
  saveIfDue(): NonNullable<Commit['state']> {
    return performance.now() - this.savedAt >= this.interval ? this.save() : []
  }

  /** For the last changes before a pause or the end. */
  flush = (): void => {
    try {
      if (this.changed.length > 0) this.store.commit({ state: this.save() })
    } catch {
      // What keeps the store from this will stop the next turn too, which says so.
    }
  }

  private get interval(): number {
    return Math.max(this.leastInterval, INTERVAL_PER_KEY * this.changed.length)
  }

  private save(): NonNullable<Commit['state']> {
    const { name, event } = this.plan
    const { keys, hours } = this.entries
    for (const watched of this.changed.splice(0)) {
      const { saved, columns, row } = watched
      const json = columns ? stringify(event, columns, row, []) : saved.lastEvent
      saved.lastEvent = json && json.length <= LONGEST_EVENT ? json : undefined
      watched.columns = undefined
      watched.isChanged = false
      keys.push([entryNameOf(saved.key), saved])
    }
    clearTimeout(this.timer)
    this.timer = undefined
    if (keys.length > 0) this.savedAt = performance.now()
    return [
      [healthSpace(name), keys.splice(0)],
      [pastHoursSpace(name), hours.splice(0)],
    ]
  }

  private touch(key: string | null): Watched {
    const watched = this.keys.get(key) ?? this.add(key)
    const { saved } = watched
    if (this.now >= saved.hour.start + HOUR) {
      this.entries.hours.push([hourNameOf(saved.key, saved.hour.start), saved.hour])
      saved.hour = emptyHour(this.hourStart)
    }
    if (!watched.isChanged) this.changed.push(watched)
    watched.isChanged = true
    return watched
  }

  private get hourStart(): number {
    return Math.floor(this.now / HOUR) * HOUR
  }

  private add(key: string | null): Watched {
    if (this.keys.size >= MOST_KEYS && this.now >= this.lastSweep + HOUR) this.forgetSilentKeys()
    if (key !== null && (this.keys.size >= MOST_KEYS || key.length > LONGEST_KEY))
      return this.keys.get(null) ?? this.add(null)
    const saved = { key, lastSeen: this.now, hour: emptyHour(this.hourStart) }
    const watched = { saved, isChanged: false, row: 0 }
    this.keys.set(key, watched)
    return watched
  }

  private forgetSilentKeys(): void {
    const isFirst = this.lastSweep === -Infinity
    this.lastSweep = this.now
    for (const [key, { saved, isChanged }] of this.keys) {
      if (isChanged || saved.lastSeen > this.now - HOURS_KEPT * HOUR) continue
      this.keys.delete(key)
      this.entries.keys.push([entryNameOf(key), undefined])
      for (let i = 0; i < HOURS_KEPT; i++) this.entries.hours.push([hourNameOf(key, i * HOUR), undefined])
    }
    if (isFirst && this.keys.size >= MOST_KEYS)
      this.log.info(
        `${this.plan.name} has more than ${figure(MOST_KEYS)} keys, so its status shows the further ones together`,
      )
  }
}

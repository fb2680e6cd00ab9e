// The one driver of stateful steps. Its invariants:
// - An event is handled under the watermark that the events before it left; then the watermark moves.
// - Timers fire as soon as the watermark reaches them, earliest first, between two events.
// So nothing that an agent sees depends on where batches are cut.
import type { Agent, Ledger, Outcome, StateEntry } from '../../core/agent.ts'
import { type Batch, END, keyReader, NO_WATERMARK, type Origin } from '../../core/batch.ts'
import type { KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'
import { type Entry, KeyTable } from './key-table.ts'
import { Rows } from './rows.ts'

export interface Keying {
  readonly timeColumn: number
  readonly keyColumns: readonly number[]
  /** How many columns the step puts out. */
  readonly width: number
  readonly tolerance: number
  readonly maxKeys: number
}

const WATERMARK_ENTRY = 'watermark'
const KEY_ENTRY = 'key '

export class Driver<State> implements Agent, KeyScope<State> {
  watermark = NO_WATERMARK
  private readonly agent: KeyedAgent<State>
  private readonly keying: Keying
  private readonly ledger: Ledger
  private readonly table: KeyTable<State>
  private entry!: Entry<State>
  private rows!: Rows

  constructor(agent: KeyedAgent<State>, keying: Keying, ledger: Ledger) {
    this.agent = agent
    this.keying = keying
    this.ledger = ledger
    this.table = new KeyTable(keying.maxKeys, (state) => agent.isSpent?.(state, this.watermark) ?? false)
  }

  process(batch: Batch): Batch {
    const { timeColumn, keyColumns, width, tolerance } = this.keying
    const rows = new Rows(batch, width)
    const keyOf = keyReader(batch.columns, keyColumns)
    const times = batch.columns[timeColumn] as Float64Array
    this.rows = rows
    for (let i = 0; i < batch.rows.length; i++) {
      rows.row = batch.rows[i]
      rows.time = times[rows.row]
      this.entry = this.table.open(keyOf(rows.row))
      this.agent.onEvent(rows, this)
      this.table.close(this.entry)
      this.advanceTo(rows.time - tolerance - 1)
    }
    this.advanceTo(batch.watermark)
    const isOver = batch.watermark === END
    return rows.toBatch(isOver ? END : (this.agent.promise?.(this.watermark) ?? batch.watermark))
  }

  *save(): Iterable<StateEntry> {
    yield [WATERMARK_ENTRY, this.watermark]
    for (const [key, value] of this.table.save()) yield [KEY_ENTRY + key, value]
  }

  restore(entries: Iterable<StateEntry>): void {
    const keys: StateEntry[] = []
    for (const [name, value] of entries) {
      if (name === WATERMARK_ENTRY) this.watermark = value as number
      else keys.push([name.slice(KEY_ENTRY.length), value])
    }
    this.table.restore(keys)
  }

  get state(): State | undefined {
    return this.entry.state
  }

  set state(state: State | undefined) {
    this.entry.state = state
  }

  wakeAt(time: number | undefined): void {
    this.table.setTimer(this.entry, time)
  }

  emit(values: readonly Cell[], origin?: Origin): void {
    this.rows.emit(values, origin)
  }

  count(outcome: Outcome, records = 1): void {
    this.ledger.count(outcome, records)
  }

  deadLetter(kind: 'rejected' | 'late', reason: string, origin: Origin): void {
    this.ledger.deadLetter(kind, reason, origin)
  }

  private advanceTo(watermark: number): void {
    if (watermark > this.watermark) this.watermark = watermark
    const { table } = this
    for (let entry = table.timers.due(this.watermark); entry; entry = table.timers.due(this.watermark)) {
      const time = entry.wakeAt as number
      this.entry = entry
      table.setTimer(entry, undefined)
      this.agent.onTimer?.(time, this)
      table.close(entry)
    }
  }
}

// From changes of single nodes to records that hold every node's latest value.
import { type Chunk, type Delivery, digestOf, typedRows } from '../../src/plugin.ts'
import { type NodeField, TIME } from './settings.ts'

export interface Change {
  /** Of its node, among the fields. */
  readonly index: number
  readonly time: number
  readonly value: unknown
}

export interface Position {
  /** The latest source timestamp that has been delivered. */
  readonly time: number
  /** Of the values in the last record. */
  readonly digest?: string
}

const VALUES_PER_DELIVERY = 100_000
/** A timestamp further ahead of its server's clock would hide the changes until then, if it became the position. */
const MOST_AHEAD = 60_000

export const latestOf = (changes: readonly Change[]) =>
  changes.reduce((time, each) => Math.max(time, each.time), -Infinity)

/** Each node's changes keep their order, also where its clock has stepped back. `rank` is the time they sort by. */
export function inTimeOrder<Item extends Change>(changes: readonly Item[]): { change: Item; rank: number }[] {
  const latest = new Map<number, number>()
  const ranked = changes.map((change) => {
    const rank = Math.max(change.time, latest.get(change.index) ?? -Infinity)
    latest.set(change.index, rank)
    return { change, rank }
  })
  return ranked.sort((a, b) => a.rank - b.rank)
}

/** The result makes a record of one value for each field. */
export function createRecordMaker(fields: readonly NodeField[], url: string) {
  const toRecord = typedRows(fields)
  return (time: number, values: readonly unknown[]): Chunk => {
    const stamp = new Date(time).toISOString()
    return toRecord(values, { position: { url, time: stamp }, values: new Map([[TIME, stamp]]) })
  }
}

export class Recorder {
  position?: Position
  private readonly values: unknown[]
  private readonly makeRecord: ReturnType<typeof createRecordMaker>

  constructor(makeRecord: Recorder['makeRecord'], values: readonly unknown[], position?: Position) {
    this.makeRecord = makeRecord
    this.values = [...values]
    this.position = position
  }

  /** Whether it holds other values than the last record did. */
  get hasNews(): boolean {
    return this.position?.digest !== digestOf(this.values)
  }

  /** Takes values that make no record of their own. */
  hold(changes: readonly Omit<Change, 'time'>[]): void {
    for (const { index, value } of changes) this.values[index] = value
  }

  /** One record for each millisecond, and another where a node changes twice in it. `now` is the server's time. */
  *record(changes: readonly Change[], now = Infinity): Generator<Delivery> {
    let records: { time: number; values: unknown[] }[] = []
    const changed = new Set<number>()
    for (const [i, { index, time, value }] of changes.entries()) {
      this.values[index] = value
      changed.add(index)
      const next = changes[i + 1]
      if (next?.time === time && !changed.has(next.index)) continue
      changed.clear()
      records.push({ time, values: [...this.values] })
      if (next && records.length * this.values.length < VALUES_PER_DELIVERY) continue
      yield this.deliver(records, now)
      records = []
    }
  }

  /** One record of what it holds. */
  snapshot = (time: number, now: number): Delivery => this.deliver([{ time, values: [...this.values] }], now)

  private deliver(records: readonly { time: number; values: unknown[] }[], now: number): Delivery {
    const before = this.position
    const positionAfter = (count: number): Position => ({
      time: records
        .slice(0, count)
        .reduce(
          (latest, { time }) => Math.max(latest, time > now + MOST_AHEAD ? now : time),
          before?.time ?? -Infinity,
        ),
      digest: digestOf(records[count - 1].values),
    })
    const last = positionAfter(records.length)
    this.position = last
    return {
      chunks: records.map(({ time, values }) => this.makeRecord(time, values)),
      checkpointAfter: (count) =>
        count === records.length ? last : count === 0 ? before : positionAfter(count),
    }
  }
}

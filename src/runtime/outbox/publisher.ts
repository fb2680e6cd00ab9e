import { randomBytes } from 'node:crypto'
import { type Batch, type Column, cellAt, keyReader } from '../../core/batch.ts'
import { digestOf } from '../../core/digest.ts'
import { meaningsOf } from '../../core/schema.ts'
import { createJsonEncoder, type Encoded, textOf } from '../../formats/json/encoder.ts'
import type { SensorPlan, SinkPlan } from '../../plan/plan.ts'
import type { QueuedParcel, Store } from '../../store/store.ts'
import type { Tap } from '../run-context.ts'
import { publishedColumns } from './forms.ts'

export type Outgoing = (readonly [SinkPlan, QueuedParcel])[]

function timesAt(rows: Uint32Array, column: Column): Float64Array {
  const times = new Float64Array(rows.length)
  for (let i = 0; i < rows.length; i++) times[i] = column[rows[i]] as number
  return times
}

/** Numbers one sensor's events, and packs them for its sinks' queues. */
export class Publisher {
  /** How many events the sensor has ever published. */
  sequence = 0
  private rowsPassedOn = 0
  private readonly plan: SensorPlan
  private readonly encode: ReturnType<typeof createJsonEncoder>
  private readonly idPrefix: string
  private readonly schemaDigest: string
  private readonly tap?: Tap
  /** Only with durable state, for the retry of dead letters. */
  readonly layout?: string

  constructor(plan: SensorPlan, { durable }: Store, tap?: Tap) {
    this.tap = tap
    this.plan = plan
    this.encode = createJsonEncoder(plan.event)
    // New for each run, since nothing tells a folder from a backup, whose count has been used, from the latest.
    this.idPrefix = `${randomBytes(6).toString('hex')}-${plan.name}-`
    this.schemaDigest = digestOf(plan.schema)
    if (durable) this.layout = digestOf(meaningsOf(plan.event))
  }

  /** A parcel of the events for each sink. */
  pack(events: Batch): Outgoing {
    const { name, schema, sinks, timeColumn, keyColumns } = this.plan
    const { rows, columns } = events
    const first = this.sequence
    this.sequence += rows.length
    if (rows.length > 0 && this.tap?.wants(name)) this.tap.see(name, this.encode(events).bytes, rows.length)
    if (rows.length === 0 || sinks.length === 0) return []

    const times = timesAt(rows, columns[timeColumn])
    const common = { sensor: name, idPrefix: this.idPrefix, outline: this.schemaDigest, first, times }
    let json: Encoded | undefined
    let table: Column[] | undefined
    return sinks.map((sink) => {
      const keys =
        sink.keyed && keyColumns.length > 0 ? Array.from(rows, keyReader(columns, keyColumns)) : undefined
      const values = sink.needs.map((leaf) =>
        Array.from(rows, (row) => textOf(leaf, cellAt(columns[leaf.column], row))),
      )
      if (sink.isColumnar) {
        table ??= publishedColumns(events, schema)
        return [sink, { ...common, columns: table, keys, values }]
      }
      json ??= this.encode(events)
      return [sink, { ...common, ...json, keys, values }]
    })
  }

  /** The events as the input of another sensor. */
  asInput(events: Batch): Batch {
    const { name: sensor, event } = this.plan
    const { origins: from, columns, size } = events
    const first = this.rowsPassedOn
    this.rowsPassedOn += size
    return {
      ...events,
      origins: { kind: 'events', first, from, sensor, event, columns, layout: this.layout },
    }
  }
}

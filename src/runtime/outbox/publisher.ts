import { type Batch, cellAt, keyReader } from '../../core/batch.ts'
import { digestOf } from '../../core/digest.ts'
import { meaningsOf } from '../../core/schema.ts'
import type { Parcel } from '../../core/sink.ts'
import { createJsonEncoder, textOf } from '../../formats/json/encoder.ts'
import type { SensorPlan, SinkPlan } from '../../plan/plan.ts'
import type { Store } from '../../store/store.ts'
import type { Tap } from '../surroundings.ts'

export type Outgoing = (readonly [SinkPlan, Parcel])[]

/** Encodes one sensor's events, and numbers them. */
export class Publisher {
  /** How many events the sensor has ever published. */
  sequence = 0
  private readonly plan: SensorPlan
  private readonly encode: ReturnType<typeof createJsonEncoder>
  private readonly idPrefix: string
  private readonly outline: string
  private readonly tap?: Tap
  /** Only with durable state, for the retry of dead letters. */
  readonly layout?: string

  constructor(plan: SensorPlan, { id, durable }: Store, tap?: Tap) {
    this.tap = tap
    this.plan = plan
    this.encode = createJsonEncoder(plan.event)
    this.idPrefix = `${id}-${plan.name}-`
    this.outline = digestOf(plan.schema)
    if (durable) this.layout = digestOf(meaningsOf(plan.event))
  }

  /** A parcel of the events for each sink. */
  pack(events: Batch): Outgoing {
    const { name, sinks, timeColumn, keyColumns } = this.plan
    const { rows, columns } = events
    const first = this.sequence
    this.sequence += rows.length
    if (rows.length > 0 && this.tap?.wants(name)) this.tap.see(name, this.encode(events).bytes, rows.length)
    if (rows.length === 0 || sinks.length === 0) return []

    const times = new Float64Array(rows.length)
    for (let i = 0; i < rows.length; i++) times[i] = columns[timeColumn][rows[i]] as number
    const { idPrefix, outline } = this
    const common = { sensor: name, idPrefix, outline, first, times, ...this.encode(events) }
    return sinks.map((sink) => {
      const keys =
        sink.keyed && keyColumns.length > 0 ? Array.from(rows, keyReader(columns, keyColumns)) : undefined
      const values = sink.needs.map((leaf) =>
        Array.from(rows, (row) => textOf(leaf, cellAt(columns[leaf.column], row))),
      )
      return [sink, { ...common, keys, values }]
    })
  }

  /** The events as the input of another sensor. */
  asInput(events: Batch): Batch {
    const { name: sensor, event } = this.plan
    const { origins: from, columns } = events
    return { ...events, origins: { kind: 'events', from, sensor, event, columns, layout: this.layout } }
  }
}

// Sends queued events to the sinks that have taken their destination's place.

import type { Catalogue } from '../../core/catalogue.ts'
import { digestOf } from '../../core/digest.ts'
import { type EventSchema, type Rows, slotsOf, valueAt } from '../../core/event-schema.ts'
import { type Cell, formatPath } from '../../core/schema.ts'
import { textOf } from '../../formats/json/encoder.ts'
import type { SensorPlan, SinkPlan } from '../../plan/plan.ts'
import type { QueuedParcel, Store } from '../../store/store.ts'
import { queueOf } from './destination.ts'
import { toRows } from './forms.ts'
import type { Outgoing } from './publisher.ts'
import type { SchemaHistory } from './schemas.ts'
import { BYTES_PER_WRITE, type QueueRecord } from './sink-writer.ts'

/** All that decides where a queued event goes. */
export interface Routes {
  readonly sensors: readonly SensorPlan[]
  /** By queue. */
  readonly records: ReadonlyMap<string, QueueRecord>
  readonly schemas: SchemaHistory
  readonly catalogue: Catalogue
}

/** Null in each row if the events are from a schema without this value. */
function textsOf({ schema, columns, count }: Rows, name: string): (string | null)[] {
  const slots = slotsOf(schema.event)
  const index = slots.findIndex(({ path }) => formatPath(path) === name)
  const shape = slots[index]?.shape
  return Array.from({ length: count }, (_, row) =>
    shape?.kind === 'leaf' ? textOf(shape, valueAt(columns[index], row) as Cell) : null,
  )
}

/** The parcel for its own queue if the sensor still names that, or else for each sink added since it was made. */
export function rerouted(
  parcel: QueuedParcel,
  queue: string,
  { sensors, records, schemas, catalogue }: Routes,
): Outgoing {
  const { sinks = [], keyColumns = [] } = sensors.find(({ name }) => name === parcel.sensor) ?? {}
  const own = sinks.find((sink) => queueOf(sink) === queue)
  if (own) return [[own, parcel]]

  const hasMissedIt = (sink: SinkPlan) =>
    parcel.first < (new Map(records.get(queueOf(sink))?.since).get(parcel.sensor) ?? 0)
  const hasItsKeys = (sink: SinkPlan) => !sink.keyed || parcel.keys !== undefined || keyColumns.length === 0
  return sinks
    .filter((sink) => hasMissedIt(sink) && hasItsKeys(sink))
    .map((sink) => {
      const names = catalogue.sinks[sink.settings.type].needs?.(sink.settings) ?? []
      const schema = schemas.of(parcel) as EventSchema
      const values = names.map((name) => textsOf(toRows(parcel, schema), name))
      return [sink, { ...parcel, outline: parcel.outline ?? digestOf(schema), values }]
    })
}

/** Moves a former destination's queue, up to the first parcel that has nowhere to go. */
export function moveQueue(queue: string, routes: Routes, store: Store): void {
  for (;;) {
    const moved = store.peek(queue, BYTES_PER_WRITE).map((parcel) => rerouted(parcel, queue, routes))
    const stuck = moved.findIndex((outgoing) => outgoing.length === 0)
    const movable = stuck < 0 ? moved : moved.slice(0, stuck)
    if (movable.length === 0) return
    const parcels = movable.flat().map(([sink, parcel]) => [queueOf(sink), parcel] as const)
    store.commit({ parcels, delivered: [[queue, movable.length]] })
  }
}

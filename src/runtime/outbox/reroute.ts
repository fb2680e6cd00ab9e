// Sends queued events to the sinks that have taken their destination's place.
import { eventBytes, type Parcel } from '../../core/sink.ts'
import type { SensorPlan, SinkPlan } from '../../plan/plan.ts'
import type { Surroundings } from '../surroundings.ts'
import { queueOf } from './destination.ts'
import type { Outgoing } from './publisher.ts'
import { BYTES_PER_WRITE, type QueueRecord } from './sink-writer.ts'

type Records = ReadonlyMap<string, QueueRecord>

function textIn(parcel: Parcel, index: number, name: string): string | null {
  const event = JSON.parse(eventBytes(parcel, index).toString())
  const value =
    event[name] ?? name.split(/[.[\]]+/).reduce((part, step) => (step ? part?.[step] : part), event)
  // Parsing has rounded a larger number.
  return typeof value === 'string' || Math.abs(value ?? Infinity) <= Number.MAX_SAFE_INTEGER
    ? `${value}`
    : null
}

/** The parcel for its own queue if the sensor still names that, or else for each sink added since it was made. */
export function rerouted(
  parcel: Parcel,
  queue: string,
  sensors: readonly SensorPlan[],
  records: Records,
  { catalogue }: Surroundings,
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
      const values = names.map((name) => Array.from(parcel.ends, (_, index) => textIn(parcel, index, name)))
      return [sink, { ...parcel, values }]
    })
}

/** Moves a former destination's queue, up to the first parcel that has nowhere to go. */
export function moveQueue(
  queue: string,
  sensors: readonly SensorPlan[],
  records: Records,
  surroundings: Surroundings,
): void {
  const { store } = surroundings
  for (;;) {
    const moved = store
      .peek(queue, BYTES_PER_WRITE)
      .map((parcel) => rerouted(parcel, queue, sensors, records, surroundings))
    const stuck = moved.findIndex((outgoing) => outgoing.length === 0)
    const movable = stuck < 0 ? moved : moved.slice(0, stuck)
    if (movable.length === 0) return
    const parcels = movable.flat().map(([sink, parcel]) => [queueOf(sink), parcel] as const)
    store.commit({ parcels, delivered: [[queue, movable.length]] })
  }
}

import { digestOf } from '../../core/digest.ts'
import type { EventSchema } from '../../core/event-schema.ts'
import type { SensorPlan } from '../../plan/plan.ts'
import type { QueuedParcel, Store } from '../../store/store.ts'
import { SCHEMAS, savedIn } from '../state/spaces.ts'
import { queueOf } from './destination.ts'

/** Every schema that events were published under, so that queued ones keep their own names and units. */
export class SchemaHistory {
  private readonly sensors: readonly SensorPlan[]
  private readonly byDigest: Map<string, EventSchema>

  constructor(sensors: readonly SensorPlan[], store: Store) {
    this.sensors = sensors
    this.byDigest = savedIn<EventSchema>(store, SCHEMAS)
    const current = sensors.map(({ schema }) => [digestOf(schema), schema] as const)
    const added = current.filter(([digest]) => !this.byDigest.has(digest))
    if (added.length > 0) store.commit({ state: [[SCHEMAS, added]] })
    for (const [digest, schema] of current) this.byDigest.set(digest, schema)
  }

  /** Of the sensors that now publish to the queue. */
  feeding(queue: string): EventSchema[] {
    return this.sensors
      .filter(({ sinks }) => sinks.some((sink) => queueOf(sink) === queue))
      .map(({ schema }) => schema)
  }

  /** A parcel that names none is taken to fit its sensor as that now is. */
  of({ outline = '', sensor }: QueuedParcel): EventSchema | undefined {
    return this.byDigest.get(outline) ?? this.sensors.find(({ name }) => name === sensor)?.schema
  }
}

import { digestOf } from '../../core/digest.ts'
import type { Outline } from '../../core/outline.ts'
import type { Parcel } from '../../core/sink.ts'
import type { SensorPlan } from '../../plan/plan.ts'
import type { Store } from '../../store/store.ts'
import { OUTLINES, savedIn } from '../state/spaces.ts'
import { queueOf } from './destination.ts'

/** Every outline that events were published under, so that queued ones keep their own names and units. */
export class Outlines {
  private readonly sensors: readonly SensorPlan[]
  private readonly byDigest: Map<string, Outline>

  constructor(sensors: readonly SensorPlan[], store: Store) {
    this.sensors = sensors
    this.byDigest = savedIn<Outline>(store, OUTLINES)
    const current = sensors.map(({ outline }) => [digestOf(outline), outline] as const)
    const added = current.filter(([digest]) => !this.byDigest.has(digest))
    if (added.length > 0) store.commit({ state: [[OUTLINES, added]] })
    for (const [digest, outline] of current) this.byDigest.set(digest, outline)
  }

  /** Of the sensors that now publish to the queue. */
  feeding(queue: string): Outline[] {
    return this.sensors
      .filter(({ sinks }) => sinks.some((sink) => queueOf(sink) === queue))
      .map(({ outline }) => outline)
  }

  /** A parcel that names none is taken to fit its sensor as that now is. */
  of({ outline = '', sensor }: Parcel): Outline | undefined {
    return this.byDigest.get(outline) ?? this.sensors.find(({ name }) => name === sensor)?.outline
  }
}

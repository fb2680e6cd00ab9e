// What a run keeps in each space of its store.
import type { StateReader } from '../../store/store.ts'

/** By space, what the state in it was made for. */
export const FINGERPRINTS = 'fingerprints'
/** By sensor, how many events it has ever published. It outlasts a reset, since queued events are routed by their numbers. */
export const SEQUENCES = 'sequences'
/** By sensor, how many records it has read and rejected since its input last ended. */
export const TALLIES = 'tallies'
/** By queue, its destination and its sink's memo. */
export const QUEUES = 'outlets'
/** By its digest, each schema that events were published under. */
export const SCHEMAS = 'outlines'
/** By feed's space or queue, where it began, if that was in another folder. */
export const ORIGINS = 'origins'
/** `generation` counts the resets. */
export const RUN = 'run'

export const feedSpace = (id: string) => `feed ${id}`

export const stepSpace = (sensor: string, { stateName }: { stateName: string }) =>
  `sensor ${sensor} ${stateName}`

export const savedIn = <Value>(store: StateReader, space: string) =>
  new Map(store.load(space)) as Map<string, Value>

/** By key, its health and its present hour. Its earlier hours are apart, so that a run need not load them. */
export const healthSpace = (sensor: string) => `health ${sensor}`

export const pastHoursSpace = (sensor: string) => `hours ${sensor}`

import type { Parcel, RefusedEvent } from '../../../src/plugin.ts'
import type { Cluster } from '../wire/cluster.ts'
import type { Producer } from './producer.ts'

/** It lasts from a sink's `open` to its `close`. */
export interface Connection {
  readonly cluster: Cluster
  readonly producer: Producer
}

/** How a sink keeps its promise. It outlasts its connections. */
export interface Writing {
  /** Starts the producer. */
  open(connection: Connection): Promise<void>
  write(connection: Connection, parcels: readonly Parcel[], sequence: number): Promise<RefusedEvent[]>
}

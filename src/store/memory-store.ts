import { randomUUID } from 'node:crypto'
import type { Parcel } from '../core/sink.ts'
import type { Store } from './store.ts'

/** What a parcel takes beside its bytes, so that many small ones are not taken for nothing. */
const PARCEL_OVERHEAD = 1024

const sizeOf = (parcel: Parcel) => parcel.bytes.length + PARCEL_OVERHEAD

/** An outbox of at most about `quota` bytes, for a run that keeps nothing. */
export function createMemoryStore(quota: number): Store {
  const queues = new Map<string, Parcel[]>()
  const queue = (name: string) => queues.get(name) ?? (queues.set(name, []).get(name) as Parcel[])
  let used = 0

  return {
    id: randomUUID().slice(0, 8),
    durable: false,
    commit({ parcels }) {
      for (const [name, parcel] of parcels) {
        queue(name).push(parcel)
        used += sizeOf(parcel)
      }
    },
    load: () => [],
    peek(name, bytes) {
      const parcels = queue(name)
      let count = 0
      for (let total = 0; count < parcels.length && total < bytes; count++) total += sizeOf(parcels[count])
      return parcels.slice(0, count)
    },
    remove(name, count) {
      for (const parcel of queue(name).splice(0, count)) used -= sizeOf(parcel)
    },
    queued: (name) => queue(name).reduce((count, parcel) => count + parcel.ends.length, 0),
    hasRoom: () => used < quota,
  }
}

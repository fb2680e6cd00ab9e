import { randomUUID } from 'node:crypto'
import type { NewDeadLetter, QueuedParcel, Store, StoredDeadLetter } from './store.ts'

/** What a parcel or a letter takes beside its bytes, so that many small ones are not taken for nothing. */
const OVERHEAD = 1024
const DEAD_LETTER_QUOTA = 2 << 20

function sizeOfValue(value: unknown): number {
  if (typeof value === 'string') return value.length + 8
  if (ArrayBuffer.isView(value)) return value.byteLength
  return Array.isArray(value) ? value.reduce((sum, item) => sum + sizeOfValue(item), 8) : 8
}

const sizeOfLetter = ({ raw }: NewDeadLetter) => raw.length + OVERHEAD

/** An outbox of at most about `quota` bytes and the latest dead letters, for a run that keeps nothing. */
export function createMemoryStore(quota: number): Store {
  const queues = new Map<string, { parcels: { parcel: QueuedParcel; size: number }[]; sequence: number }>()
  const letters: NewDeadLetter[] = []
  let [used, usedByLetters, discarded] = [0, 0, 0]

  function queue(name: string) {
    const found = queues.get(name) ?? { parcels: [], sequence: 0 }
    queues.set(name, found)
    return found
  }

  function keep(added: readonly NewDeadLetter[]) {
    for (const letter of added) {
      letters.push(letter)
      usedByLetters += sizeOfLetter(letter)
    }
    let count = 0
    while (usedByLetters > DEAD_LETTER_QUOTA) usedByLetters -= sizeOfLetter(letters[count++])
    discarded += letters.splice(0, count).length
  }

  return {
    id: randomUUID().slice(0, 8),
    durable: false,
    commit({ parcels = [], delivered = [], letters = [] }) {
      for (const [name, parcel] of parcels) {
        const size = sizeOfValue('columns' in parcel ? parcel.columns : parcel.bytes) + OVERHEAD
        queue(name).parcels.push({ parcel, size })
        used += size
      }
      for (const [name, count] of delivered) {
        for (const { size } of queue(name).parcels.splice(0, count)) used -= size
        queue(name).sequence += count
      }
      keep(letters)
    },
    load: () => [],
    holds: () => false,
    peek(name, bytes, from = queue(name).sequence) {
      const { parcels, sequence } = queue(name)
      let end = from - sequence
      for (let total = 0; end < parcels.length && total < bytes; end++) total += parcels[end].size
      return parcels.slice(from - sequence, end).map(({ parcel }) => parcel)
    },
    sequence: (name) => queue(name).sequence,
    queued: (name) => queue(name).parcels.reduce((count, { parcel }) => count + parcel.times.length, 0),
    backlog: (name) => queue(name).parcels.reduce((bytes, { size }) => bytes + size, 0),
    whyFull: () => (used < quota ? undefined : 'the outbox in memory is full'),
    letters(after, count) {
      const first = Math.max(0, after - discarded)
      const numbered = (letter: NewDeadLetter, i: number): StoredDeadLetter => ({
        ...letter,
        id: discarded + first + i + 1,
      })
      return letters.slice(first, first + count).map(numbered)
    },
    get discardedDeadLetters() {
      return discarded
    },
    close() {},
  }
}

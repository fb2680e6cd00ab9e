import { EARLIEST, LATEST } from '../wire/cluster.ts'
import type { Deliveries, Reader } from './reader.ts'

/** Of each partition. Transactions take up offsets too. */
const OFFSETS_SAMPLED = 400
const MOST_MESSAGES = 200

/** The latest messages in time order, or else the next that come. It joins no group and leaves no trace. */
export async function* readSample(reader: Reader): Deliveries {
  const { signal } = reader
  const partitions = await reader.allPartitions()
  const starts = await reader.offsetsAt(partitions, EARLIEST)
  const ends = await reader.offsetsAt(partitions, LATEST)
  const offsets = new Map(
    [...ends].map(([name, end]) => [name, Math.max(starts.get(name) as number, end - OFFSETS_SAMPLED)]),
  )
  const found = []
  let isAtEnd = false
  while (!signal.aborted && !(isAtEnd && found.length > 0)) {
    for (const { partition, next, chunks, entries } of (await reader.fetch(partitions, offsets)).fetched) {
      offsets.set(partition.name, next)
      const times = entries.flatMap((each) => ('reason' in each ? 0 : each.value ? each.timestamp : []))
      for (const [i, chunk] of chunks.entries()) found.push({ chunk, time: times[i] })
    }
    isAtEnd = [...ends].every(([name, end]) => (offsets.get(name) as number) >= end)
  }
  const latest = found.sort((a, b) => a.time - b.time).slice(-MOST_MESSAGES)
  yield { chunks: latest.map(({ chunk }) => chunk) }
}

import { RowList } from '../../core/columns.ts'
import type { BulkAgent, Events } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'
import { cellsIn, fillIn, SOURCE_COLUMN, type Span } from './layout.ts'

export interface LatestStep {
  readonly kind: 'latest'
  readonly spans: readonly Span[]
  readonly timeout?: number
}

export interface Part {
  time: number
  cells: Cell[]
}

/** For each source, its latest event. */
type Parts = (Part | null)[]

/**
 * For each event, the row that has one source's latest values, or its own where none has. `fromSaved` lists those
 * whose values are in the state instead. `since` has the time of each key's latest, and `newest` gets its position.
 */
function findLatest(
  { rows, times, keys }: Events,
  sources: Float64Array,
  source: number,
  timeout: number,
  since: Float64Array,
  newest: Int32Array,
  fromSaved: RowList,
): Uint32Array {
  const found = rows.slice()
  for (let i = 0; i < rows.length; i++) {
    const key = keys[i]
    const age = times[i] - since[key]
    if (sources[rows[i]] === source) {
      if (age < 0) continue
      since[key] = times[i]
      newest[key] = i
    } else if (age > timeout || age === Infinity) continue
    else if (newest[key] >= 0) found[i] = rows[newest[key]]
    else fromSaved.push(i)
  }
  return found
}

export function latest({ spans, timeout = Infinity }: LatestStep): BulkAgent<Parts> {
  return {
    onEvents(events, { columns, output, key }) {
      const { rows, times, keys, keyCount } = events
      const sources = columns[SOURCE_COLUMN] as Float64Array
      const first = output.size
      output.forwardAll(rows)
      for (let i = 0; i < keyCount; i++) key(i).state ??= spans.map(() => null)
      for (let source = 0; source < spans.length; source++) {
        const since = new Float64Array(keyCount)
        for (let i = 0; i < keyCount; i++) since[i] = key(i).state?.[source]?.time ?? -Infinity
        const newest = new Int32Array(keyCount).fill(-1)
        const fromSaved = new RowList()
        output.readFrom(spans[source], findLatest(events, sources, source, timeout, since, newest, fromSaved))
        for (const at of fromSaved.rows)
          fillIn(output, first + at, spans[source], key(keys[at]).state?.[source]?.cells ?? [])
        for (let i = 0; i < keyCount; i++) {
          const at = newest[i]
          const parts = key(i).state as Parts
          if (at >= 0) parts[source] = { time: times[at], cells: cellsIn(columns, spans[source], rows[at]) }
        }
      }
    },

    isSpent: (parts, watermark) => parts.every((part) => !part || watermark - part.time >= timeout),
  }
}

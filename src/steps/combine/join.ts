// A record is accounted for by the first pair that it completes. One that only waits for its partner
// ends as reduced, or as skipped if none comes. Each further pair counts as one more record read.
import { RowList } from '../../core/columns.ts'
import type { BulkAgent, BulkScope, EventBuffer, Events, KeyScope } from '../../core/keyed-agent.ts'
import { cellsIn, fillIn, SOURCE_COLUMN, type Span, TIME_COLUMN } from './layout.ts'
import { type Half, Pairs } from './pairs.ts'

export interface JoinStep {
  readonly kind: 'join'
  readonly spans: readonly Span[]
  readonly within: number
}

/** The names of the buffers of a join's two sources. */
export const SIDES = ['source 0', 'source 1']

function stopWaiting(outcome: 'reduced' | 'skipped', records: number, key: KeyScope<never>): void {
  key.count('held', -records)
  key.count(outcome, records)
}

/** Each event that has expired while it waited adds to its key's count in `skipped`. */
function findUnexpired(
  { times, keys }: Events,
  lifetime: number,
  watermarks: Float64Array,
  isWaiting: Uint8Array,
  skipped: Uint32Array,
): RowList {
  const found = new RowList()
  for (let i = 0; i < times.length; i++) {
    if (times[i] + lifetime > watermarks[keys[i]]) found.push(i)
    else skipped[keys[i]] += isWaiting[i]
  }
  return found
}

export function join({ spans, within }: JoinStep, addRecords: (count: number) => void): BulkAgent<never> {
  // An event is late once `within` behind the watermark, and its partners lie up to `within` before that.
  const lifetime = 2 * within
  const expiryOf = ({ first }: EventBuffer<Half>) => (first ? first.time + lifetime : Infinity)
  const setTimer = (key: KeyScope<never>) =>
    key.wakeAt(Math.min(expiryOf(key.buffer(SIDES[0])), expiryOf(key.buffer(SIDES[1]))))

  function send(pairs: Pairs, { columns, output }: BulkScope<never>): void {
    const first = output.size
    const { rows } = pairs.completing
    output.forwardAll(rows)
    for (const [source, span] of spans.entries()) output.readFrom(span, pairs.rowsOfSource[source].rows)
    pairs.withHeld.rows.forEach((pair, i) => {
      const other = 1 - (columns[SOURCE_COLUMN][rows[pair]] as number)
      fillIn(output, first + pair, spans[other], pairs.heldValues[i])
    })
    pairs.restamped.rows.forEach((pair, i) => {
      output.set(TIME_COLUMN, pairs.laterTimes[i], first + pair)
    })
  }

  /** Most new events have expired by now, and never enter a buffer. Gives for each key how many did so waiting. */
  function holdUnexpired(
    events: Events,
    scope: BulkScope<never>,
    buffers: EventBuffer<Half>[],
    isWaiting: Uint8Array,
  ): Uint32Array {
    const { rows, times, keys, keyCount } = events
    const watermarks = new Float64Array(keyCount)
    for (let i = 0; i < keyCount; i++) watermarks[i] = scope.key(i).watermark
    const skipped = new Uint32Array(keyCount)
    for (const i of findUnexpired(events, lifetime, watermarks, isWaiting, skipped).rows) {
      const source = scope.columns[SOURCE_COLUMN][rows[i]] as number
      const half = { values: cellsIn(scope.columns, spans[source], rows[i]), isWaiting: isWaiting[i] > 0 }
      buffers[2 * keys[i] + source].add({ time: times[i], row: rows[i] }, half)
    }
    return skipped
  }

  return {
    late: { after: within, why: 'it arrived too late to be joined' },

    onEvents(events, scope) {
      const buffers: EventBuffer<Half>[] = []
      for (let i = 0; i < events.keyCount; i++)
        for (const name of SIDES) buffers.push(scope.key(i).buffer(name))
      const pairs = new Pairs(events, buffers)
      pairs.find(scope.columns[SOURCE_COLUMN] as Float64Array, within)
      send(pairs, scope)
      const skipped = holdUnexpired(events, scope, buffers, pairs.isWaiting)
      addRecords(pairs.completing.length + pairs.unpaired - events.rows.length)
      // Held records are not counted by key.
      scope.key(0).count('held', pairs.unpaired)
      for (let i = 0; i < events.keyCount; i++) {
        const key = scope.key(i)
        if (pairs.partnered[i] > 0) stopWaiting('reduced', pairs.partnered[i], key)
        if (skipped[i] > 0) stopWaiting('skipped', skipped[i], key)
        if (buffers[2 * i].first || buffers[2 * i + 1].first) setTimer(key)
      }
    },

    onTimer(time, key) {
      for (const name of SIDES) {
        const side = key.buffer<Half>(name)
        while (expiryOf(side) <= time) if (side.shift().content.isWaiting) stopWaiting('skipped', 1, key)
      }
      setTimer(key)
    },
  }
}

import type { Event, KeyedAgent } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

export interface ReduceStep {
  readonly kind: 'reduce'
  readonly compared: readonly { readonly column: number; readonly deadband: number }[]
  readonly maxSilence?: number
  readonly minInterval?: number
}

interface LastPublished {
  time: number
  values: Cell[]
}

function differs(a: Cell, b: Cell, deadband: number): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length !== b.length || a.some((item, i) => differs(item, b[i], deadband))
  }
  if (deadband === 0 || a === null || b === null) return a !== b
  if (typeof a === 'bigint' && typeof b === 'bigint') return Math.abs(Number(a - b)) > deadband
  const [x, y] = [Number(a), Number(b)]
  // In doubles 10.3 - 10.2 is a little more than 0.1, and must not count as more.
  const noise = 2 * Number.EPSILON * Math.max(Math.abs(x), Math.abs(y))
  return Math.abs(x - y) > deadband + noise
}

export function frequencyReducer(step: ReduceStep): KeyedAgent<LastPublished> {
  const { compared, maxSilence = Infinity, minInterval = 0 } = step

  function isWorthPublishing(event: Event, last: LastPublished): boolean {
    // Distance rather than difference, or a device whose clock was set back would never be heard again.
    const elapsed = Math.abs(event.time - last.time)
    if (elapsed < minInterval) return false
    if (elapsed >= maxSilence) return true
    return compared.some(({ column, deadband }, i) => differs(event.get(column), last.values[i], deadband))
  }

  return {
    onEvent(event, key) {
      if (key.state && !isWorthPublishing(event, key.state)) return key.count('reduced')
      key.state = { time: event.time, values: compared.map(({ column }) => event.get(column)) }
      event.forward()
    },
    isSpent: ({ time }, watermark) => watermark - time >= Math.max(maxSilence, minInterval),
  }
}

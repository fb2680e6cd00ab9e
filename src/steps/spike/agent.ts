import type { KeyedAgent } from '../../core/keyed-agent.ts'
import { medianOf } from '../../scalars/median.ts'
import { withoutNoise } from '../../units/rounding.ts'
import type { Tested } from '../filter/verdicts.ts'

interface SpikeTest extends Tested {
  readonly size: number
  readonly deviation: number
}

export interface SpikeStep {
  readonly kind: 'spike'
  readonly tests: readonly SpikeTest[]
}

function verdictOn(
  value: number,
  previous: readonly number[],
  { size, deviation }: SpikeTest,
): string | null {
  const median = previous.length < size ? null : medianOf(previous.slice(-size))
  if (median === null) return null
  const distance = withoutNoise(Math.abs(value - median), Math.max(Math.abs(value), Math.abs(median)))
  if (distance <= deviation) return null
  return `${value} is a spike: it is more than ${deviation} from ${median}, the median of the previous readings`
}

export const spike = ({ tests }: SpikeStep): KeyedAgent<(number[] | null)[]> => ({
  onEvent(event, key) {
    key.state ??= tests.map(() => null)
    event.forward()
    for (const [i, test] of tests.entries()) {
      const value = event.get(test.column)
      const previous = key.state[i] ?? []
      event.set(test.verdictColumn, value === null ? null : verdictOn(Number(value), previous, test))
      if (value !== null) key.state[i] = [...previous, Number(value)].slice(-test.size)
    }
  },
})

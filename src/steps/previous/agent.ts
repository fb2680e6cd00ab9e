import type { KeyedAgent } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

export interface PreviousStep {
  readonly kind: 'previous'
  readonly copies: readonly { readonly from: number; readonly into: number }[]
}

export function previous({ copies }: PreviousStep): KeyedAgent<Cell[]> {
  return {
    onEvent(event, key) {
      const current = copies.map(({ from }) => event.get(from))
      const before = key.state ?? current
      event.forward()
      for (const [i, { into }] of copies.entries()) event.set(into, before[i])
      key.state = current
    },
  }
}

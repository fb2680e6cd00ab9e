import type { KeyedAgent } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

export interface PreviousStep {
  readonly kind: 'previous'
  readonly copies: readonly { readonly from: number; readonly into: number }[]
}

export function previous({ copies }: PreviousStep): KeyedAgent<Cell[]> {
  return {
    onEvent(event, key) {
      const row = event.values()
      const current = copies.map(({ from }) => row[from])
      const before = key.state ?? current
      for (const [i, { into }] of copies.entries()) row[into] = before[i]
      key.state = current
      event.replace(row)
    },
  }
}

// A window's event stands for many records, so a dead letter of a later step shows its results instead.

import type { Agent } from '../../core/agent.ts'
import type { Structure } from '../../core/schema.ts'

export interface ResultsStep {
  readonly kind: 'results'
  readonly sensor: string
  readonly event: Structure
}

export const createResultsAgent = ({ sensor, event }: ResultsStep): Agent => {
  let rowsSoFar = 0
  return {
    process(batch) {
      const { origins: from, columns, size } = batch
      const first = rowsSoFar
      rowsSoFar += size
      return { ...batch, origins: { kind: 'events', first, from, sensor, event, columns } }
    },
  }
}

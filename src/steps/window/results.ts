// A window's event stands for many records, so a dead letter of a later step shows its results instead.

import type { Agent } from '../../core/agent.ts'
import type { Structure } from '../../core/schema.ts'

export interface ResultsStep {
  readonly kind: 'results'
  readonly sensor: string
  readonly event: Structure
}

export const createResultsAgent = ({ sensor, event }: ResultsStep): Agent => ({
  process: (batch) => ({
    ...batch,
    origins: { kind: 'events', from: batch.origins, sensor, event, columns: batch.columns },
  }),
})

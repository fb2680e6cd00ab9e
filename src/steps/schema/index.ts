// The schema agent changes no data. It measures the stream. Drift shows before any sensor, so `drift.ts` watches the feed.

import type { Agent } from '../../core/agent.ts'
import type { Draft } from '../../plan/draft.ts'
import type { StepDefinition, StreamQuality } from '../../plan/step.ts'
import { roundToDigits } from '../../units/rounding.ts'

declare module '../../plan/plan.ts' {
  interface Steps {
    schema: SchemaStep
  }
}

export interface SchemaStep {
  readonly kind: 'schema'
  readonly timeColumn: number
}

function measure(times: Float64Array, rows: Uint32Array, arrival: number) {
  let low = Infinity
  let high = -Infinity
  let latency = 0
  for (let i = 0; i < rows.length; i++) {
    const time = times[rows[i]]
    low = Math.min(low, time)
    high = Math.max(high, time)
    latency += arrival - time
  }
  return [low, high, latency]
}

/** Keeps `quality` up to date. */
function createSchemaAgent({ timeColumn }: SchemaStep, quality: StreamQuality): Agent {
  let [count, earliest, latest, totalLatency] = [0, Infinity, -Infinity, 0]
  return {
    process(batch) {
      const { rows, arrival } = batch
      if (rows.length === 0) return batch
      const [low, high, latency] = measure(batch.columns[timeColumn] as Float64Array, rows, arrival)
      count += rows.length
      earliest = Math.min(earliest, low)
      latest = Math.max(latest, high)
      totalLatency += latency
      quality.frequency =
        latest > earliest ? roundToDigits((1000 * (count - 1)) / (latest - earliest), 6) : null
      quality.latency = Math.round(totalLatency / count)
      return batch
    },
  }
}

function planSchemaAgent(draft: Draft): void {
  draft.steps.push({ kind: 'schema', timeColumn: draft.timeColumn })
  draft.note('schema', 'measures frequency and latency, and reports drift')
}

export const schemaStep: StepDefinition = {
  stream: () => [{ plan: planSchemaAgent }],
  operators: { schema: { create: (step, { quality }) => createSchemaAgent(step, quality) } },
}

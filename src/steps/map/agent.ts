import type { Agent, Outcomes } from '../../core/agent.ts'
import type { Scalar } from '../../core/schema.ts'
import { spelledBy } from '../../scalars/specification.ts'
import { type Target, transform } from '../../scalars/transform.ts'

export interface MapStep extends Target {
  readonly kind: 'map'
  readonly entries: readonly (readonly [code: Scalar, word: Scalar])[]
  /** For a code that has no entry. A missing code stays missing. */
  readonly otherwise: Scalar | null
}

export function createMapAgent(step: MapStep, outcomes: Outcomes): Agent {
  const words = new Map(step.entries)
  // A value of no stated type may be 7 in one input and "7" in another.
  const respelled = (code: Scalar) => (typeof code === 'string' ? spelledBy(code) : `${code}`)
  const wordFor = (code: Scalar) => words.get(code) ?? words.get(respelled(code)) ?? step.otherwise
  return { process: (batch) => transform(batch, step, outcomes, wordFor) }
}

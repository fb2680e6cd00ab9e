// Only the migration from state format 1 reads what is made here.
import { meaningsOf } from '../core/schema.ts'

import type { Draft } from './draft.ts'

/** By column, what format 1 took its values to be. */
export function meaningsInFormat1({ bindings, columns, upstream }: Draft): string[] {
  if (bindings.length === 0) return meaningsOf(upstream.shape)
  const meanings = columns.map(() => '')
  for (const { name, column, leaf, property } of bindings) {
    const meaning = meaningsOf({ kind: 'structure', fields: [{ name, shape: leaf }] })[leaf.column]
    meanings[column] = `${meaning} from ${property?.from ?? name}`
  }
  return meanings
}

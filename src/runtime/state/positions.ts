// A feed's position is saved in parts, so that a commit writes only what has moved: one entry for each endpoint of a
// stream, for each of a folder's files, and for the rest.

import type { StateEntry } from '../../core/agent.ts'
import type { DecodingCheckpoint } from '../feed/checkpoints.ts'
import type { EndpointsCheckpoint } from '../feed/endpoints.ts'
import type { Progress } from '../feed/feed-batch.ts'

const WHOLE = 'checkpoint'
const [ENDPOINT, ENTRY, TAKEN] = ['endpoint ', 'entry ', 'taken ']
/** A shorter list fits into the page that a commit writes anyway. */
const SHORTEST_SPLIT_LIST = 8

type Listing = DecodingCheckpoint & { readonly source: { readonly entries: readonly { id: string }[] } }

/** A frozen entry cannot have changed while it is the same object. */
function hasLongList(checkpoint: unknown): checkpoint is Listing {
  const entries = (checkpoint as Partial<Listing> | undefined)?.source?.entries
  if (!Array.isArray(entries) || entries.length < SHORTEST_SPLIT_LIST) return false
  return entries.every((entry) => Object.isFrozen(entry) && typeof entry?.id === 'string')
}

function partsOf(checkpoint: unknown): Map<string, unknown> {
  if (!hasLongList(checkpoint)) return new Map([[WHOLE, checkpoint]])
  const { source, taken = [] } = checkpoint
  const parts = new Map<string, unknown>([
    [WHOLE, { ...checkpoint, source: { ...source, entries: [] }, taken: [] }],
  ])
  for (const entry of source.entries) parts.set(ENTRY + entry.id, entry)
  for (const [id, records] of taken) parts.set(TAKEN + id, records)
  return parts
}

/** One feed's position, as the store has it. */
export class SavedPosition {
  private parts: Map<string, unknown>

  constructor(saved: Iterable<StateEntry>) {
    this.parts = new Map([...saved].filter(([name]) => !name.startsWith(ENDPOINT)))
  }

  /** The entries to commit for these steps, of which the last counts. */
  moveTo(steps: readonly Progress[]): StateEntry[] {
    const { checkpoint, moved } = steps[steps.length - 1]
    if (moved) {
      const latest = new Map(steps.flatMap((step) => step.moved ?? []))
      return Array.from(latest, ([name, position]) => [ENDPOINT + name, position])
    }
    const [before, after] = [this.parts, partsOf(checkpoint)]
    const changes: StateEntry[] = []
    for (const [name, value] of after)
      if (name === WHOLE || before.get(name) !== value) changes.push([name, value])
    for (const name of before.keys()) if (!after.has(name)) changes.push([name, undefined])
    this.parts = after
    return changes
  }
}

export function checkpointIn(saved: Iterable<StateEntry>): unknown {
  const parts = new Map(saved)
  const under = (prefix: string) =>
    [...parts].flatMap(([name, value]) =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
    )
  const whole = parts.get(WHOLE) as (EndpointsCheckpoint & Listing) | undefined
  const [endpoints, entries] = [under(ENDPOINT), under(ENTRY).map(([, entry]) => entry)]
  if (endpoints.length > 0) return { endpoints: [...(whole?.endpoints ?? []), ...endpoints] }
  return entries.length > 0 ? { ...whole, source: { ...whole?.source, entries }, taken: under(TAKEN) } : whole
}

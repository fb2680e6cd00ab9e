// A feed's position is one entry, and a further one for each endpoint of a stream, so that a commit stays small.

import type { StateEntry } from '../../core/agent.ts'
import type { EndpointsCheckpoint } from '../feed/endpoints.ts'
import type { Progress } from '../feed/feed-batch.ts'

const WHOLE = 'checkpoint'
const ENDPOINT = 'endpoint '

export const positionEntries = ({ checkpoint, moved }: Progress): StateEntry[] =>
  moved ? moved.map(([name, position]) => [ENDPOINT + name, position]) : [[WHOLE, checkpoint]]

export function checkpointIn(saved: Iterable<StateEntry>): unknown {
  const entries = new Map(saved)
  const whole = entries.get(WHOLE) as EndpointsCheckpoint | undefined
  entries.delete(WHOLE)
  if (entries.size === 0) return whole
  const own = [...entries].map(([name, position]) => [name.slice(ENDPOINT.length), position])
  return { endpoints: [...(whole?.endpoints ?? []), ...own] }
}

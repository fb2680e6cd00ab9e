import { useState } from 'preact/hooks'
import { type DeadLetter, get, sensorPath } from '../api.ts'
import { useLoaded } from '../ui/hooks.ts'
import { Failure, Letters, Loading } from '../ui/parts.tsx'

const PAGE_SIZE = 10

export function DeadLetters({ name }: { name: string }) {
  /** Where each page after the first starts. */
  const [starts, setStarts] = useState<number[]>([])
  const path = `${sensorPath(name)}/dead-letters?limit=${PAGE_SIZE}&before=${starts.at(-1) ?? ''}`
  const { value, error } = useLoaded(
    (signal) => get<{ letters: DeadLetter[]; next?: number }>(path, signal),
    [path],
    { every: 2000 },
  )
  const next = value?.next
  return (
    <section class="panel" aria-label="Dead letters">
      <h2>Dead letters</h2>
      <Failure error={error} />
      {!value && !error && <Loading />}
      {value?.letters.length === 0 && (
        <p class="quiet">None. A record that is rejected, filtered or late appears here with its reason.</p>
      )}
      <Letters letters={value?.letters ?? []} />
      {(starts.length > 0 || next !== undefined) && (
        <p class="buttons">
          <button type="button" disabled={starts.length === 0} onClick={() => setStarts(starts.slice(0, -1))}>
            Newer
          </button>
          <button
            type="button"
            disabled={next === undefined}
            onClick={() => setStarts([...starts, next as number])}
          >
            Older
          </button>
        </p>
      )}
    </section>
  )
}

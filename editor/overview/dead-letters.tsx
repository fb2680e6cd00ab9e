import { useState } from 'preact/hooks'
import { type DeadLetter, get, post, sensorPath } from '../api.ts'
import { useAction, useLoaded } from '../ui/hooks.ts'
import { Failure, Letters, Loading, Notice } from '../ui/parts.tsx'
import { inFormWords } from '../ui/wording.ts'
import { figure } from '../ui/words.ts'

const PAGE_SIZE = 10

type Retried = { retried: number; kept: { reason: string; count: number }[] }

export function DeadLetters({ name, canRetry }: { name: string; canRetry: boolean }) {
  const action = useAction()
  const [result, setResult] = useState<Retried>()
  /** Where each page after the first starts. */
  const [starts, setStarts] = useState<number[]>([])
  const path = `${sensorPath(name)}/dead-letters?limit=${PAGE_SIZE}&before=${starts.at(-1) ?? ''}`
  const { value, error } = useLoaded(
    (signal) => get<{ letters: DeadLetter[]; next?: number }>(path, signal),
    [path, result],
    { every: 2000 },
  )
  const next = value?.next
  const retry = (query: string) => () =>
    action.run(async () => {
      setResult(await post<Retried>(`${sensorPath(name)}/dead-letters/retry${query}`))
      setStarts([])
    })
  const has = (isLate: boolean) => canRetry && value?.letters.some(({ kind }) => (kind === 'late') === isLate)
  return (
    <section class="panel" aria-label="Dead letters">
      <div class="page-head">
        <h2>Dead letters</h2>
        <p class="buttons">
          {has(false) && (
            <button type="button" disabled={action.isBusy} onClick={retry('')}>
              Retry
            </button>
          )}
          {has(true) && (
            <button type="button" disabled={action.isBusy} onClick={retry('?kind=late')}>
              Retry the late ones
            </button>
          )}
        </p>
      </div>
      <Failure error={action.error ?? (error?.status ? error : undefined)} />
      {result && !action.error && (
        <Notice tone="info">
          <p>
            {figure(result.retried)} went through the model as it now is. Any that it dropped again are listed
            anew.
          </p>
          {result.kept.map(({ reason, count }) => (
            <p key={reason}>
              {figure(count)} could not be retried: {inFormWords(reason)}.
            </p>
          ))}
        </Notice>
      )}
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

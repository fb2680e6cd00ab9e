import { type DeadLetter, post } from '../api.ts'
import { useLoaded } from '../ui/hooks.ts'
import { Letters, Notice } from '../ui/parts.tsx'

type Trial = { tried?: number; untried?: string[]; deadLetters?: DeadLetter[] }

/** What the draft makes of the records that the running sensor has dropped. */
export function TriedLetters({ text, file, sensor }: { text: string; file: string; sensor: string }) {
  const path = `preview-dead-letters?${new URLSearchParams({ file, sensor })}`
  const { value, error } = useLoaded((signal) => post<Trial>(path, text, signal), [path, text], {
    delay: 500,
  })
  const { tried = 0, untried = [], deadLetters = [] } = (!error && value) || {}
  if (tried + untried.length === 0) return null
  const mended = Math.max(0, tried - deadLetters.length)
  return (
    <Notice tone={mended === tried && untried.length === 0 ? 'info' : 'warning'}>
      <section aria-label="Present dead letters">
        {tried > 0 && `Of the latest dead letters, ${mended} of ${tried} would no longer be dropped. `}
        {untried.length > 0 && `${untried.length} cannot be tried: ${[...new Set(untried)].join('; ')}.`}
        {deadLetters.length > 0 && (
          <details>
            <summary>Still dropped</summary>
            <Letters letters={deadLetters} />
          </details>
        )}
      </section>
    </Notice>
  )
}

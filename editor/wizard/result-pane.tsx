import { useRef, useState } from 'preact/hooks'
import { type Preview, post } from '../api.ts'
import { useLoaded } from '../ui/hooks.ts'
import { Findings, Letters, Loading, Notice, Pipeline } from '../ui/parts.tsx'
import { sentenceOf } from '../ui/wording.ts'
import { figure } from '../ui/words.ts'
import { FieldFindings, Problem } from './problems.tsx'
import { Lines, Published } from './published.tsx'
import { TriedLetters } from './tried-letters.tsx'
import { TurtlePane } from './turtle-pane.tsx'
import type { Draft } from './use-draft.ts'

const TABS = ['Preview', 'Pipeline', 'Turtle'] as const

function Outcome({
  columns = [],
  records = [],
  events = [],
  deadLetters = [],
  messages = [],
  error,
  counters = {},
}: Preview) {
  const counts = Object.entries(counters).filter(
    ([name, count]) =>
      name === 'read' ||
      name === 'published' ||
      (count > 0 && !['passed', 'frequency', 'latency'].includes(name)),
  )
  return (
    <>
      {error && <Notice>{sentenceOf(error)}</Notice>}
      {messages.length > 0 && <Notice tone="warning">{messages.map(sentenceOf).join('\n')}</Notice>}
      <p class="quiet">
        From a sample: {counts.map(([name, count]) => `${figure(count)} ${name}`).join(', ')}
      </p>
      <section aria-label="Arrives">
        <h3>Arrives</h3>
        <Lines lines={records.map(({ raw }) => raw)} empty="Nothing has arrived." />
      </section>
      <Published events={events} columns={columns} />
      {deadLetters.length > 0 && (
        <section aria-label="Dropped">
          <h3>Dropped</h3>
          <Letters letters={deadLetters} />
        </section>
      )}
    </>
  )
}

/** What the draft does, as it is typed. */
export function ResultPane({ draft, file, sensor }: { draft: Draft; file: string; sensor: string }) {
  const [tab, setTab] = useState<(typeof TABS)[number]>(draft.tree ? 'Preview' : 'Turtle')
  const [round, setRound] = useState(0)
  const sampled = useRef(0)
  function load(signal: AbortSignal) {
    const sample = sampled.current === round ? 'kept' : 'new'
    sampled.current = round
    return post<Preview>(`preview?${new URLSearchParams({ file, sensor, sample })}`, draft.text, signal)
  }
  const { value, error, isLoading } = useLoaded(load, [draft.text, file, sensor, round], { delay: 200 })
  // While the draft has a problem, the last result stays in view, dimmed.
  const sound = useRef<Preview>(null)
  if (value?.steps) sound.current = value
  if (sound.current?.sensor !== sensor && value?.findings.length) sound.current = null
  const findings = value?.findings ?? []

  return (
    <aside class="result" aria-label="Result" aria-busy={isLoading}>
      <div class="tabs">
        {TABS.map((name) => (
          <button key={name} type="button" aria-pressed={tab === name} onClick={() => setTab(name)}>
            {name}
          </button>
        ))}
        <button type="button" class="link" disabled={isLoading} onClick={() => setRound(round + 1)}>
          Sample again
        </button>
      </div>
      <Problem error={error} />
      {tab !== 'Turtle' && <FieldFindings findings={findings} file={file} />}
      {tab === 'Preview' && <TriedLetters text={draft.text} file={file} sensor={sensor} />}
      {tab === 'Turtle' ? (
        <TurtlePane
          text={draft.text}
          findings={findings.filter((finding) => finding.file === file)}
          onText={draft.setText}
        />
      ) : (
        <div class={value === sound.current ? 'outcome' : 'outcome stale'}>
          {!value && !error && <Loading>Taking a sample…</Loading>}
          {sound.current &&
            (tab === 'Preview' ? (
              <Outcome {...sound.current} />
            ) : (
              <Pipeline steps={sound.current.steps ?? []} />
            ))}
        </div>
      )}
      {tab === 'Turtle' && <Findings findings={findings} file={file} />}
    </aside>
  )
}

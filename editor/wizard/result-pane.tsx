import { useRef, useState } from 'preact/hooks'
import { type Preview, post } from '../api.ts'
import { useLoaded } from '../ui/hooks.ts'
import { Failure, Findings, Letters, Loading, Notice, Pipeline } from '../ui/parts.tsx'
import { capitalised, figure } from '../ui/words.ts'
import { TurtlePane } from './turtle-pane.tsx'
import type { Draft } from './use-draft.ts'

const TABS = ['Preview', 'Pipeline', 'Turtle'] as const

const Lines = ({ title, lines, empty }: { title: string; lines: string[]; empty: string }) => (
  <section aria-label={title}>
    <h3>{title}</h3>
    {lines.length === 0 && <p class="quiet">{empty}</p>}
    <ol class="lines">
      {lines.map((line, i) => (
        <li key={i}>{line.replace(/,(?="[^"]*":)/g, ', ')}</li>
      ))}
    </ol>
  </section>
)

function SideBySide({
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
      {error && <Notice>{capitalised(error)}</Notice>}
      {messages.length > 0 && <Notice tone="warning">{messages.join('\n')}</Notice>}
      <p class="quiet">
        From a sample: {counts.map(([name, count]) => `${figure(count)} ${name}`).join(', ')}
      </p>
      <div class="side-by-side">
        <Lines title="Arrives" lines={records.map(({ raw }) => raw)} empty="Nothing has arrived." />
        <Lines title="Published" lines={events} empty="No event comes of this sample." />
      </div>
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
  const path = `preview?${new URLSearchParams({ file, sensor })}`
  const { value, error, isLoading } = useLoaded(
    (signal) => post<Preview>(path, draft.text, signal),
    [draft.text, path],
    { delay: 200 },
  )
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
      </div>
      <Failure error={error} />
      {tab !== 'Turtle' && <Findings findings={findings} file={file} />}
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
              <SideBySide {...sound.current} />
            ) : (
              <Pipeline steps={sound.current.steps ?? []} />
            ))}
        </div>
      )}
      {tab === 'Turtle' && <Findings findings={findings} file={file} />}
    </aside>
  )
}

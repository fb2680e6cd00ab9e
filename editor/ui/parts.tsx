// Small pieces that every page uses.
import type { ComponentChildren } from 'preact'
import type { DeadLetter, Finding, Step } from '../api.ts'
import { sentenceOf } from './wording.ts'
import { capitalised, placeOf, timeOf } from './words.ts'

export function Notice({
  tone = 'error',
  children,
}: {
  tone?: 'error' | 'warning' | 'info'
  children: ComponentChildren
}) {
  return (
    <div class={`notice ${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      {children}
    </div>
  )
}

export const Failure = ({ error }: { error?: Error }) =>
  error ? <Notice>{sentenceOf(error.message)}</Notice> : null

export const Loading = ({ children = 'Loading…' }: { children?: string }) => (
  <p class="loading" role="status">
    {children}
  </p>
)

export const Badge = ({ children }: { children: string }) => (
  <span class={`badge ${children}`}>{children}</span>
)

export const Findings = ({ findings, file }: { findings: Finding[]; file?: string }) =>
  findings.length === 0 ? null : (
    <Notice>
      <ul>
        {findings.map((finding) => (
          <li key={finding}>
            {capitalised(finding.message)}{' '}
            <span class="quiet">
              ({finding.file === file ? '' : `${finding.file}, `}line {finding.line})
            </span>
          </li>
        ))}
      </ul>
    </Notice>
  )

export const Letters = ({ letters }: { letters: DeadLetter[] }) => (
  <ul class="letters">
    {letters.map((letter) => (
      <li key={letter}>
        <p>
          <Badge>{letter.kind}</Badge> {letter.reason}{' '}
          <span class="quiet">
            {[placeOf(letter.position), letter.time && timeOf(letter.time)].filter(Boolean).join(', ')}
          </span>
        </p>
        <code>{letter.raw.slice(0, 2000)}</code>
      </li>
    ))}
  </ul>
)

/** The inferred pipeline, one stop for each stage. */
export function Pipeline({ steps }: { steps: Step[] }) {
  const stages: Step[][] = []
  for (const step of steps) {
    if (stages.at(-1)?.[0].stage === step.stage) stages.at(-1)?.push(step)
    else stages.push([step])
  }
  return (
    <ol class="pipeline" aria-label="The inferred pipeline">
      {stages.map((group) => (
        <li key={group[0]}>
          <strong>{capitalised(group[0].stage)}</strong>
          <div>
            {group.map((step) => (
              <p key={step}>{step.text}</p>
            ))}
          </div>
        </li>
      ))}
    </ol>
  )
}

import type { ComponentChildren } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import type { ApiError } from '../api.ts'
import type { StepName } from './model-steps.tsx'
import { Problem } from './problems.tsx'
import { useLeaveGuard } from './use-leave-guard.ts'

interface Props {
  title: string
  steps: readonly StepName[]
  step: StepName
  canGoTo(step: StepName): boolean
  onStep(step: StepName): void
  onSubmit(): void
  isChanged: boolean
  error?: ApiError
  /** All that an error can be about. Once that changes, the error no longer shows. */
  subject: string
  /** Stands above the actions. */
  note?: ComponentChildren
  actions: ComponentChildren
  children: ComponentChildren
}

/** What creating and editing share: the steps above, and the actions below. */
export function Frame({
  title,
  steps,
  step,
  canGoTo,
  onStep,
  onSubmit,
  isChanged,
  error,
  subject,
  note,
  actions,
  children,
}: Props) {
  const body = useRef<HTMLDivElement>(null)
  useEffect(() => {
    scrollTo(0, 0)
    if (!body.current?.contains(document.activeElement)) body.current?.focus({ preventScroll: true })
  }, [step])
  useLeaveGuard(isChanged)
  const raised = useRef({ error, subject })
  if (raised.current.error !== error) raised.current = { error, subject }

  function submit(event: SubmitEvent) {
    event.preventDefault()
    onSubmit()
  }

  // Enter in one of a model's many fields must not save it, or move on.
  function holdEnter(event: KeyboardEvent) {
    const field = event.target as HTMLInputElement
    if (event.key !== 'Enter' || field.tagName !== 'INPUT' || !field.closest('.workbench')) return
    event.preventDefault()
    field.dispatchEvent(new Event('change'))
  }

  return (
    <form class="wizard" onSubmit={submit} onKeyDown={holdEnter}>
      <div class="page-head">
        <h1>{title}</h1>
        <ol class="steps" aria-label="Steps">
          {steps.map((name, i) => (
            <li key={name}>
              <button
                type="button"
                data-number={i + 1}
                disabled={!canGoTo(name)}
                aria-current={name === step ? 'step' : undefined}
                onClick={() => onStep(name)}
              >
                {name}
              </button>
            </li>
          ))}
        </ol>
      </div>
      <div class="step" ref={body} tabIndex={-1}>
        {children}
      </div>
      <div class="actions">
        {note}
        {raised.current.subject === subject && <Problem error={error} />}
        <div>{actions}</div>
      </div>
    </form>
  )
}

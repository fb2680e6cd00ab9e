import type { ComponentChildren } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { type ApiError, modelPath, send } from '../api.ts'
import { linkTo } from '../ui/hooks.ts'
import { Failure, Findings } from '../ui/parts.tsx'
import type { StepName } from './model-steps.tsx'
import type { Draft } from './use-draft.ts'

/** Saves under a condition, and shows the result. */
export async function save(
  file: string,
  draft: Draft,
  headers: Record<string, string>,
  sensor?: string,
): Promise<void> {
  const response = await send(modelPath(file), await draft.settled(), { method: 'PUT', headers })
  const { sensors } = (await response.json()) as { sensors: string[] }
  const shown = sensors.find((name) => name === sensor) ?? sensors.at(-1)
  location.hash = shown ? linkTo('sensors', shown) : linkTo()
}

interface Props {
  title: string
  steps: readonly StepName[]
  step: StepName
  canGoTo(step: StepName): boolean
  onStep(step: StepName): void
  onSubmit(): void
  isChanged: boolean
  error?: ApiError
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
  actions,
  children,
}: Props) {
  const body = useRef<HTMLDivElement>(null)
  useEffect(() => {
    scrollTo(0, 0)
    if (!body.current?.contains(document.activeElement)) body.current?.focus({ preventScroll: true })
  }, [step])
  useEffect(() => {
    const warn = (event: Event) => isChanged && event.preventDefault()
    // A link within the page unloads nothing, and drops the draft all the same.
    const ask = (event: Event) =>
      (event.target as Element).closest('header a') &&
      isChanged &&
      !confirm('Leave without saving?') &&
      event.preventDefault()
    addEventListener('beforeunload', warn)
    addEventListener('click', ask)
    return () => {
      removeEventListener('beforeunload', warn)
      removeEventListener('click', ask)
    }
  }, [isChanged])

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
          {steps.map((name) => (
            <li key={name}>
              <button
                type="button"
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
        {error?.findings?.length ? <Findings findings={error.findings} /> : <Failure error={error} />}
        <div>{actions}</div>
      </div>
    </form>
  )
}

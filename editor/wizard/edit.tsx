import { useState } from 'preact/hooks'
import { type Forms, modelPath, request } from '../api.ts'
import { linkTo, useAction, useLoaded } from '../ui/hooks.ts'
import { Failure, Loading } from '../ui/parts.tsx'
import { Frame, save } from './frame.tsx'
import { ModelSteps, STEPS, type StepName } from './model-steps.tsx'
import { useDraft } from './use-draft.ts'

export function Edit({ file, sensor, forms }: { file: string; sensor?: string; forms: Forms }) {
  const [step, setStep] = useState<StepName>('Sensor')
  const draft = useDraft(file)
  const action = useAction()
  const { value: headers, error } = useLoaded(
    async (signal) => {
      const response = await request(modelPath(file), { signal })
      await draft.setText(await response.text(), { isSaved: true })
      return { 'if-match': response.headers.get('etag') ?? '' }
    },
    [file],
  )
  if (!headers) return error ? <Failure error={error} /> : <Loading />

  async function remove() {
    if (!confirm(`Delete ${file}, and stop all its sensors?`)) return
    await request(modelPath(file), { method: 'DELETE', headers })
    location.hash = linkTo()
  }

  const actions = (
    <>
      <button type="button" class="danger" onClick={() => action.run(remove)}>
        Delete file
      </button>
      <a class="button" href={sensor ? linkTo('sensors', sensor) : linkTo()}>
        Cancel
      </a>
      <button type="submit" class="primary" disabled={action.isBusy || !draft.isChanged}>
        Save and apply
      </button>
    </>
  )
  return (
    <Frame
      title={file}
      steps={STEPS.slice(1)}
      step={step}
      canGoTo={() => true}
      onStep={setStep}
      onSubmit={() => action.run(() => save(file, draft, headers, sensor))}
      isChanged={draft.isChanged}
      error={action.error}
      actions={actions}
    >
      <ModelSteps step={step} draft={draft} file={file} forms={forms} sensor={sensor} />
    </Frame>
  )
}

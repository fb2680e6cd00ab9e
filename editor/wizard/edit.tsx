import { useState } from 'preact/hooks'
import { type Forms, modelPath, request } from '../api.ts'
import { useUploadCleanup } from '../forms/uploads.ts'
import { merged } from '../model/merge.ts'
import { linkTo, useAction, useLoaded } from '../ui/hooks.ts'
import { Failure, Loading, Notice } from '../ui/parts.tsx'
import { Frame } from './frame.tsx'
import { offerUndo } from './last-save.ts'
import { ModelSteps, STEPS, type StepName } from './model-steps.tsx'
import { effectsOf, lossesOf, SaveEffects, save } from './save.tsx'
import { useDraft } from './use-draft.ts'
import { leaveTo } from './use-leave-guard.ts'

/** A file as it is on the server, and the condition for replacing just that. */
type Version = { text?: string; headers: Record<string, string> }

const DELETED: Version = { headers: { 'if-none-match': '*' } }

async function read(file: string, signal?: AbortSignal) {
  const response = await request(modelPath(file), { signal })
  return { text: await response.text(), headers: { 'if-match': response.headers.get('etag') ?? '' } }
}

export function Edit({ file, sensor, forms }: { file: string; sensor?: string; forms: Forms }) {
  const [step, setStep] = useState<StepName>('Sensor')
  const [base, setBase] = useState<Version>()
  /** What a save has found in the place of `base`. */
  const [newer, setNewer] = useState<Version>()
  const draft = useDraft(file)
  const action = useAction()
  useUploadCleanup()
  const { error } = useLoaded(
    async (signal) => {
      const version = await read(file, signal)
      await draft.setText(version.text, { isSaved: true })
      setBase(version)
    },
    [file],
  )
  if (!base) return error ? <Failure error={error} /> : <Loading />

  async function saveOver({ text: previous, headers }: Version) {
    await save({ file, text: await draft.settled(), headers, previous, sensor }).catch(async (refusal) => {
      if (refusal.status !== 412) throw refusal
      setNewer(await read(file).catch((fault) => (fault.status === 404 ? DELETED : Promise.reject(fault))))
    })
  }

  const combine = async (version: Version) => {
    await draft.setText(await merged(file, base.text ?? '', await draft.settled(), version.text ?? ''))
    setBase(version)
    setNewer(undefined)
  }

  const remove = async () => {
    const losses = lossesOf(await effectsOf(file, ''))
    if (!confirm([...losses, `Delete ${file}, and stop all its sensors?`].join('\n\n'))) return
    await request(modelPath(file), { method: 'DELETE', headers: base.headers })
    offerUndo({ file, text: base.text ?? '', sensor })
    leaveTo(linkTo())
  }

  const conflict = newer && (
    <Notice tone="warning">
      Not saved: {file} has been {newer === DELETED ? 'deleted' : 'changed'} since you opened it. Your changes
      are still here.
      <p class="buttons">
        {newer !== DELETED && (
          <button
            type="button"
            title="Comments are not kept"
            onClick={() => action.run(() => combine(newer))}
          >
            Combine both, and let me check
          </button>
        )}
        <button type="button" onClick={() => action.run(() => saveOver(newer))}>
          Save mine in its place
        </button>
      </p>
    </Notice>
  )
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
      onSubmit={() => action.run(() => saveOver(base))}
      isChanged={draft.isChanged}
      error={action.error}
      subject={draft.text}
      note={conflict || (draft.isChanged && <SaveEffects file={file} text={draft.text} />)}
      actions={actions}
    >
      <ModelSteps step={step} draft={draft} file={file} forms={forms} sensor={sensor} />
    </Frame>
  )
}

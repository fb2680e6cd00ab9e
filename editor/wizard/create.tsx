import { useState } from 'preact/hooks'
import { type Doubt, type Forms, get, type Hints, type ModelFile, post } from '../api.ts'
import { EditingContext } from '../forms/context.ts'
import type { Node } from '../model/tree.ts'
import { useAction } from '../ui/hooks.ts'
import { Doubts } from './doubts.tsx'
import { Frame, save } from './frame.tsx'
import { ModelSteps, STEPS, type StepName } from './model-steps.tsx'
import {
  FormatChoice,
  isTyped,
  type Kind,
  KindStep,
  newProtocol,
  protocolsFor,
  SourceStep,
} from './source-steps.tsx'
import { useDraft } from './use-draft.ts'

type Guess = { turtle: string; doubts: Doubt[] }

export function Create({ forms }: { forms: Forms }) {
  const protocolFor = (kind: Kind) =>
    kind === 'DataSet' ? undefined : newProtocol(forms[protocolsFor(kind, forms)[0]], kind)
  const [step, setStep] = useState<StepName>('Kind')
  const [name, setName] = useState('')
  const [source, setSource] = useState<{ kind: Kind; protocol?: Node; upload?: File; format?: Node }>({
    kind: 'DataStream',
    protocol: protocolFor('DataStream'),
  })
  const [guessed, setGuessed] = useState<Guess & { name: string; source: object; hints: Hints }>()
  const { kind, protocol, upload, format } = source
  const file = `${name || 'draft'}.ttl`
  const draft = useDraft(file)
  const action = useAction()
  const isGuessed = guessed?.source === source && guessed.name === name
  const at = STEPS.indexOf(step)

  async function checkName() {
    const taken = (await get<ModelFile[]>('models')).find(
      (model) => model.file === file || model.sensors.includes(name),
    )
    if (taken) throw new Error(`That name is taken by ${taken.file}. Choose another.`)
  }

  /** Says whether it did: the user may rather keep the model that there is. */
  async function guess(hints: Hints = {}): Promise<boolean> {
    if (!protocol && !upload) throw new Error('Choose a file first.')
    const isEdited = guessed && (await draft.settled()) !== guessed.turtle
    if (isEdited && !confirm('A new guess replaces your changes to the properties and the sink. Go on?'))
      return false
    const ofUpload = { name, upload: upload?.name ?? '', ...(format && { format: JSON.stringify(format) }) }
    const query = new URLSearchParams({ ...hints, ...(!protocol && ofUpload) })
    const answer = await post<Guess>(`guess?${query}`, protocol ? { name, kind, protocol, format } : upload)
    await draft.setText(answer.turtle, { keepsComments: false })
    setGuessed({ ...answer, name, source, hints })
    return true
  }

  async function next() {
    if (step === 'Publish') return save(file, draft, { 'if-none-match': '*' })
    if (step === 'Kind') await checkName()
    if (step === 'Source' && !isGuessed && !(await guess())) return
    setStep(STEPS[at + 1])
  }

  const edit = (change: () => void) => {
    change()
    setSource({ ...source })
  }
  const captions: Partial<Record<StepName, string>> = {
    Source: isGuessed ? 'Next' : action.isBusy ? 'Sampling…' : 'Take a sample',
    Publish: kind === 'DataStream' ? 'Save and start' : 'Save',
  }
  const doubts = guessed && guessed.doubts.length > 0 && (
    <Doubts
      doubts={guessed.doubts}
      hints={guessed.hints}
      isBusy={action.isBusy}
      onHints={(hints) => action.run(() => guess(hints))}
      onChecked={() => setGuessed({ ...guessed, doubts: [] })}
    />
  )
  const actions = (
    <>
      {at > 0 && (
        <button type="button" onClick={() => setStep(STEPS[at - 1])}>
          Back
        </button>
      )}
      <button type="submit" class="primary" disabled={action.isBusy}>
        {captions[step] ?? 'Next'}
      </button>
    </>
  )

  return (
    <Frame
      title={at > 0 ? `New adapter: ${name}` : 'New adapter'}
      steps={STEPS}
      step={step}
      canGoTo={(other) => isGuessed || STEPS.indexOf(other) <= at}
      onStep={setStep}
      onSubmit={() => action.run(next)}
      isChanged={draft.isChanged}
      error={action.error}
      actions={actions}
    >
      {at >= 2 ? (
        <ModelSteps step={step} draft={draft} file={file} forms={forms} doubts={doubts} />
      ) : (
        <div class="panel alone">
          <EditingContext.Provider value={{ forms, nodes: [], edit }}>
            {step === 'Kind' ? (
              <KindStep
                name={name}
                kind={kind}
                onName={setName}
                onKind={(other) => setSource({ kind: other, protocol: protocolFor(other) })}
              />
            ) : (
              <SourceStep
                kind={kind}
                protocol={protocol}
                upload={upload}
                onProtocol={(other) =>
                  setSource({ kind, format: isTyped(other, forms) ? undefined : format, protocol: other })
                }
                onUpload={(chosen) => setSource({ kind, format, upload: chosen })}
              />
            )}
            {step === 'Source' && !isTyped(protocol, forms) && (
              <FormatChoice format={format} onFormat={(other) => setSource({ ...source, format: other })} />
            )}
          </EditingContext.Provider>
          {step === 'Source' && kind === 'DataStream' && !isGuessed && (
            <p class="quiet">
              A sample waits ten seconds for the first message, so have the device send one in that time.
            </p>
          )}
        </div>
      )}
    </Frame>
  )
}

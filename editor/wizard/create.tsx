import { useState } from 'preact/hooks'
import { type Forms, get, type Hints, type ModelFile, post } from '../api.ts'
import { EditingContext } from '../forms/context.ts'
import { type Guess, guessFromFile, useUploadCleanup } from '../forms/uploads.ts'
import { type Combination, combinationText } from '../model/combination.ts'
import { merged, renamed } from '../model/merge.ts'
import { type Node, SC } from '../model/tree.ts'
import { useAction } from '../ui/hooks.ts'
import { NewCombination } from './combination-step.tsx'
import { Doubts } from './doubts.tsx'
import { Frame } from './frame.tsx'
import { ModelSteps, STEPS, type StepName } from './model-steps.tsx'
import { SaveEffects, save } from './save.tsx'
import { FormatChoice, isTyped, type Kind, KindStep, newProtocol, SourceStep } from './source-steps.tsx'
import { useDraft } from './use-draft.ts'

interface Source {
  kind: Kind
  protocol?: Node
  upload?: File
  format?: Node
  /** With it, the rest does not count. */
  combination?: Combination
}

const ADDRESS_TERMS = ['url', 'path', 'topic', 'query'].map((name) => SC + name)

const fileIdentity = (file?: File) => file && [file.name, file.size, file.lastModified]
const identityOf = ({ upload, ...rest }: Source) => JSON.stringify([rest, fileIdentity(upload)])
/** Answers to doubts hold for as long as this does. */
const addressOf = ({ protocol, upload }: Source) =>
  JSON.stringify([
    protocol?.statements.filter(([term]) => ADDRESS_TERMS.includes(term)),
    fileIdentity(upload),
  ])

export function Create({ forms }: { forms: Forms }) {
  const protocolFor = (kind: Kind) =>
    kind === 'DataSet' ? undefined : newProtocol(forms[`${SC}HttpPoll`], kind)
  const [step, setStep] = useState<StepName>('Kind')
  const [name, setName] = useState('')
  const [source, setSource] = useState<Source>({
    kind: 'DataStream',
    protocol: protocolFor('DataStream'),
  })
  const [guessed, setGuessed] = useState<
    Guess & { name: string; source: string; address: string; hints: Hints }
  >()
  const [answers, setAnswers] = useState<Hints>({})
  useUploadCleanup()
  const { kind, protocol, upload, format, combination } = source
  const file = `${name || 'draft'}.ttl`
  const draft = useDraft(file)
  const action = useAction()
  const isGuessed = guessed?.source === identityOf(source) && guessed.name === name
  const isAnswered = Object.entries(answers).some(([hint, answer]) => answer !== (guessed?.hints[hint] ?? ''))
  const steps = STEPS.filter((each) => !combination || each !== 'Sample')
  const at = steps.indexOf(step)

  async function checkName() {
    const taken = (await get<ModelFile[]>('models')).find(
      (model) => model.file === file || model.sensors.includes(name),
    )
    if (taken) throw new Error(`That name is taken by ${taken.file}. Choose another.`)
  }

  async function ask(query: Hints): Promise<Guess> {
    if (combination) return { turtle: await combinationText(name, combination), doubts: [] }
    if (protocol) return post(`guess?${new URLSearchParams(query)}`, { name, kind, protocol, format })
    return guessFromFile(upload, { ...query, name, ...(format && { format: JSON.stringify(format) }) })
  }

  /** A new guess keeps the changes that were made to the last one. */
  async function guess(given: Hints, sample: 'new' | 'kept') {
    const hints = guessed?.address === addressOf(source) ? given : {}
    const answer = await ask({ ...hints, sample })
    const text = guessed
      ? await merged(file, guessed.turtle, await draft.settled(), answer.turtle, true)
      : answer.turtle
    await draft.setText(text, { keepsComments: false })
    setGuessed({ ...answer, name, source: identityOf(source), address: addressOf(source), hints })
    setAnswers(hints)
  }

  async function takeName() {
    await checkName()
    if (!guessed || guessed.name === name) return
    const rename = (text: string) => renamed(file, text, guessed.name, name)
    const turtle = await rename(guessed.turtle)
    await draft.setText(await rename(await draft.settled()), { keepsComments: false })
    setGuessed({ ...guessed, name, turtle })
  }

  /** An answer that is typed counts, however its step is left. */
  const takeAnswers = async () => isAnswered && guess(answers, 'kept')

  async function next() {
    if (at >= 2) await takeAnswers()
    if (step === 'Publish')
      return save({ file, text: await draft.settled(), headers: { 'if-none-match': '*' } })
    if (step === 'Kind') await takeName()
    if (step === 'Source' && !isGuessed) await guess(answers, 'new')
    setStep(steps[at + 1])
  }

  const goTo = (other: StepName) =>
    action.run(async () => {
      if (at >= 2) await takeAnswers()
      setStep(other)
    })

  const edit = (change: () => void) => {
    change()
    setSource({ ...source })
  }
  const captions: Partial<Record<StepName, string>> = {
    Source: isGuessed || combination ? 'Next' : action.isBusy ? 'Sampling…' : 'Take a sample',
    Publish: kind === 'DataStream' ? 'Save and start' : 'Save',
  }
  const doubts = guessed && (
    <Doubts
      doubts={guessed.doubts}
      answers={answers}
      isAnswered={isAnswered}
      isBusy={action.isBusy}
      onAnswers={setAnswers}
      onApply={() => action.run(takeAnswers)}
      onChecked={() => setGuessed({ ...guessed, doubts: [] })}
    />
  )
  const actions = (
    <>
      {at > 0 && (
        <button type="button" onClick={() => goTo(steps[at - 1])}>
          Back
        </button>
      )}
      {step === 'Source' && isGuessed && !combination && (
        <button
          type="button"
          disabled={action.isBusy}
          onClick={() =>
            action.run(async () => {
              await guess(answers, 'new')
              setStep('Sample')
            })
          }
        >
          Take a new sample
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
      steps={steps}
      step={step}
      canGoTo={(other) => isGuessed || steps.indexOf(other) <= at}
      onStep={goTo}
      onSubmit={() => action.run(next)}
      isChanged={name !== ''}
      subject={JSON.stringify([step, name, identityOf(source), answers, draft.text])}
      note={step === 'Publish' && <SaveEffects file={file} text={draft.text} isNew />}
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
                kind={combination ? 'Combination' : kind}
                onName={setName}
                onKind={(other) =>
                  setSource(
                    other === 'Combination'
                      ? { kind: 'DataSet', combination: { sensors: [], how: 'Union' } }
                      : { kind: other, protocol: protocolFor(other) },
                  )
                }
              />
            ) : combination ? (
              <NewCombination
                value={combination}
                onValue={(other) => setSource({ kind, combination: other })}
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
            {step === 'Source' && !combination && !isTyped(protocol, forms) && (
              <FormatChoice format={format} onFormat={(other) => setSource({ ...source, format: other })} />
            )}
          </EditingContext.Provider>
          {step === 'Source' && kind === 'DataStream' && !isGuessed && !isTyped(protocol, forms) && (
            <p class="quiet">
              A sample waits ten seconds for the first message, so have the device send one in that time.
            </p>
          )}
        </div>
      )}
    </Frame>
  )
}

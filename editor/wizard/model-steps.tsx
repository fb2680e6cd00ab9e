// The steps that edit a model: its forms on one side, and their result on the other.
import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import type { Forms } from '../api.ts'
import { EditingContext } from '../forms/context.ts'
import { Select } from '../forms/inputs.tsx'
import { Field, ruleOf } from '../forms/node-form.tsx'
import { describeSensors } from '../model/combination.ts'
import { has, kindOf, type Node, nameOf, resolve, SC, setValues, termOf, valuesOf } from '../model/tree.ts'
import { useLoaded } from '../ui/hooks.ts'
import { Notice } from '../ui/parts.tsx'
import { SavedCombination } from './combination-step.tsx'
import { ResultPane } from './result-pane.tsx'
import { SampleStep } from './sample-step.tsx'
import { SensorStep } from './sensor-step.tsx'
import { SourceStep } from './source-steps.tsx'
import type { Draft } from './use-draft.ts'

export const STEPS = ['Kind', 'Source', 'Sample', 'Sensor', 'Publish'] as const
export type StepName = (typeof STEPS)[number]

function rawBehind(node: Node | undefined, nodes: Node[], hops = 0): Node | undefined {
  if (!node || has(node, 'protocol')) return node
  return hops < 50 ? rawBehind(resolve(valuesOf(node, `${SC}source`)[0], nodes), nodes, hops + 1) : undefined
}

function StepForm({
  step,
  sensor,
  draft,
  file,
  forms,
}: {
  step: StepName
  sensor: Node
  draft: Draft
  file: string
  forms: Forms
}) {
  const nodes = draft.tree?.nodes ?? []
  const raw = rawBehind(sensor, nodes)
  if (step === 'Sensor') return <SensorStep sensor={sensor} />
  if (step === 'Publish') {
    return (
      <>
        <h2>Where do the events go?</h2>
        <div class="fields">
          <Field node={sensor} rule={ruleOf(forms[`${SC}VirtualSensor`], 'sink')} />
        </div>
        {!has(sensor, 'sink') && (
          <p class="quiet">
            With no sink, events go to the sensors that read this one, or else to the server's standard
            output.
          </p>
        )}
      </>
    )
  }
  if (step === 'Source' && (!raw || valuesOf(sensor, `${SC}source`).length > 1))
    return <SavedCombination sensor={sensor} />
  if (step === 'Sample' || !raw)
    return <SampleStep raw={raw} live={{ file, sensor: nameOf(sensor), text: draft.text }} />
  const kind = kindOf(raw)
  const onProtocol = (protocol?: Node) =>
    draft.edit(() => setValues(raw, `${SC}protocol`, protocol ? [protocol] : []))
  return (
    <SourceStep
      kind={kind}
      protocol={resolve(valuesOf(raw, `${SC}protocol`)[0], nodes)}
      onProtocol={onProtocol}
    />
  )
}

export function ModelSteps(props: {
  step: StepName
  draft: Draft
  file: string
  forms: Forms
  doubts?: ComponentChildren
  sensor?: string
}) {
  const { step, draft, file, forms, doubts } = props
  const [chosen, setChosen] = useState(props.sensor)
  const nodes = draft.tree?.nodes ?? []
  const sensors = nodes.filter((node) => has(node, 'source'))
  const sensor = sensors.find((each) => nameOf(each) === chosen) ?? sensors.at(-1)
  const foreignIris = (sensor ? valuesOf(sensor, `${SC}source`) : []).flatMap((source) =>
    resolve(source, nodes) ? [] : (termOf(source) ?? []),
  )
  const { value: foreign } = useLoaded((signal) => describeSensors(foreignIris, signal), [foreignIris.join()])

  return (
    <div class="workbench">
      <div class="panel">
        {sensors.length > 1 && (
          <div class="field narrow">
            <label for="sensor">Sensor in this file</label>
            <Select
              id="sensor"
              value={nameOf(sensor)}
              options={sensors.map((each) => [nameOf(each), nameOf(each)])}
              onChoice={setChosen}
            />
          </div>
        )}
        {draft.isGuarded && (
          <Notice tone="warning">
            <p>
              A change in the forms writes the file anew. Every statement is kept, but its comments are lost.
              The Turtle tab keeps them.
            </p>
            <button type="button" onClick={draft.allowForms}>
              Use the forms anyway
            </button>
          </Notice>
        )}
        {(step === 'Sample' || step === 'Sensor') && doubts}
        {!sensor && (
          <Notice tone="info">The forms need a virtual sensor in valid Turtle. Use the Turtle tab.</Notice>
        )}
        <EditingContext.Provider
          value={{ forms, nodes, foreign, prefixes: draft.tree?.prefixes, edit: draft.edit }}
        >
          <fieldset disabled={draft.isGuarded}>
            {sensor && <StepForm step={step} sensor={sensor} draft={draft} file={file} forms={forms} />}
          </fieldset>
        </EditingContext.Provider>
      </div>
      <ResultPane draft={draft} file={file} sensor={nameOf(sensor)} />
    </div>
  )
}

// The steps before there is a model: what kind of data it is, and where it comes from.
import { useId } from 'preact/hooks'
import type { Form, Forms } from '../api.ts'
import { useEditing } from '../forms/context.ts'
import { Select } from '../forms/inputs.tsx'
import { formOf, NodeForm, ruleOf } from '../forms/node-form.tsx'
import { type Node, nodeOfType, SC, setValues, text } from '../model/tree.ts'
import { inFormWords } from '../ui/wording.ts'
import { labelOf } from '../ui/words.ts'

export type Kind = 'DataStream' | 'DataSet'

const KINDS = [
  [
    'DataStream',
    'Stream',
    'A device or service that keeps sending. It starts by itself and runs until you stop it.',
  ],
  ['DataSet', 'Data set', 'An export or a history that has an end. It waits until someone replays it.'],
  ['Combination', 'Combination', 'Sensors that are here already, brought together as one.'],
] as const

function Choice(props: { group: string; title: string; help?: string; isChosen: boolean; onChoice(): void }) {
  return (
    <label class="choice">
      <input type="radio" name={props.group} checked={props.isChosen} onChange={props.onChoice} />
      <strong>{props.title}</strong>
      {props.help && <span>{props.help}</span>}
    </label>
  )
}

export function Choices<Option extends string>(props: {
  label: string
  options: readonly (readonly [option: Option, title: string, help: string])[]
  chosen: Option
  onChoice(option: Option): void
}) {
  const group = useId()
  return (
    <div class="choices" role="radiogroup" aria-label={props.label}>
      {props.options.map(([option, title, help]) => (
        <Choice
          key={option}
          group={group}
          title={title}
          help={help}
          isChosen={option === props.chosen}
          onChoice={() => props.onChoice(option)}
        />
      ))}
    </div>
  )
}

export function KindStep(props: {
  name: string
  kind: Kind | 'Combination'
  onName(name: string): void
  onKind(kind: Kind | 'Combination'): void
}) {
  return (
    <>
      <h2>What are you connecting?</h2>
      <Choices label="Kind of data" options={KINDS} chosen={props.kind} onChoice={props.onKind} />
      <div class="field narrow">
        <label for="name">Name</label>
        <input
          id="name"
          type="text"
          required
          pattern="[A-Za-z][A-Za-z0-9_\-]*"
          placeholder="wellhead"
          autocomplete="off"
          aria-describedby="name-help"
          value={props.name}
          onInput={({ currentTarget }) => props.onName(currentTarget.value)}
        />
        <p class="help" id="name-help">
          Names the sensor and its file. Letters, digits, - and _, starting with a letter.
        </p>
      </div>
    </>
  )
}

function protocolsFor(kind: Kind, forms: Forms): string[] {
  const all = ruleOf(forms[SC + kind], 'protocol').classes as string[]
  return all
    .filter((iri) => kind === 'DataStream' || !forms[iri].endless)
    .sort((a, b) => labelOf(forms[a].label).localeCompare(labelOf(forms[b].label), 'en'))
}

export const isTyped = (protocol: Node | undefined, forms: Forms) =>
  protocol && formOf(protocol, protocolsFor('DataStream', forms), forms)?.typed

export function newProtocol(form: Form, kind: Kind): Node {
  const node = nodeOfType(form.type)
  for (const [term, value] of Object.entries((kind === 'DataStream' && form.streamTerms) || {}))
    setValues(node, ruleOf(form, term).iri, [text(value)])
  return node
}

/** The input is made anew when the user comes back to this step. */
function showChosen(input: HTMLInputElement | null, file?: File): void {
  if (!input || !file || input.files?.[0] === file) return
  const chosen = new DataTransfer()
  chosen.items.add(file)
  input.files = chosen.files
}

interface SourceProps {
  kind: Kind
  /** Absent when a file is to be uploaded. */
  protocol?: Node
  onProtocol(protocol?: Node): void
  upload?: File
  /** Absent when there is a model already, whose source cannot be an upload. */
  onUpload?(file?: File): void
}

export function SourceStep({ kind, protocol, upload, onProtocol, onUpload }: SourceProps) {
  const { forms } = useEditing()
  const classes = protocolsFor(kind, forms)
  const form = protocol && formOf(protocol, classes, forms)
  return (
    <>
      <h2>Where does the data come from?</h2>
      <div class="choices compact" role="radiogroup" aria-label="Protocol">
        {onUpload && kind === 'DataSet' && (
          <Choice
            group="protocol"
            title="Upload"
            isChosen={!protocol}
            onChoice={() => onProtocol(undefined)}
          />
        )}
        {classes.map((iri) => (
          <Choice
            key={iri}
            group="protocol"
            title={labelOf(forms[iri].label)}
            isChosen={iri === form?.iri}
            onChoice={() => onProtocol(newProtocol(forms[iri], kind))}
          />
        ))}
      </div>
      {form && <p class="quiet">{inFormWords(form.help)}</p>}
      {protocol && form && <NodeForm key={form.iri} node={protocol} form={form} />}
      {!protocol && onUpload && (
        <div class="field narrow">
          <label for="upload">File</label>
          <input
            id="upload"
            type="file"
            ref={(input) => showChosen(input, upload)}
            onChange={({ currentTarget }) => onUpload(currentTarget.files?.[0])}
          />
          <p class="help">CSV, Excel, JSON, XML or Parquet. It is saved in the served folder, under data/.</p>
        </div>
      )}
    </>
  )
}

/** The built-in formats are told from the sample. A plugin's has to be named. */
export function FormatChoice({ format, onFormat }: { format?: Node; onFormat(format?: Node): void }) {
  const { forms } = useEditing()
  const id = useId()
  const all = ruleOf(forms[`${SC}DataSet`], 'format').classes as string[]
  const classes = all.filter((iri) => !iri.startsWith(SC))
  if (classes.length === 0) return null
  const form = format && formOf(format, classes, forms)
  return (
    <>
      <div class="field narrow">
        <label for={id}>Format</label>
        <Select
          id={id}
          value={form?.iri ?? ''}
          options={[
            ['', 'Tell from the sample'],
            ...classes.map((iri) => [iri, labelOf(forms[iri].label)] as const),
          ]}
          onChoice={(iri) => onFormat(iri ? nodeOfType(forms[iri].type) : undefined)}
        />
        {form && <p class="help">{form.help}</p>}
      </div>
      {format && form && <NodeForm key={form.iri} node={format} form={form} />}
    </>
  )
}

// Forms that come from the ontology: a class's terms, their kinds of value, their defaults and their help.
import { useId, useMemo, useState } from 'preact/hooks'
import type { Form, Forms, TermRule } from '../api.ts'
import {
  has,
  iri,
  kindOf,
  localName,
  type Node,
  nodeOfType,
  resolve,
  SC,
  setValues,
  TYPE,
  termOf,
  text,
  type Value,
  valuesOf,
} from '../model/tree.ts'
import { captionOf, inFormWords } from '../ui/wording.ts'
import { labelOf } from '../ui/words.ts'
import { useEditing } from './context.ts'
import { FileButton } from './file-button.tsx'
import { Select } from './inputs.tsx'
import { TableUpload } from './table-upload.tsx'
import { isSecret, TermInput } from './term-input.tsx'
import { uploadFile } from './uploads.ts'

/** These hold properties, which have a table of their own. */
const STRUCTURE_TERMS = ['schema', 'items', 'elements']

/** Shown from the start wherever they apply, since so many need them. */
const USUAL_TERMS = [
  'interval',
  'unitId',
  'username',
  'password',
  'auth',
  'token',
  'caFile',
  'tableName',
  'for',
]

const PLAIN_SECRET =
  'It is saved in the model file as typed. To keep it out, write ${NAME}, and have the server started with that variable.'

/** The class that a node says it is, else the one that takes most of its terms. */
export function formOf(node: Node, classes: string[], forms: Forms): Form {
  const types = valuesOf(node, TYPE).map(termOf)
  const fit = ({ type, terms }: Form) =>
    (types.includes(type) ? 1000 : 0) + terms.filter((rule) => valuesOf(node, rule.iri).length > 0).length
  return classes.map((each) => forms[each]).sort((a, b) => fit(b) - fit(a))[0]
}

export const ruleOf = ({ terms }: Form, name: string) => terms.find((rule) => rule.name === name) as TermRule

/** Makes it one of another class. Our terms and a plugin's go with the old class; those of other vocabularies stay. */
function retype(node: Node, old: Form, form: Form): void {
  const own = [old.iri, ...old.terms.map((rule) => rule.iri)]
  function isOurs(predicate: string, value: Value) {
    const term = (predicate === TYPE ? termOf(value) : predicate) ?? ''
    return term.startsWith(SC) || own.includes(term)
  }
  node.statements = [
    ...nodeOfType(form.type).statements,
    ...node.statements.filter(([predicate, value]) => !isOurs(predicate, value)),
  ]
}

function NestedNode({
  value,
  rule,
  id,
  onValue,
}: {
  value?: Value
  rule: TermRule
  id?: string
  onValue(value?: Value): void
}) {
  const { forms, nodes, edit } = useEditing()
  const classes = rule.classes as string[]
  const node = resolve(value, nodes)
  if (value && !node)
    return <p class="quiet">{localName(termOf(value) ?? '')} is described in another file.</p>
  const form = node && formOf(node, classes, forms)
  const hasKinds = classes.length > 1 || rule.name === 'agent'
  const options = classes
    .map((each) => [each, hasKinds ? labelOf(forms[each].label) : 'On'] as const)
    .sort(([, a], [, b]) => (classes.length > 5 ? a.localeCompare(b, 'en') : 0))

  function onChoice(choice: string) {
    if (node && form && choice) edit(() => retype(node, form, forms[choice]))
    else onValue(choice ? nodeOfType(forms[choice].type) : undefined)
  }

  const none = ['', rule.name === 'format' ? 'Default' : hasKinds ? 'None' : 'Off'] as const
  return (
    <div class={node && 'nested'}>
      <Select
        id={id}
        aria-label={id ? undefined : `Further ${rule.name}`}
        value={form?.iri ?? ''}
        options={rule.required ? options : [none, ...options]}
        onChoice={onChoice}
      />
      {node && form && <p class="help">{inFormWords(form.help)}</p>}
      {node && form && <NodeForm key={form.iri} node={node} form={form} />}
    </div>
  )
}

function NodesInput({ node, rule, id, label }: { node: Node; rule: TermRule; id: string; label: string }) {
  const { forms, nodes, edit } = useEditing()
  const values = valuesOf(node, rule.iri)
  const setAt = (at: number) => (value?: Value) =>
    edit(() => setValues(node, rule.iri, values.toSpliced(at, 1, ...(value ? [value] : []))))
  if (rule.classes?.some((each) => /(DataSet|VirtualSensor)$/.test(each))) {
    const isTable = rule.classes.every((each) => each === `${SC}DataSet`)
    const fits = (each: Node) => each !== node && (isTable ? kindOf(each) === 'DataSet' : has(each, 'source'))
    const options = nodes.flatMap((each) =>
      each.id && fits(each) ? [[each.id, localName(each.id)] as const] : [],
    )
    const choose = (name: string) => setAt(0)(name ? iri(name) : undefined)
    return (
      <>
        <Select id={id} value={termOf(values[0]) ?? ''} options={[['', '—'], ...options]} onChoice={choose} />
        {isTable && <TableUpload label={label} onTable={choose} />}
      </>
    )
  }
  const slots = rule.single || values.length === 0 ? [values[0]] : values
  return (
    <>
      {slots.map((value, i) => (
        <NestedNode key={i} id={i === 0 ? id : undefined} value={value} rule={rule} onValue={setAt(i)} />
      ))}
      {!rule.single && values.length > 0 && (
        <button
          type="button"
          class="link"
          onClick={() => setAt(values.length)(nodeOfType(forms[rule.classes?.[0] ?? '']?.type))}
        >
          Add another {labelOf(rule.name).toLowerCase()}
        </button>
      )}
    </>
  )
}

export function Field({
  node,
  rule,
  label = captionOf(rule.name),
}: {
  node: Node
  rule: TermRule
  label?: string
}) {
  const id = useId()
  const { edit } = useEditing()
  const values = valuesOf(node, rule.iri)
  // A term that takes a number or a node is typed as a number, unless the model's text has the node.
  const takesNodes = rule.classes && (!rule.kind || values.some((value) => 'statements' in value))
  const isOpenNode = takesNodes && values.length > 0
  const isPlainSecret = isSecret(rule) && values.some((value) => !termOf(value)?.includes('{'))
  async function upload(file: File) {
    const path = await uploadFile(file)
    edit(() => setValues(node, rule.iri, [text(path)]))
  }
  return (
    <div
      class={`field ${isOpenNode || rule.kind === 'UrlValue' || ['path', 'query', 'compute'].includes(rule.name) || (rule.choices && !rule.single) ? 'wide' : ''}`}
    >
      <label for={id}>
        {label}
        {rule.required && <span aria-hidden="true"> *</span>}
      </label>
      {takesNodes ? (
        <NodesInput node={node} rule={rule} id={id} label={label} />
      ) : (
        <TermInput node={node} rule={rule} id={id} aria-describedby={`${id}-help`} />
      )}
      {rule.kind === 'FileValue' && rule.name !== 'path' && (
        <FileButton caption="Upload…" label={label} onFile={upload} />
      )}
      {!isOpenNode && (
        <p class="help" id={`${id}-help`}>
          {isPlainSecret ? PLAIN_SECRET : inFormWords(rule.help)}
        </p>
      )}
    </div>
  )
}

interface Props {
  node: Node
  form: Form
  /** The names of terms that are shown from the start, beside those that are required or stated. */
  featured?: string[]
  /** The names of terms that are shown elsewhere. */
  except?: string[]
}

export function NodeForm({ node, form, featured = USUAL_TERMS, except = [] }: Props) {
  const [isExpanded, setExpanded] = useState(false)
  const rules = form.terms.filter(({ name }) => ![...STRUCTURE_TERMS, ...except].includes(name))
  // An address comes before what is at it, though the ontology has it on a more general class.
  rules.sort((a, b) => Number(b.name === 'url') - Number(a.name === 'url'))
  // Worked out once, so that a field does not move when it is filled in or emptied.
  const first = useMemo(
    () =>
      rules.filter(
        (rule) => rule.required || featured.includes(rule.name) || valuesOf(node, rule.iri).length > 0,
      ),
    [node, form],
  )
  const rest = rules.filter((rule) => !first.includes(rule))
  const isFolded = rest.length > 2 && !isExpanded
  return (
    <div class="fields">
      {[...first, ...(isFolded ? [] : rest)].map((rule) => (
        <Field key={rule.iri} node={node} rule={rule} />
      ))}
      {rest.length > 2 && (
        <button
          type="button"
          class="link wide"
          aria-expanded={isExpanded}
          onClick={() => setExpanded(!isExpanded)}
        >
          {isExpanded ? 'Fewer options' : `${rest.length} more options`}
        </button>
      )}
    </div>
  )
}

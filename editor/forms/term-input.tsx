import type { TermRule } from '../api.ts'
import {
  iri,
  iriValue,
  literal,
  localName,
  type Node,
  pairValue,
  pathValue,
  setValues,
  spell,
  spellPair,
  spellPath,
  stated,
  termOf,
  text,
  UNIT,
  type Value,
  valuesOf,
} from '../model/tree.ts'
import { labelOf } from '../ui/words.ts'
import { useEditing } from './context.ts'
import { DurationInput, type Labelling, Select, TextInput } from './inputs.tsx'
import { UnitPicker } from './unit-picker.tsx'

const TYPED_KINDS = ['NumberValue', 'IntegerValue', 'LiteralValue']
const PLACEHOLDERS: Record<string, string> = {
  SecretValue: '${VARIABLE}',
  ListValue: '0 = stopped',
  PathValue: 'name, or outer / inner',
}

const UNSTATED: Record<string, string> = {
  runtimeType: 'Implied',
  functionality: 'Value',
  binaryType: 'Uint16',
}

export const isSecret = ({ kind, name }: TermRule) =>
  kind === 'SecretValue' && /password|secret|token/i.test(name)

function codecFor(
  kind = '',
  prefixes: Record<string, string> = {},
): { read(value: Value): string; write(typed: string): Value } {
  if (kind === 'PathValue') return { read: spellPath, write: pathValue }
  if (kind === 'ListValue') return { read: spellPair, write: pairValue }
  if (TYPED_KINDS.includes(kind)) return { read: spell, write: literal }
  const isIri = (typed: string) =>
    kind === 'IriValue' || kind === 'NodeValue' || (kind === 'RefreshValue' && typed.includes(':'))
  return {
    read: (value) => termOf(value) ?? '',
    write: (typed) => (isIri(typed) ? iriValue(typed, prefixes) : text(typed)),
  }
}

interface Props extends Labelling {
  node: Node
  rule: TermRule
  /** For a unit, the one that the value arrives in. */
  like?: string
}

/** The input for a term whose values are not nodes, as its shape asks for it. */
export function TermInput({ node, rule, like, ...labelling }: Props) {
  const { edit, prefixes } = useEditing()
  const { kind, choices, members, single, fallback } = rule
  const values = valuesOf(node, rule.iri).flatMap((value) =>
    'members' in value && kind !== 'PathValue' ? value.members : value,
  )
  const first = termOf(values[0]) ?? ''
  const set = (next: Value[]) =>
    edit(() => setValues(node, rule.iri, members && next.length > 0 ? [{ members: next }] : next))
  const choiceOf = (value: string) => (value.includes(':') ? iri(value) : literal(value))

  if (choices && !single) {
    const chosen = values.map(termOf)
    const toggle = (choice: string) =>
      set(
        choices.flatMap((each) =>
          chosen.includes(each.iri) !== (each.iri === choice) ? choiceOf(each.iri) : [],
        ),
      )
    return (
      <fieldset class="chips" {...labelling}>
        {choices.map((choice) => (
          <label key={choice.iri} title={choice.help}>
            <input
              type="checkbox"
              checked={chosen.includes(choice.iri)}
              onChange={() => toggle(choice.iri)}
            />
            {labelOf(localName(choice.iri))}
          </label>
        ))}
      </fieldset>
    )
  }
  if (choices || kind === 'BooleanValue') {
    const options =
      choices?.map((choice) => [choice.iri, labelOf(localName(choice.iri))] as const) ??
      ([
        ['true', 'Yes'],
        ['false', 'No'],
      ] as const)
    const usual = options.find(([value]) => value === fallback)?.[1]
    const isText = choices?.some((choice) => /^\d\.\d\.\d$/.test(choice.iri))
    const onChoice = (value: string) => set(value ? [isText ? text(value) : choiceOf(value)] : [])
    return (
      <Select
        {...labelling}
        value={first}
        options={[['', usual ? `${usual} (default)` : (UNSTATED[rule.name] ?? '—')], ...options]}
        onChoice={onChoice}
      />
    )
  }
  if (kind === 'UnitValue') {
    return (
      <UnitPicker
        {...labelling}
        unit={first.replace(UNIT, '') || undefined}
        like={like}
        onUnit={(unit) => set(unit ? [iri(UNIT + unit)] : [])}
      />
    )
  }

  const { read, write } = codecFor(members?.kind ?? kind, prefixes)
  const isMany = !single || members !== undefined
  const onText = (typed: string) => set((isMany ? typed.split('\n') : [typed]).filter(Boolean).map(write))
  const reference = values.find((value) => 'statements' in value)
  const placeholder =
    (reference ? `= ${stated(reference, 'from') ?? '…'}` : fallback) ??
    rule.example ??
    PLACEHOLDERS[members?.kind ?? kind ?? ''] ??
    (isMany ? 'One on each line' : undefined)
  const Input = kind === 'DurationValue' || kind === 'PeriodValue' ? DurationInput : TextInput
  // A one-line input would drop the line breaks of a text.
  const isLong = ['query', 'body'].includes(rule.name) || first.includes('\n')
  const lines = isMany ? Math.max(1, values.length) : isLong ? 3 : undefined
  return (
    <Input
      {...labelling}
      value={values.map(read).join('\n')}
      onText={onText}
      placeholder={placeholder}
      isNumber={TYPED_KINDS.includes(kind ?? '') && !['value', 'default', 'missingValue'].includes(rule.name)}
      isMasked={isSecret(rule) && !/^[${]/.test(first)}
      {...(lines && { lines })}
      {...(kind === 'PeriodValue' && { hasMonths: true })}
    />
  )
}

import type { Check } from '../../agents/filter.ts'
import type { Target } from '../../agents/transform.ts'
import type { Leaf } from '../../core/schema.ts'
import type { InvalidValuePolicy } from '../../model/model.ts'
import type { Binding, Draft } from '../draft.ts'
import { describeSpecification, type Rule, rulesOf } from '../specifications.ts'
import { applyBindings } from './values.ts'

const CONSEQUENCES = { Drop: 'the event is dropped', SetNull: 'it becomes null', Flag: 'it is flagged' }

function policyOf({ sensor }: Draft, binding?: Binding, stated?: InvalidValuePolicy): InvalidValuePolicy {
  const policy = stated ?? binding?.property?.onInvalid ?? sensor.onInvalid
  return policy === 'SetNull' && binding?.leaf.required ? 'Drop' : policy
}

export function planFilter(draft: Draft): void {
  const { sensor, upstream, bindings, problems } = draft
  const checks: Check[] = []

  function add(
    tested: Target,
    leaf: Leaf,
    { specification, because }: Rule,
    policy: InvalidValuePolicy,
    binding?: Binding,
  ) {
    const affects = binding ? { name: binding.name, column: binding.column } : tested
    const check = { ...tested, specification, isTime: leaf.type === 'dateTime', policy, affects }
    checks.push(check)
    draft.checked.add(sensor)
    if (binding?.property) draft.checked.add(binding.property)
    // What is computed from a value that is set to null would be wrong, and look right.
    for (const { name, column, leaf: computed, operands } of policy === 'SetNull' ? bindings : []) {
      if (operands?.includes(binding as Binding))
        checks.push({ ...check, policy: computed.required ? 'Drop' : 'SetNull', affects: { name, column } })
    }
    draft.note(
      'filter',
      `${tested.name} ${describeSpecification(specification, leaf)}, or ${CONSEQUENCES[policy]}`,
      because,
    )
  }

  // A raw range is tested on a helper column that keeps the value in its raw unit.
  for (const { name, leaf, property, rule } of upstream.raw?.rules ?? []) {
    const users = bindings.filter(({ from }) => from?.column === leaf.column)
    for (const binding of users.length > 0 ? users : [undefined]) {
      const policy = policyOf(draft, binding, property.onInvalid)
      const column = draft.addColumn(
        binding && policy !== 'Drop' ? binding.source : { from: leaf.column, picks: [] },
      )
      add({ name, column }, leaf, rule, policy, binding)
    }
  }

  for (const binding of bindings) {
    const { name, column, leaf, property } = binding
    if (!property || property.previous !== undefined) continue
    const policy = policyOf(draft, binding)
    const rules = rulesOf(property, leaf, problems)
    for (const rule of rules) add({ name, column }, leaf, rule, policy, binding)
    if (policy !== 'Flag') binding.leaf = { ...leaf, promised: rules[0]?.specification }
    if (property.onInvalid === 'SetNull' && leaf.required) {
      problems.add(property, 'onInvalid', 'a required value cannot be set to null. Use sc:Drop or sc:Flag')
    }
  }

  applyBindings(draft)
  if (checks.length === 0) return
  if (sensor.onInvalid === 'Flag' || checks.some(({ policy }) => policy === 'Flag')) addFlags(draft)
  draft.steps.push({ kind: 'filter', checks, flagColumn: draft.flagColumn })
}

export function addFlags(draft: Draft): void {
  draft.flagColumn = draft.addColumn({ constant: null })
  const items: Leaf = { kind: 'leaf', column: draft.flagColumn, depth: 1, type: 'string', required: true }
  draft.appendField('invalid', { kind: 'list', items }, 'the list of flagged values')
}

/** Runs once the sources are united, since a range in any one of them gives `sc:onInvalid` an effect. */
export function checkOnInvalid({ sensor, bindings, checked, problems }: Draft): void {
  const properties = bindings.flatMap(({ property }) => property ?? [])
  const sound = properties.filter((property) => !problems.isMisread(property))
  if (!checked.has(sensor) && sound.length === properties.length && problems.findings.length === 0)
    problems.noEffect(sensor, ['onInvalid'], 'when no property has a range or a list of values')
  for (const property of sound) {
    if (!checked.has(property) && property.previous === undefined)
      problems.noEffect(property, ['onInvalid'], 'without a range or a list of values')
  }
}

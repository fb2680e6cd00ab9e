import type { Check } from '../../agents/filter.ts'
import type { Target } from '../../agents/transform.ts'
import type { Leaf } from '../../core/schema.ts'
import type { InvalidValuePolicy } from '../../model/model.ts'
import { type Binding, comesLater, type Draft } from '../draft.ts'
import { describeSpecification, type Rule, rulesOf } from '../specifications.ts'
import { applyBindings } from './values.ts'

const CONSEQUENCES = { Drop: 'the event is dropped', SetNull: 'it becomes null', Flag: 'it is flagged' }

export function policyOf(
  { sensor }: Draft,
  binding?: Binding,
  stated?: InvalidValuePolicy,
): InvalidValuePolicy {
  const policy = stated ?? binding?.property?.onInvalid ?? sensor.onInvalid
  return policy === 'SetNull' && binding?.leaf.required ? 'Drop' : policy
}

/** Gathers the checks of one filter step. */
class FilterPlanner {
  private readonly checks: Check[] = []
  private readonly draft: Draft

  constructor(draft: Draft) {
    this.draft = draft
  }

  /** A raw range is tested on a helper column that keeps the value in its raw unit. */
  addRawRules(): this {
    const { draft } = this
    for (const { name, leaf, property, rule } of draft.upstream.raw?.rules ?? []) {
      const users = draft.bindings.filter(({ from }) => from?.column === leaf.column)
      for (const binding of users.length > 0 ? users : [undefined]) {
        const policy = policyOf(draft, binding, property.onInvalid)
        const source = binding && policy !== 'Drop' ? binding.source : { from: leaf.column, picks: [] }
        this.add({ name, column: draft.addColumn(source) }, leaf, rule, policy, binding)
      }
    }
    return this
  }

  addOwnRules(bindings: readonly Binding[]): this {
    const { draft } = this
    for (const binding of bindings) {
      const { name, column, leaf, property } = binding
      if (!property) continue
      const policy = policyOf(draft, binding)
      const rules = rulesOf(property, leaf, draft.problems)
      for (const rule of rules) this.add({ name, column }, leaf, rule, policy, binding)
      if (policy !== 'Flag') binding.leaf = { ...leaf, promised: rules[0]?.specification }
      if (property.onInvalid === 'SetNull' && leaf.required)
        draft.problems.add(
          property,
          'onInvalid',
          'a required value cannot be set to null. Use sc:Drop or sc:Flag',
        )
    }
    return this
  }

  finish(flagsLater = false): void {
    const { draft, checks } = this
    applyBindings(draft)
    if (checks.length === 0 && !flagsLater) return
    const flags =
      flagsLater || draft.sensor.onInvalid === 'Flag' || checks.some(({ policy }) => policy === 'Flag')
    if (flags && draft.flagColumn === undefined) addFlags(draft)
    draft.steps.push({ kind: 'filter', checks, flagColumn: draft.flagColumn })
  }

  private add(tested: Target, leaf: Leaf, rule: Rule, policy: InvalidValuePolicy, binding?: Binding): void {
    const { draft, checks } = this
    const { specification, because } = rule
    const affects = binding ? { name: binding.name, column: binding.column } : tested
    const check = { ...tested, specification, isTime: leaf.type === 'dateTime', policy, affects }
    checks.push(check)
    draft.checked.add(draft.sensor)
    if (binding?.property) draft.checked.add(binding.property)
    const text = `${tested.name} ${describeSpecification(specification, leaf)}, or ${CONSEQUENCES[policy]}`
    draft.note('filter', text, because, tested.name)

    // What is computed from a value that is set to null would be wrong, and look right.
    for (const { name, column, leaf: computed, operands } of policy === 'SetNull' ? draft.bindings : []) {
      if (operands?.includes(binding as Binding))
        checks.push({ ...check, policy: computed.required ? 'Drop' : 'SetNull', affects: { name, column } })
    }
  }
}

/** Before a pivot, for each record by itself. */
export const planRawFilter = (draft: Draft) => new FilterPlanner(draft).addRawRules().finish()

/** An increase or an agent's value is not known yet, but the column for its flag has to be laid out now. */
export function planFilter(draft: Draft): void {
  const { sensor, bindings, problems } = draft
  const willFlag = (binding: Binding) =>
    binding.property !== undefined &&
    comesLater(binding) &&
    [sensor.onInvalid, policyOf(draft, binding)].includes('Flag') &&
    rulesOf(binding.property, binding.leaf, problems).length > 0
  const planner = new FilterPlanner(draft)
  if (!sensor.pivot) planner.addRawRules()
  planner.addOwnRules(bindings.filter((binding) => !comesLater(binding)))
  planner.finish(bindings.some(willFlag))
}

export const planLaterFilter = (draft: Draft, bindings: readonly Binding[]) =>
  new FilterPlanner(draft).addOwnRules(bindings).finish()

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

import { fact } from '../../core/facts.ts'
import type { Leaf } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import type { InvalidValuePolicy } from '../../model/model.ts'
import type { Binding, Described } from '../../plan/binding.ts'
import { copyOfColumn } from '../../plan/columns.ts'
import type { Draft } from '../../plan/draft.ts'
import { describeSpecification, type Rule, rulesOf, SIGNS } from '../../plan/specifications.ts'
import type { StepDefinition, Task } from '../../plan/step.ts'
import type { Target } from '../../scalars/transform.ts'
import { applyBindings } from '../convert/index.ts'
import type { Check, FilterStep, Limit } from './agent.ts'
import { createFilterAgent } from './agent.ts'
import { areLimitsKnown, checkLimits, limitNames, limitsOf } from './limits.ts'

declare module '../../plan/plan.ts' {
  interface Steps {
    filter: FilterStep
  }
}

/** Any value breaks it. */
const NO_VERDICT = { oneOf: [] }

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
  private readonly toNull?: readonly Binding[]

  /** With `toNull`, it takes only the checks that set one of these to null. */
  constructor(draft: Draft, toNull?: readonly Binding[]) {
    this.draft = draft
    this.toNull = toNull
  }

  private takes(policy: InvalidValuePolicy, binding?: Binding): boolean {
    if (policy !== 'SetNull' || !binding) return !this.toNull
    return !binding.isNulled && (this.toNull?.includes(binding) ?? true)
  }

  /** A raw range is tested on a helper column that keeps the value in its raw unit. */
  addRawRules(): this {
    const { draft } = this
    for (const { name, leaf, property, rule } of draft.upstream.raw?.rules ?? []) {
      const users = draft.bindings.filter(({ from }) => from?.column === leaf.column)
      for (const binding of users.length > 0 ? users : [undefined]) {
        const policy = policyOf(draft, binding, property.onInvalid)
        if (!this.takes(policy, binding)) continue
        const source = binding && policy !== 'Drop' ? binding.source : copyOfColumn(leaf.column)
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
      if (!this.takes(policy, binding)) continue
      const rules = rulesOf(property, leaf, draft.problems)
      for (const rule of rules) this.add({ name, column }, leaf, rule, policy, binding)
      this.addLimits(binding as Described, policy)
      for (const { column: verdict, text: demand, because } of binding.verdicts ?? [])
        this.add(
          { name, column: verdict },
          leaf,
          { specification: NO_VERDICT, demand, because },
          policy,
          binding,
        )
      if (policy !== 'Flag') binding.leaf = { ...binding.leaf, promised: rules[0]?.specification }
      if (property.onInvalid === 'SetNull' && leaf.required)
        draft.problems.add(
          property,
          'onInvalid',
          'a required value cannot be set to null. Use sc:Drop or sc:Flag',
        )
    }
    return this
  }

  /** The bounds that other values give, once those are known. */
  addLimits(binding: Described, policy: InvalidValuePolicy): this {
    const { draft } = this
    const { name, column, leaf, property } = binding
    if (binding.hasMetLimits || !areLimitsKnown(draft, property)) return this
    binding.hasMetLimits = true
    for (const limit of limitsOf(draft, binding)) {
      const rule = { specification: {}, limit, because: causesOf(property, limit.term) }
      this.add({ name, column }, leaf, rule, policy, binding)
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

  private add(
    tested: Target,
    leaf: Leaf,
    rule: Rule & { limit?: Limit; demand?: string },
    policy: InvalidValuePolicy,
    binding?: Binding,
  ): void {
    const { draft, checks } = this
    const { specification, limit, demand, because } = rule
    const affects = binding ? { name: binding.name, column: binding.column } : tested
    const check = {
      ...tested,
      specification,
      limit,
      isTime: leaf.type === 'dateTime',
      isVerdict: demand !== undefined,
      policy,
      affects,
    }
    checks.push(check)
    draft.checked.add(draft.sensor)
    if (binding?.property) draft.checked.add(binding.property)
    const test = limit ? `${SIGNS[limit.term]} ${limit.name}` : describeSpecification(specification, leaf)
    const text = `${tested.name} ${demand ?? test}, or ${CONSEQUENCES[policy]}`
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

/** Tests the values that are known. If a later one will be flagged, the column for flags is laid out now. */
function planFilter(draft: Draft): void {
  const { sensor, bindings, problems } = draft
  const willFlag = (binding: Binding) =>
    binding.property !== undefined &&
    binding.pending.length > 0 &&
    (binding.property.compute === undefined ||
      binding.property.delta !== undefined ||
      draft.testsAwaitedBy(binding).length > 0) &&
    [sensor.onInvalid, policyOf(draft, binding)].includes('Flag') &&
    rulesOf(binding.property, binding.leaf, problems).length + draft.testsAwaitedBy(binding).length > 0
  const limits = bindings.flatMap(({ property }) => (property ? limitNames(property) : []))
  nullInvalid(
    draft,
    bindings.filter((binding) => limits.some((name) => draft.findValue(name) === binding)),
  )
  const planner = new FilterPlanner(draft)
  if (draft.layout === 'source') planner.addRawRules()
  planner.addOwnRules(bindings.filter(({ pending }) => pending.length === 0))
  planner.finish(bindings.some(willFlag))
  draft.isFiltered = true
}

/** Sets the invalid ones of these to null now, for a step that can make something of a missing value. */
export function nullInvalid(draft: Draft, read: readonly Binding[]): void {
  const known = read.filter(({ pending }) => pending.length === 0)
  if (draft.isFiltered || known.length === 0) return
  const bindings = [...new Set(known.flatMap((binding) => [binding, ...(binding.operands ?? [])]))]
  const planner = new FilterPlanner(draft, bindings)
  if (draft.layout === 'source') planner.addRawRules()
  planner.addOwnRules(bindings).finish()
  for (const binding of bindings) binding.isNulled = true
}

/** Tests the values that a step has just given, unless the records' own filter is still to come. */
export function testValues(draft: Draft, bindings: readonly Binding[]): void {
  const known = bindings.filter(({ pending }) => pending.length === 0)
  if (draft.isFiltered) new FilterPlanner(draft).addOwnRules(known).finish()
}

/** A value whose bound depends on earlier events is tested as soon as both are known. */
const limitTasks = ({ bindings }: Draft): Task[] =>
  bindings.flatMap(({ name, property, hasMetLimits }) => {
    const names = property && !hasMetLimits ? limitNames(property) : []
    function plan(draft: Draft): void {
      const binding = draft.bindings.find((each) => each.property === property)
      if (binding && !binding.isBroken)
        new FilterPlanner(draft).addLimits(binding as Described, policyOf(draft, binding)).finish()
    }
    return names.length > 0 ? { reads: [name, ...names], plan } : []
  })

export function addFlags(draft: Draft): void {
  draft.flagColumn = draft.addColumn({ constant: null })
  const items: Leaf = {
    kind: 'leaf',
    column: draft.flagColumn,
    depth: 1,
    type: 'string',
    required: true,
    facts: fact('flags', true),
  }
  draft.appendField('invalid', { kind: 'list', items }, 'the list of flagged values')
}

/** Runs once the sources are united, since a range in any one of them gives `sc:onInvalid` an effect. */
function checkOnInvalid({ sensor, bindings, summarised, checked, problems }: Draft): void {
  const properties = [...bindings, ...summarised].flatMap(({ property }) => property ?? [])
  const sound = properties.filter((property) => !problems.isMisread(property))
  if (!checked.has(sensor) && sound.length === properties.length && problems.findings.length === 0)
    problems.noEffect(sensor, ['onInvalid'], 'when no property has a range or a list of values')
  for (const property of sound) {
    if (!checked.has(property) && property.previous === undefined)
      problems.noEffect(property, ['onInvalid'], 'without a range or a list of values')
  }
}

export const filterStep: StepDefinition = {
  derive: planFilter,
  stream: limitTasks,
  check(draft) {
    checkLimits(draft)
    checkOnInvalid(draft)
  },
  operators: { filter: { create: (step, { outcomes }) => createFilterAgent(step, outcomes) } },
}

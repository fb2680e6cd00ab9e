import { Unusable } from '../../core/errors.ts'
import { fact, termFacts } from '../../core/facts.ts'
import type { Leaf, Path, Scalar } from '../../core/schema.ts'
import type { Settings } from '../../core/settings.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import type { RawModel } from '../../model/model.ts'
import { isSound, nameOf, type SensorProperty } from '../../model/model.ts'
import type { Binding, Described } from '../../plan/binding.ts'
import { copyOfColumn } from '../../plan/columns.ts'
import type { Draft } from '../../plan/draft.ts'
import { valueFacts, withFacts } from '../../plan/identity.ts'
import type { TablePlan } from '../../plan/plan.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { readsOf } from '../../plan/step.ts'
import { CASTS } from '../../scalars/casts.ts'
import { formatDuration } from '../../time/duration.ts'
import { AS_READ, planValuesOf } from '../convert/index.ts'
import { testValues } from '../filter/index.ts'
import { follow, rootOf } from '../structure/matching.ts'
import { isAligned, spacingOf } from '../window/spacing.ts'
import type { DefaultStep, LookupStep } from './agent.ts'
import { createDefaultAgent, createLookupAgent } from './agent.ts'
import { planReading } from './table.ts'

export interface Lookup extends Settings {
  readonly table: RawModel
  readonly on: readonly string[]
  readonly take: Path
  readonly refresh?: number | 'OnWindowChange'
}

declare module '../../model/model.ts' {
  interface SensorProperty {
    readonly lookup?: Lookup
    readonly default?: Scalar
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    lookup: LookupStep
    default: DefaultStep
  }
}

const isUsable = (lookup?: Lookup): lookup is Lookup =>
  lookup !== undefined && isSound(lookup) && isSound(lookup.table)

function tableLeaf({ context, problems }: Draft, lookup: Lookup, term: string, path: Path): Leaf | undefined {
  const found = follow(rootOf(context.read(lookup.table).schema.shape), path)
  if (found instanceof Unusable)
    return problems.add(lookup, term, found.why.replace('the source', 'the table'))
  const isValue = found.shape.kind === 'leaf' && found.shape.depth === 0
  return isValue
    ? found.shape
    : problems.add(lookup, term, `sc:${term} must name one value of the table, outside any list`)
}

/** What a lookup takes from its table. */
const lookedUpLeaf = (draft: Draft, lookup?: Lookup) =>
  isUsable(lookup) ? tableLeaf(draft, lookup, 'take', lookup.take) : undefined

function refreshOf({ sensor, problems }: Draft, lookup: Lookup): TablePlan['refresh'] {
  const { refresh, table } = lookup
  if (refresh === 'OnWindowChange') {
    const { window } = sensor
    if (!isAligned(window))
      return problems.add(
        lookup,
        'refresh',
        'sc:OnWindowChange needs a tumbling or sliding sc:window on the sensor',
      )
    return { ...spacingOf(window, problems), byClock: window.time === 'ProcessingTime' }
  }
  const statements = Object.values(table.protocol.stated.terms)
  if (statements.some((cause) => cause?.text.includes('{window.'))) {
    problems.add(
      lookup,
      'table',
      "this table's address names a window, which needs sc:refresh sc:OnWindowChange",
    )
  }
  return refresh
}

/** A table that is read for each window is at least as fresh as one that is read at intervals. */
function fresher(a: TablePlan['refresh'], b: TablePlan['refresh']): TablePlan['refresh'] {
  if (typeof a === 'number' && typeof b === 'number') return Math.min(a, b)
  return typeof b === 'object' ? b : (a ?? b)
}

/** All lookups in one data set share one reading of it, so that their values always belong together. */
function planTable(draft: Draft, lookup: Lookup): Pick<LookupStep, 'table' | 'key'> {
  const { context, sensor } = draft
  const reading = planReading(context.read(lookup.table))
  const on = lookup.on.flatMap((name) => tableLeaf(draft, lookup, 'on', [name])?.column ?? [])
  const refresh = refreshOf(draft, lookup)
  const known = context.tables.findIndex(({ feed }) => feed.id === reading.feed.id)
  if (known >= 0) {
    const table = context.tables[known]
    context.tables[known] = { ...table, keys: [...table.keys, on], refresh: fresher(table.refresh, refresh) }
    return { table: known, key: on }
  }
  const table = { ...reading, keys: [on], refresh, maxRows: sensor.maxKeys }
  return { table: context.tables.push(table) - 1, key: on }
}

/** A key that the sensor has no value of is taken from the source, while its columns are there. */
function sourceKey(draft: Draft, name: string): Leaf | undefined {
  const isOwn = draft.bindings.some((binding) => binding.name === name && binding.leaf.depth === 0)
  const found = follow(rootOf(draft.upstream.shape), [name])
  if (isOwn || draft.layout !== 'source' || found instanceof Unusable) return undefined
  return found.shape.kind === 'leaf' ? found.shape : undefined
}

/** The event's side of a key. */
function keyOf(draft: Draft, lookup: Lookup, name: string): { column: number; leaf: Leaf } | undefined {
  const leaf = sourceKey(draft, name)
  return leaf
    ? { leaf, column: draft.addColumn(copyOfColumn(leaf.column)) }
    : draft.valueNamed(name, lookup, 'on')
}

function describeRefresh({ refresh }: Lookup): string {
  if (refresh === undefined) return ''
  return `, read again ${typeof refresh === 'number' ? `every ${formatDuration(refresh)}` : 'for each window'}`
}

/** A default is stated as it is published, so it goes in after the conversions. */
function planDefault(
  draft: Draft,
  { column, leaf }: Binding,
  property: SensorProperty,
  missed: number,
): void {
  const stated = property.default as Scalar
  const value = CASTS[leaf.type](stated)
  if (value instanceof Unusable)
    draft.problems.add(
      property,
      'default',
      `sc:default does not fit the property's type: ${show(stated)} ${value.why}`,
    )
  else draft.steps.push({ kind: 'default', column, missed, value })
}

/** A table with no name goes by its line, which a comment may move. */
const tableFacts = ({ table, stated }: Lookup) =>
  fact('table', table.stated.id.startsWith('_:') ? table.name : table.stated.id, stated.terms.table)

function planLookup(draft: Draft, binding: Described): void {
  const { problems, timeColumn, context } = draft
  const { name, column, property } = binding
  const { lookup } = property
  const taken = lookedUpLeaf(draft, lookup)
  if (!lookup || !taken) return
  const take = taken.column
  const keys = lookup.on.flatMap((key) => keyOf(draft, lookup, key) ?? [])
  const on = keys.map(({ column }) => column)
  binding.leaf = withFacts(
    binding.leaf,
    taken.facts ?? [],
    tableFacts(lookup),
    termFacts(lookup, 'on', 'take'),
    termFacts(property, 'default'),
    ...keys.map(valueFacts),
  )
  if (column === timeColumn)
    problems.add(property, 'lookup', 'a timestamp must come from the data, not from a table')

  const step = { kind: 'lookup', ...planTable(draft, lookup), on, timeColumn } as const
  const missed = property.default === undefined ? undefined : draft.addColumn({ constant: null })
  const isFirst = !draft.steps.some(
    (each) => each.kind === 'lookup' && each.table === step.table && `${each.key}` === `${step.key}`,
  )
  const names = isFirst ? { table: nameOf(lookup.table), key: lookup.on.join(' and ') } : undefined
  draft.steps.push({ ...step, take, into: column, missed, names })
  const { fields, unitColumns } = context.read(lookup.table).schema
  const units = unitColumns.get(take)
  if (units !== undefined) {
    binding.tableUnit = { field: fields[units], column: draft.addColumn({ constant: null }) }
    draft.steps.push({ ...step, take: units, into: binding.tableUnit.column })
  }
  const text = `${name} from ${nameOf(lookup.table)}, by ${lookup.on.join(' and ')}${describeRefresh(lookup)}`
  draft.note('lookup', text, causesOf(property, 'lookup'))

  planValuesOf(draft, [binding], property.delta && AS_READ)
  if (missed !== undefined) planDefault(draft, binding, property, missed)
  testValues(draft, [binding])
}

function checkDefaults({ bindings, problems }: Draft): void {
  for (const { property } of bindings) {
    if (property && !property.stated.terms.lookup && !property.map && !problems.isMisread(property))
      problems.noEffect(property, ['default'], 'without sc:lookup or sc:map')
  }
}

export const lookupStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  tables: ({ lookup }) => (lookup ? [lookup.table] : []),
  read: checkDefaults,
  values: {
    term: 'lookup',
    placeholder: (draft, { lookup }) => lookedUpLeaf(draft, lookup),
    reads: (draft, { lookup }) =>
      isUsable(lookup)
        ? readsOf(
            draft,
            lookup,
            'on',
            lookup.on.filter((name) => !sourceKey(draft, name)),
          )
        : [],
    plan(draft, ready) {
      for (const binding of ready) planLookup(draft, binding)
    },
  },
  operators: {
    lookup: { create: (step, { tables, log }) => createLookupAgent(step, tables[step.table], log) },
    default: { create: createDefaultAgent },
  },
}

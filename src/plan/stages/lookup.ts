import { Unusable } from '../../core/errors.ts'
import type { Leaf, Path, Scalar } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import { isSound, type Lookup, nameOf, type SensorProperty } from '../../model/model.ts'
import { CASTS } from '../../scalars/casts.ts'
import { formatDuration } from '../../time/duration.ts'
import { type Binding, comesLater, type Draft } from '../draft.ts'
import type { Step, TablePlan } from '../plan.ts'
import type { RawSchema } from '../raw-schema.ts'
import { follow, rootOf } from '../structure/matching.ts'
import { isAligned, spacingOf } from './spacing.ts'
import { AS_READ, planValuesOf } from './values.ts'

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

/** What a lookup takes from its table, for the structure stage. */
export const lookedUpLeaf = (draft: Draft, lookup?: Lookup) =>
  isUsable(lookup) ? tableLeaf(draft, lookup, 'take', lookup.take) : undefined

/** A table's rows are calibrated and checked as any raw records are. One outside a range is left out. */
function stepsFor({ calibrations, rules }: RawSchema): Step[] {
  const checks = rules.map(({ name, leaf: { column, type }, rule: { specification } }) => ({
    name,
    column,
    specification,
    isTime: type === 'dateTime',
    policy: 'Drop' as const,
    affects: { name, column },
  }))
  return [
    { kind: 'unit', adjustments: calibrations.map(({ adjustment }) => adjustment) },
    { kind: 'admit', conditions: [] },
    { kind: 'filter', checks },
  ]
}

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

/** The table's index among the sensor's. Lookups that read a table in the same way share it. */
function planTable(draft: Draft, lookup: Lookup): number {
  const { context, sensor } = draft
  const { raw, schema } = context.read(lookup.table)
  const id = `table ${raw.stated.id} ${lookup.on} ${lookup.refresh}`
  const on = lookup.on.flatMap((name) => tableLeaf(draft, lookup, 'on', [name])?.column ?? [])
  const refresh = refreshOf(draft, lookup)
  const known = context.tables.findIndex(({ feed }) => feed.id === id)
  if (known >= 0) return known
  const { protocol, format } = raw
  const feed = {
    id,
    name: nameOf(raw),
    finite: true,
    protocol,
    format,
    fields: schema.fields,
    keyColumns: [],
    ordered: false,
  }
  return context.tables.push({ feed, steps: stepsFor(schema), on, refresh, maxRows: sensor.maxKeys }) - 1
}

/** The event's side of a key: the sensor's value of that name, else the source's. */
function keyColumn(draft: Draft, lookup: Lookup, name: string): number[] {
  const own = draft.bindings.find((binding) => binding.name === name && binding.leaf.depth === 0)
  const found = follow(rootOf(draft.upstream.shape), [name])
  // After a pivot, the source's columns are gone.
  if (own || draft.sensor.pivot || found instanceof Unusable || found.shape.kind !== 'leaf') {
    const binding = draft.valueNamed(name, lookup, 'on')
    return binding ? [binding.column] : []
  }
  return [draft.addColumn({ from: found.shape.column, picks: [] })]
}

function checkKeys({ bindings, problems }: Draft, lookup: Lookup, on: readonly number[], into: number): void {
  if (on.some((key) => key >= into && bindings[key]?.property?.lookup))
    problems.add(lookup, 'on', 'a key that is itself looked up must come earlier in sc:schema')
  if (on.some((key) => bindings[key] && (comesLater(bindings[key]) || bindings[key].property?.compute)))
    problems.add(lookup, 'on', 'a previous or computed value is not known yet. Look it up in a second sensor')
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

function planLookup(draft: Draft, binding: Binding, property: SensorProperty, lookup: Lookup): void {
  const { problems, timeColumn, context } = draft
  const { name, column } = binding
  const take = (lookedUpLeaf(draft, lookup) as Leaf).column
  const on = lookup.on.flatMap((key) => keyColumn(draft, lookup, key))
  checkKeys(draft, lookup, on, column)
  if (column === timeColumn)
    problems.add(property, 'lookup', 'a timestamp must come from the data, not from a table')

  const step = { kind: 'lookup', table: planTable(draft, lookup), on, timeColumn } as const
  const missed = property.default === undefined ? undefined : draft.addColumn({ constant: null })
  draft.steps.push({ ...step, take, into: column, missed })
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
}

/** Each goes by its keys as they are published, so it follows their casts and the lookups before it. */
export function planLookups(draft: Draft): void {
  for (const binding of draft.bindings) {
    const { property } = binding
    if (!property) continue
    if (!property.stated.terms.lookup && !property.map && !draft.problems.isMisread(property))
      draft.problems.noEffect(property, ['default'], 'without sc:lookup or sc:map')
    if (lookedUpLeaf(draft, property.lookup)) planLookup(draft, binding, property, property.lookup as Lookup)
  }
}

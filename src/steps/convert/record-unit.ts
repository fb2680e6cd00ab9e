// Values whose unit comes with each record, by `sc:unitFrom`.

import { causesOf } from '../../core/settings.ts'
import type { SensorProperty } from '../../model/model.ts'
import type { Binding } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'

/** Brings the unit of such a value along, in a helper column. */
function takeUnit(draft: Draft, { source }: Binding): Binding['tableUnit'] {
  const { raw } = draft.upstream
  if (!raw || !('from' in source)) return undefined
  const units = raw.unitColumns.get(source.from)
  if (units === undefined) return undefined
  return { field: raw.fields[units], column: draft.addColumn({ from: units, picks: source.picks }) }
}

/** Plans the conversion of such a value, and says whether this is one. */
export function planRecordUnit(
  draft: Draft,
  binding: Binding,
  property: SensorProperty,
  difference?: boolean,
): boolean {
  const { name, column } = binding
  const units = binding.hasOneUnit ? undefined : (binding.tableUnit ?? takeUnit(draft, binding))
  if (!units) return false
  binding.hasOneUnit = true
  const { name: unitName, terms } = units.field
  const { unit } = property
  if (!unit) {
    const message = `the unit of ${name} comes with each record, so set the sc:unit to publish it in`
    if (!property.stated.terms.unit) draft.problems.add(property, undefined, message)
    return true
  }
  binding.leaf = { ...binding.leaf, type: 'double' }
  const schema = property.lookup ? draft.context.read(property.lookup.table).schema : draft.upstream.raw
  const symbols = schema?.supply.unitSymbols
  draft.steps.push({
    kind: 'recordUnit',
    name,
    column,
    unitName,
    unitColumn: units.column,
    unit,
    difference,
    symbols,
  })
  const because = [...causesOf(terms, 'unitFrom'), ...causesOf(property, 'unit')]
  draft.note('unit', `${name}: the unit in ${unitName} → unit:${unit}`, because)
  return true
}

/** Copied along with a structure or list, such a value would leave in a mix of units. */
export function checkCopiedUnit({ sensor, upstream, problems }: Draft, { name, from }: Binding): void {
  if (!from || !upstream.raw?.unitColumns.has(from.column)) return
  const owner = sensor.schema.find(({ runtimeName }) => runtimeName === name.split(/[.[]/)[0])
  const message = `the unit of ${name} comes with each record. Describe it in sc:schema or sc:items, with the sc:unit to publish it in`
  problems.add(owner ?? sensor, 'runtimeName', message)
}

import { causesOf } from '../../core/settings.ts'
import type { SensorProperty } from '../../model/model.ts'
import type { Binding, Draft } from '../draft.ts'

/** Plans the conversion of a value whose unit comes with each record, and says whether this is one. */
export function planRecordUnit(
  draft: Draft,
  binding: Binding,
  property: SensorProperty,
  difference?: boolean,
): boolean {
  const { name, column, source } = binding
  const { raw } = draft.upstream
  const units = 'from' in source ? raw?.unitColumns.get(source.from) : undefined
  if (!raw || units === undefined || !('from' in source)) return false
  const { name: unitName, terms } = raw.fields[units]
  const { unit } = property
  if (!unit) {
    const message = `the unit of ${name} comes with each record, so state the sc:unit to publish it in`
    if (!property.stated.terms.unit) draft.problems.add(property, undefined, message)
    return true
  }
  const unitColumn = draft.addColumn({ from: units, picks: source.picks })
  binding.leaf = { ...binding.leaf, type: 'double' }
  draft.steps.push({ kind: 'recordUnit', name, column, unitName, unitColumn, unit, difference })
  const because = [...causesOf(terms, 'unitFrom'), ...causesOf(property, 'unit')]
  draft.note('unit', `${name}: the unit in ${unitName} → unit:${unit}`, because)
  return true
}

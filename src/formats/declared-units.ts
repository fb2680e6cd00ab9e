import type { RawField, UnitsAt } from '../core/format.ts'
import { isNumeric } from '../core/schema.ts'

/** A producer that changes a unit in its schema must not turn into wrong numbers here. */
export function unitConflict(unitsAt: UnitsAt, fields: readonly RawField[]): string | undefined {
  for (const { name, path, terms, type, supplied } of fields) {
    // The unit of a calibrated value is not that of what arrives.
    const { scale, offset } = terms as { scale?: number; offset?: number }
    if (!terms.unit || supplied || (scale ?? offset) !== undefined || !isNumeric(type)) continue
    const units = unitsAt(path)
    if (units.length > 0 && !units.includes(terms.unit))
      return `${name} is in unit:${units[0]} by the record's schema, and in unit:${terms.unit} by the model`
  }
  return undefined
}

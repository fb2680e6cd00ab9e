import { nameOf } from '../../model/model.ts'
import type { RawReading } from '../../plan/draft.ts'
import type { Step, TablePlan } from '../../plan/plan.ts'
import type { RawSchema } from '../../plan/raw-schema.ts'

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

/** How a data set is read as a table. */
export function planReading({ raw, schema, fleet }: RawReading): Pick<TablePlan, 'feed' | 'steps'> {
  const [{ protocol, stated }, { format, fields }] = [raw, schema]
  const feed = {
    id: `table ${stated.id}`,
    name: nameOf(raw),
    finite: true,
    protocol,
    format,
    fields,
    keyColumns: [],
    ordered: false,
    fleet,
  }
  return { feed, steps: stepsFor(schema) }
}

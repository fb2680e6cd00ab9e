import type { Fact } from '../../core/facts.ts'
import { type Field, type Leaf, leavesByPath, mapFields } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf } from '../../core/text.ts'
import type { Binding, Described } from '../../plan/binding.ts'
import type { Adjustment } from '../../plan/calibration.ts'
import { copyOfColumn } from '../../plan/columns.ts'
import type { Draft } from '../../plan/draft.ts'
import type { StateIdentity } from '../../plan/identity.ts'
import { valueFacts } from '../../plan/identity.ts'
import { formatDuration } from '../../time/duration.ts'
import {
  aggregateFacts,
  aggregatesOf,
  checkAggregates,
  PICKING,
  planAggregated,
  resultShape,
} from './aggregated.ts'
import { type Aggregate, type Aggregation, needsOwnState } from './aggregates/summary.ts'

/** Lets later steps read the fields of `parent`. */
export function bindResults(draft: Draft, parent: string, fields: readonly Field[]): void {
  for (const [leaf, path] of leavesByPath({ kind: 'structure', fields })) {
    const { column } = leaf
    draft.bindings.push({
      name: [parent, ...path].join('.'),
      column,
      source: copyOfColumn(column),
      leaf,
      pending: [],
    })
  }
}

function summarySlots(
  draft: Draft,
  kept: readonly Binding[],
  measurements: readonly Binding[],
): StateIdentity['slots'] {
  const slotsOf = (isWanted: (aggregate: Aggregate) => boolean) =>
    measurements.flatMap((binding) =>
      aggregatesOf(binding.property)
        .filter(isWanted)
        .map((aggregate) => ({ facts: aggregateFacts(draft, binding, aggregate) })),
    )
  const medians = slotsOf((aggregate) => aggregate === 'median')
  return {
    kept: kept.map(({ column }) => draft.slotAt(column)),
    aggregated: measurements.map((binding) => ({ name: binding.name, facts: valueFacts(binding) })),
    others: slotsOf(needsOwnState),
    ...(medians.length > 0 && { medians }),
  }
}

interface Summarising {
  /** Further columns that are the same all through a window. */
  readonly steady: readonly number[]
  /** The names that later values read. */
  readonly awaited: readonly string[]
  /** Those of the window. */
  readonly facts: readonly Fact[]
  /** Windows with no event go out too. */
  readonly fills: boolean
}

/** How a window's summary becomes an event. `layOut` gives the draft its columns and shape after the window. */
export function planAggregation(draft: Draft, { steady, awaited, facts, fills }: Summarising) {
  const { timeColumn, flagColumn, problems, context } = draft
  const later = draft.bindings.filter(({ pending }) => pending.length > 0)
  const bindings = draft.bindings.filter(({ pending }) => pending.length === 0)
  for (const { property } of later as Described[])
    problems.noEffect(property, ['aggregate'], "on a value that follows from the window's results")
  const isKept = (binding: Binding) =>
    !draft.isMeasurement(binding) ||
    (steady.includes(binding.column) && aggregatesOf(binding.property).length === 0)
  const isRead = ({ name, property }: Binding) =>
    aggregatesOf(property).some((aggregate) =>
      awaited.some((each) =>
        `.${name}.${aggregate}`.endsWith(`.${each.replace(/(?<=timeInState)\..*/, '')}`),
      ),
    )
  const needed = bindings.filter((binding) => !binding.isBroken && (!binding.isHidden || isRead(binding)))
  for (const binding of needed) checkAggregates(draft, binding, isKept(binding))
  for (const binding of bindings)
    if (binding.isHidden && binding.property && !isRead(binding))
      problems.noEffect(binding.property, ['aggregate'], 'on a hidden value whose results nothing reads')
  const kept = bindings.filter((each) => each.column !== timeColumn && isKept(each))
  const measurements = needed.filter((binding) => !isKept(binding))
  const aggregated = measurements.map((binding) => planAggregated(draft, binding))
  const aggregation: Aggregation = {
    timeColumn,
    kept: kept.map(({ column }) => column),
    aggregated,
    maxGap: aggregated.find(({ maxGap }) => maxGap)?.maxGap,
    flagColumn,
  }

  let width = 1 + kept.length
  const rounding: Adjustment[] = []
  const results = new Map<Binding, Field[]>()
  for (const [i, binding] of measurements.entries()) {
    const { name, property } = binding
    const fields = aggregated[i].aggregates.map((aggregate): Field => {
      const own = [...aggregateFacts(draft, binding, aggregate), ...facts]
      const shape = resultShape(aggregate, binding, aggregated[i], own, () => width++)
      if (shape.kind !== 'leaf') return { name: aggregate, shape }
      const { column, resolution } = shape
      if (resolution && !PICKING.includes(aggregate)) rounding.push({ name, column, resolution })
      // A window that was open when the value was added knows nothing of it, and an empty one has only a count.
      const mayLack = context.historyOf('window').isExtended || (fills && aggregate !== 'count')
      return { name: aggregate, shape: { ...shape, required: mayLack ? undefined : shape.required } }
    })
    results.set(binding, fields)
    const text = `${name}: ${listOf(fields.map((field) => field.name))}${aggregated[i].isLinear ? ', along straight lines between its readings' : ''}`
    if (property) draft.note('window', text, causesOf(property, 'aggregate', 'interpolation'))
  }
  if (aggregation.maxGap)
    draft.note(
      'window',
      `a value is known for ${formatDuration(aggregation.maxGap)}`,
      causesOf(draft.sensor, 'maxGap'),
    )
  const flagsAt = flagColumn === undefined ? undefined : width++

  function layOut(): void {
    if (rounding.length > 0) draft.steps.push({ kind: 'unit', adjustments: rounding })
    const left = [...bindings.filter(({ column }) => column === timeColumn), ...kept]
    const columns = new Map([
      ...left.map(({ column }, i) => [column, i] as const),
      ...later.map(({ column }) => [column, draft.addColumn({ constant: null })] as const),
      [flagColumn, flagsAt],
    ])
    const moved = (leaf: Leaf) => ({ ...leaf, column: columns.get(leaf.column) as number })
    const fields = mapFields(draft.event.fields, (leaf) => {
      if (columns.has(leaf.column)) return moved(leaf)
      const own = results.get(measurements.find(({ column }) => column === leaf.column) as Binding)
      return { kind: 'structure', fields: own ?? [] }
    })
    draft.event = { kind: 'structure', fields }
    draft.keyColumns = draft.keyColumns.map((column) => columns.get(column) as number)
    Object.assign(draft, { timeColumn: 0, flagColumn: flagsAt, isStampedOnArrival: false })
    draft.summarised = bindings.filter((binding) => !left.includes(binding))
    draft.bindings = [...left, ...later]
    for (const binding of draft.bindings) {
      binding.leaf = moved(binding.leaf)
      binding.column = binding.leaf.column
    }
    for (const [{ name }, own] of results) bindResults(draft, name, own)
  }

  return { aggregation, width, slots: summarySlots(draft, kept, measurements), layOut }
}

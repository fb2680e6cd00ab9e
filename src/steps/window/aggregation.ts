import type { Fact } from '../../core/facts.ts'
import { fact } from '../../core/facts.ts'
import { type Field, isInteger, type Leaf, mapFields } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf } from '../../core/text.ts'
import type { SensorProperty } from '../../model/model.ts'
import type { Binding, Described } from '../../plan/binding.ts'
import type { Adjustment } from '../../plan/calibration.ts'
import { copyOfColumn } from '../../plan/columns.ts'
import type { Draft } from '../../plan/draft.ts'
import type { StateIdentity } from '../../plan/identity.ts'
import { valueFacts } from '../../plan/identity.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible, conversion } from '../../units/convert.ts'
import { PLAIN_AGGREGATES } from './aggregates/accumulator.ts'
import type { Circle } from './aggregates/direction.ts'
import { AGGREGATES, type Aggregate, type Aggregation } from './aggregates/summary.ts'

const PICKING: readonly Aggregate[] = ['min', 'max', 'first', 'last']

function aggregatesOf(property?: SensorProperty): Aggregate[] {
  const wanted = property?.aggregate.map((name) => name.toLowerCase()) ?? []
  return AGGREGATES.filter((name) => wanted.includes(name.toLowerCase()))
}

/** A source's resolution says how its values came, and is no reason to round their mean. */
export const declaresResolution = (property?: SensorProperty) =>
  property?.resolution !== undefined || property?.qualities.some(({ kind }) => kind === 'Resolution')

function resultLeaf(aggregate: Aggregate, { leaf: values, property }: Binding, column: number): Leaf {
  if (PICKING.includes(aggregate)) return { ...values, column }
  if (aggregate === 'count') return { kind: 'leaf', column, depth: 0, type: 'long', required: true }
  const { unit } = values
  const resolution = declaresResolution(property) ? values.resolution : undefined
  const type = aggregate === 'sum' && isInteger(values.type) ? 'integer' : 'double'
  return {
    kind: 'leaf',
    column,
    depth: 0,
    type,
    unit,
    resolution,
    difference: aggregate === 'stdDev' || values.difference,
  }
}

function circleOf({ problems }: Draft, { leaf, property }: Binding): Circle | undefined {
  if (!property?.aggregate.includes('CircularMean')) return undefined
  const [turn, unit] = [knownUnit('REV'), knownUnit(leaf.unit ?? 'UNITLESS')]
  if (!areConvertible(turn, unit))
    return problems.add(property, 'aggregate', 'sc:CircularMean takes angles. Set a sc:unit such as unit:DEG')
  return {
    turn: conversion(turn, unit).factor,
    resolution: declaresResolution(property) ? leaf.resolution : undefined,
  }
}

function checkAggregates(draft: Draft, binding: Binding, isKept: boolean): void {
  const { name, leaf, property } = binding
  const aggregates = aggregatesOf(property)
  const refuse = (message: string) =>
    draft.problems.add(property ?? draft.sensor, property ? 'aggregate' : 'window', message)
  if (isKept) {
    if (aggregates.length > 0) refuse('a timestamp, key or constant cannot be aggregated')
  } else if (leaf.depth > 0) refuse(`"${name}" is a list, which a window cannot aggregate`)
  else if (aggregates.length === 0 && !property?.stated.terms.aggregate) {
    refuse(
      `"${name}" has many values in a window. Give it a sc:aggregate such as sc:Last, or make it a sc:Key`,
    )
  } else if (leaf.type === 'dateTime' || leaf.type === 'boolean' || leaf.type === 'string') {
    const arithmetic = aggregates.find((each) => each !== 'count' && !PICKING.includes(each))
    if (arithmetic) refuse(`there is no ${arithmetic} of values of type xsd:${leaf.type}`)
  }
}

/** Lets later steps read the fields of `parent`. */
export function bindResults(draft: Draft, parent: string, fields: readonly Field[]): void {
  for (const { name, shape } of fields) {
    const leaf = shape as Leaf
    const { column } = leaf
    draft.bindings.push({
      name: `${parent}.${name}`,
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
  const needsMore = (aggregate: Aggregate) => !(aggregate in PLAIN_AGGREGATES)
  return {
    kept: kept.map(({ column }) => draft.slotAt(column)),
    aggregated: measurements.map((binding) => ({ name: binding.name, facts: valueFacts(binding) })),
    // Every plain aggregate can be had from what any other has saved.
    others: measurements.flatMap((binding) =>
      aggregatesOf(binding.property)
        .filter(needsMore)
        .map((aggregate) => ({ facts: [...valueFacts(binding), ...fact('aggregate', aggregate)] })),
    ),
  }
}

interface Summarising {
  /** Further columns that are the same all through a window. */
  readonly steady: readonly number[]
  /** The names that later values read. */
  readonly awaited: readonly string[]
  /** Those of the window. */
  readonly facts: readonly Fact[]
}

/** How a window's summary becomes an event. `layOut` gives the draft its columns and shape after the window. */
export function planAggregation(draft: Draft, { steady, awaited, facts }: Summarising) {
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
      awaited.some((each) => `.${name}.${aggregate}`.endsWith(`.${each}`)),
    )
  const needed = bindings.filter((binding) => !binding.isBroken && (!binding.isHidden || isRead(binding)))
  for (const binding of needed) checkAggregates(draft, binding, isKept(binding))
  for (const binding of bindings)
    if (binding.isHidden && binding.property && !isRead(binding))
      problems.noEffect(binding.property, ['aggregate'], 'on a hidden value whose results nothing reads')
  const kept = bindings.filter((each) => each.column !== timeColumn && isKept(each))
  const measurements = needed.filter((binding) => !isKept(binding))
  const aggregation: Aggregation = {
    timeColumn,
    kept: kept.map(({ column }) => column),
    aggregated: measurements.map((binding) => ({
      column: binding.column,
      aggregates: aggregatesOf(binding.property),
      areWhole: isInteger(binding.leaf.type),
      circle: circleOf(draft, binding),
      isTimeWeighted: binding.property?.aggregate.includes('TimeWeightedMean') || undefined,
    })),
    flagColumn,
  }

  let width = 1 + kept.length
  const rounding: Adjustment[] = []
  const results = new Map<Binding, Field[]>()
  for (const binding of measurements) {
    const { name, property } = binding
    const fields = aggregatesOf(property).map((aggregate): Field => {
      const result = resultLeaf(aggregate, binding, width++)
      const { resolution } = result
      if (resolution && !PICKING.includes(aggregate))
        rounding.push({ name, column: result.column, resolution })
      // A window that was open when the value was added knows nothing of it.
      const required = context.historyOf('window').isExtended ? undefined : result.required
      const own = fact('aggregate', aggregate)
      return {
        name: aggregate,
        shape: { ...result, required, facts: [...valueFacts(binding), ...own, ...facts] },
      }
    })
    results.set(binding, fields)
    const text = `${name}: ${listOf(fields.map((field) => field.name))}`
    if (property) draft.note('window', text, causesOf(property, 'aggregate'))
  }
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

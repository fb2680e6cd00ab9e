import type { Adjustment } from '../../agents/unit.ts'
import { type Field, isInteger, type Leaf, mapFields, type Shape } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf } from '../../core/text.ts'
import type { SensorProperty } from '../../model/model.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible, conversion } from '../../units/convert.ts'
import type { Circle } from '../../windows/aggregates/direction.ts'
import { AGGREGATES, type Aggregate, type Aggregation } from '../../windows/aggregates/summary.ts'
import type { Binding, Draft } from '../draft.ts'

const NOTHING: Shape = { kind: 'structure', fields: [] }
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
    return problems.add(
      property,
      'aggregate',
      'sc:CircularMean takes angles. State a sc:unit such as unit:DEG',
    )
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

/**
 * How a window's summary becomes an event: its columns, its shape, and the rounding of its results.
 * `steady` are further columns that are the same all through a window.
 */
export function planAggregation(draft: Draft, steady: readonly number[]) {
  const { bindings, timeColumn, flagColumn } = draft
  const isKept = (binding: Binding) =>
    !draft.isMeasurement(binding) ||
    (steady.includes(binding.column) && aggregatesOf(binding.property).length === 0)
  const shown = bindings.filter(({ isHidden }) => !isHidden)
  for (const binding of shown) checkAggregates(draft, binding, isKept(binding))
  for (const { isHidden, property } of bindings)
    if (isHidden && property) draft.problems.noEffect(property, ['aggregate'], 'on a hidden value')
  const kept = bindings
    .filter((each) => each.column !== timeColumn && isKept(each))
    .map(({ column }) => column)
  const measurements = shown.filter((binding) => !isKept(binding))
  const aggregation: Aggregation = {
    timeColumn,
    kept,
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
  const results = new Map<number, Shape>()
  for (const binding of measurements) {
    const { name, column, property } = binding
    const fields = aggregatesOf(property).map((aggregate): Field => {
      const result = resultLeaf(aggregate, binding, width++)
      const { resolution } = result
      if (resolution && !PICKING.includes(aggregate))
        rounding.push({ name, column: result.column, resolution })
      return { name: aggregate, shape: result }
    })
    results.set(column, { kind: 'structure', fields })
    const text = `${name}: ${listOf(fields.map((field) => field.name))}`
    if (property) draft.note('window', text, causesOf(property, 'aggregate'))
  }

  const flagsAt = flagColumn === undefined ? -1 : width++
  const moved = (column: number) => (column === flagColumn ? flagsAt : kept.indexOf(column) + 1)
  // The timestamp is column 0, and hidden measurements are gone.
  const isLeft = ({ column }: Leaf) => column === timeColumn || moved(column) > 0
  const fields = mapFields(
    draft.event.fields,
    (leaf) => results.get(leaf.column) ?? (isLeft(leaf) ? { ...leaf, column: moved(leaf.column) } : NOTHING),
  )
  return { aggregation, width, fields, rounding, keyColumns: draft.keyColumns.map(moved) }
}

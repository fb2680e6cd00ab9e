// Plans the aggregates of one property: whether it can have them, how they are kept, and what they give.

import { type Fact, fact } from '../../core/facts.ts'
import { isInteger, isNumeric, type Leaf, type Scalar, type Shape } from '../../core/schema.ts'
import type { SensorProperty } from '../../model/model.ts'
import type { Binding } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { valueFacts } from '../../plan/identity.ts'
import { interpolationFacts, isLinear, maxGapOf, requireMaxGap } from '../../plan/interpolation.ts'
import { rulesOf } from '../../plan/specifications.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible, conversion } from '../../units/convert.ts'
import type { Circle } from './aggregates/direction.ts'
import { AGGREGATES, type Aggregate, type Aggregated } from './aggregates/summary.ts'
import { isAligned } from './spacing.ts'

export const PICKING: readonly Aggregate[] = ['min', 'max', 'first', 'last']

export function aggregatesOf(property?: SensorProperty): Aggregate[] {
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

/** The values of `sc:oneOf` as they are published. */
const statesOf = ({ problems }: Draft, { property, leaf }: Binding): readonly Scalar[] | undefined =>
  property && rulesOf(property, leaf, problems).find((rule) => rule.specification.oneOf)?.specification.oneOf

/** What an aggregate's state and results depend on. */
export const aggregateFacts = (draft: Draft, binding: Binding, aggregate: Aggregate): Fact[] => [
  ...valueFacts(binding),
  ...fact('aggregate', aggregate),
  ...(aggregate === 'timeWeightedMean' || aggregate === 'timeInState'
    ? interpolationFacts(draft, binding)
    : []),
]

/** `takeColumn` gives the next column. */
export function resultShape(
  aggregate: Aggregate,
  binding: Binding,
  { states = [] }: Aggregated,
  facts: readonly Fact[],
  takeColumn: () => number,
): Shape {
  if (aggregate !== 'timeInState') return { ...resultLeaf(aggregate, binding, takeColumn()), facts }
  const seconds = { kind: 'leaf', depth: 0, type: 'double', unit: 'SEC', difference: true } as const
  const fields = states.map((state) => ({
    name: String(state),
    shape: { ...seconds, column: takeColumn(), facts: [...facts, ...fact('state', state)] },
  }))
  return { kind: 'structure', fields }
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

export function checkAggregates(draft: Draft, binding: Binding, isKept: boolean): void {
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
    const arithmetic = aggregates.find((each) => !['count', 'timeInState', ...PICKING].includes(each))
    if (arithmetic) refuse(`there is no ${arithmetic} of values of type xsd:${leaf.type}`)
  }
}

function checkOverTime(draft: Draft, binding: Binding, planned: Aggregated): void {
  const { sensor, problems } = draft
  const { name, property, leaf } = binding
  const { aggregates, states, isLinear, metering, maxGap } = planned
  if (!property) return
  const refuse = (message: string) => problems.add(property, 'aggregate', message)
  if (aggregates.includes('timeInState')) {
    if (leaf.type === 'any') refuse(`sc:TimeInState needs the type of "${name}". Give it a sc:runtimeType`)
    if (!states) refuse(`sc:TimeInState needs the states of "${name}". List them in sc:oneOf`)
    if (isLinear)
      problems.add(property, 'interpolation', 'a state holds until the next one. Leave out sc:Linear')
  }
  if (aggregates.includes('increase')) {
    if (!property.stated.terms.delta && isNumeric(leaf.type))
      refuse(`sc:Increase shares out the increases of a counter. Give "${name}" a sc:delta []`)
    else if (!isAligned(sensor.window))
      refuse('sc:Increase needs a tumbling or sliding window. In another, sc:Sum adds up the increases')
    else if (sensor.window.time === 'ProcessingTime')
      refuse('sc:Increase goes by the times of the readings, so the window cannot have sc:ProcessingTime')
    else if (sensor.reduce)
      refuse('sc:Increase needs every reading. Put sc:reduce on a sensor that reads this one')
    else if (metering) requireMaxGap(draft, property, 'aggregate', 'sc:Increase')
    if (property.stated.terms.spike) {
      const message = `sc:Increase follows the meter, so it counts a spike too. To pass over a glitch, give sc:delta a sc:maxIncrease`
      problems.warn(property, 'spike', message)
    }
  }
  if (
    planned.isTimeWeighted &&
    sensor.reduce &&
    (sensor.reduce.maxSilence ?? Infinity) > (maxGap ?? Infinity)
  ) {
    const message = `sc:reduce holds back readings before the window, so a steady ${name} is unknown after sc:maxGap. Give it a shorter sc:maxSilence, or put it on a sensor that reads this one`
    problems.warn(sensor, 'reduce', message)
  }
  if (isLinear && isAligned(sensor.window)) requireMaxGap(draft, property, 'interpolation', 'sc:Linear')
}

export function planAggregated(draft: Draft, binding: Binding): Aggregated {
  const { column, leaf, property, progress } = binding
  const aggregates = aggregatesOf(property)
  const [hasMean, hasStates] = [aggregates.includes('timeWeightedMean'), aggregates.includes('timeInState')]
  const isTimeWeighted = hasMean || hasStates || undefined
  const states = hasStates ? statesOf(draft, binding) : undefined
  const resolution = declaresResolution(property) ? leaf.resolution : undefined
  const planned: Aggregated = {
    column,
    aggregates,
    areWhole: isInteger(leaf.type),
    circle: circleOf(draft, binding),
    isTimeWeighted,
    isLinear: (isTimeWeighted && isLinear(draft, binding)) || undefined,
    maxGap: isTimeWeighted || progress ? maxGapOf(draft) : undefined,
    states: states && [...new Set(states)],
    metering: progress && { ...progress, resolution },
  }
  checkOverTime(draft, binding, planned)
  return planned
}

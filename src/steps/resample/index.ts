import { fact, termFacts } from '../../core/facts.ts'
import { causesOf, type Settings } from '../../core/settings.ts'
import { listOf, show } from '../../core/text.ts'
import { isSound, nameOf } from '../../model/model.ts'
import type { Binding } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { slotOf, withFacts } from '../../plan/identity.ts'
import {
  checkInterpolation,
  interpolationFacts,
  isLinear,
  maxGapOf,
  requireMaxGap,
} from '../../plan/interpolation.ts'
import type { Stateful } from '../../plan/plan.ts'
import { keyed, type StepDefinition } from '../../plan/step.ts'
import { formatDuration, type Period } from '../../time/duration.ts'
import { applyBindings } from '../convert/index.ts'
import { declaresResolution } from '../window/aggregated.ts'
import { formatPeriod, spacingOf } from '../window/spacing.ts'
import { type ResampleStep, resample, type Series } from './agent.ts'

type Grid = Settings & { readonly every: Period; readonly anchor: number; readonly timeZone?: string }

declare module '../../model/model.ts' {
  interface Sensor {
    readonly resample?: Grid
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    resample: Stateful<ResampleStep>
  }
}

function refuseCounters({ bindings, problems }: Draft): void {
  for (const { name, property } of bindings) {
    if (!property?.delta) continue
    const message = `a grid would repeat or drop increases of ${show(name)}. In place of sc:resample, use a tumbling window and sc:aggregate sc:Increase`
    problems.add(property, 'delta', message)
  }
}

function noteGrid(draft: Draft, grid: Grid, linear: readonly Binding[]): void {
  const { sensor } = draft
  const known = sensor.maxGap === undefined ? '' : `; a value is known for ${formatDuration(sensor.maxGap)}`
  draft.note('resample', `one event for each key every ${formatPeriod(grid.every)}${known}`, [
    ...causesOf(grid, 'every', 'anchor', 'timeZone'),
    ...causesOf(sensor, 'maxGap'),
  ])
  if (linear.length === 0) return
  const because = linear.flatMap(({ property }) => (property ? causesOf(property, 'interpolation') : []))
  draft.note(
    'resample',
    `straight lines join the readings of ${listOf(linear.map(({ name }) => name))}`,
    because,
  )
}

function planResample(draft: Draft, grid: Grid): void {
  const { sensor, problems, timeColumn, flagColumn } = draft
  refuseCounters(draft)
  const known = draft.bindings.filter(({ pending, column }) => pending.length === 0 && column !== timeColumn)
  const values = known.filter(draft.isMeasurement)
  const kept = known.filter((binding) => !values.includes(binding))
  const linear = values.filter((binding) => isLinear(draft, binding))
  for (const { property } of linear)
    if (property) requireMaxGap(draft, property, 'interpolation', 'sc:Linear')
  if (values.length === 0 && problems.findings.length === 0)
    problems.add(sensor, 'resample', 'a grid needs a value besides the timestamp and the keys')
  noteGrid(draft, grid, linear)

  const spacing = spacingOf({ ...grid, size: grid.every }, problems)
  const gridFacts = [
    ...fact('grid', spacing, grid.stated.terms.every),
    ...termFacts(grid, 'anchor', 'timeZone'),
  ]
  const watermark = draft.watermark()
  const step: ResampleStep = {
    kind: 'resample',
    grid: spacing,
    maxGap: maxGapOf(draft),
    timeColumn,
    values: values.map((binding) => ({
      column: binding.column,
      isLinear: linear.includes(binding),
      isHelper: Boolean(binding.isHidden) && values.some(({ isHidden }) => !isHidden),
    })),
    kept: kept.map(({ column }) => column),
    flags:
      flagColumn === undefined ? undefined : { column: flagColumn, names: values.map(({ name }) => name) },
  }
  const slots = {
    kept: kept.map(({ column }) => draft.slotAt(column)),
    values: values.map((binding) => ({ ...slotOf(binding), isRequired: false })),
  }
  draft.addStateful(step, { watermark, facts: gridFacts, slots })

  for (const binding of values) {
    const leaf = withFacts(
      { ...binding.leaf, required: undefined },
      gridFacts,
      interpolationFacts(draft, binding),
    )
    const resolution = declaresResolution(binding.property) ? leaf.resolution : undefined
    binding.leaf = linear.includes(binding)
      ? { ...leaf, type: 'double', resolution, promised: undefined }
      : leaf
  }
  applyBindings(draft)
  const rounding = linear.flatMap(({ name, column, leaf: { resolution } }) =>
    resolution ? { name, column, resolution } : [],
  )
  if (rounding.length > 0) draft.steps.push({ kind: 'unit', adjustments: rounding })
  draft.steps.push({ kind: 'results', sensor: nameOf(sensor), event: draft.event })

  const holdsKeysBack = linear.length > 0 && watermark.by !== 'key'
  draft.mergeStreams(holdsKeysBack)
  draft.isInOrder = linear.length === 0 && watermark.by !== 'key'
  Object.assign(draft, {
    isSorted: true,
    canBeLate: !draft.isStampedOnArrival,
    hasTimers: true,
  })
  draft.isStampedOnArrival = false
}

export const resampleStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  statefulTerms: ['resample'],
  leafTerms: ['interpolation'],
  stream: ({ sensor: { resample: grid } }) =>
    grid && isSound(grid) ? [{ plan: (draft) => planResample(draft, grid) }] : [],
  check: checkInterpolation,
  operators: {
    resample: keyed({
      agent: resample,
      version: 1,
      carryOver: (series: Series, remap) => ({
        ...series,
        kept: remap('kept', series.kept),
        before: remap('values', series.before),
        after: {},
      }),
      countsPassed: true,
      clockPeriod: ({ grid }) => grid.advance,
    }),
  },
}

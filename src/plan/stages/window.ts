import type { Field, ValueType } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { isSound } from '../../model/model.ts'
import { formatDuration } from '../../time/duration.ts'
import type { Draft } from '../draft.ts'
import { planAggregation } from './aggregation.ts'

const WINDOW_TYPES: Record<string, ValueType> = {
  id: 'long',
  start: 'dateTime',
  end: 'dateTime',
  count: 'long',
}

const windowFields = (names: readonly string[], first: number): Field[] =>
  names.map((name, i) => ({
    name,
    shape: {
      kind: 'leaf',
      column: first + i,
      depth: 0,
      type: WINDOW_TYPES[name],
      epoch: true,
      required: true,
    },
  }))

export function planWindow(draft: Draft): void {
  const { sensor, bindings, problems } = draft
  const { window, tolerance } = sensor
  if (!sensor.stated.terms.window) {
    for (const { property } of bindings)
      if (property) problems.noEffect(property, ['aggregate'], 'unless the sensor has a sc:window')
    if (!draft.dependsOnOrder)
      problems.noEffect(sensor, ['tolerance', 'maxKeys'], 'on a sensor that remembers nothing between events')
  }
  if (!window || !isSound(window)) return
  if (window.size === 0) problems.add(window, 'size', 'a window must be longer than zero')

  if (tolerance !== undefined) {
    draft.note(
      'watermark',
      `events may come ${formatDuration(tolerance)} out of order`,
      causesOf(sensor, 'tolerance'),
    )
  }
  draft.note('window', `tumbling, ${formatDuration(window.size)} each`, causesOf(window, 'size', 'anchor'))

  const isAggregating = bindings.some(({ property }) => property?.stated.terms.aggregate)
  const summary = isAggregating ? planAggregation(draft) : undefined
  const first = summary?.width ?? draft.columns.length
  const fields = windowFields(summary ? ['id', 'start', 'end', 'count'] : ['id', 'start', 'end'], first)
  const { size, anchor } = window
  draft.addStateful(
    { kind: 'window', size, anchor, aggregation: summary?.aggregation },
    first + fields.length,
  )

  if (summary) {
    draft.event = { kind: 'structure', fields: summary.fields }
    draft.timeColumn = 0
    draft.keyColumns = summary.keyColumns
    if (summary.rounding.length > 0) draft.steps.push({ kind: 'unit', adjustments: summary.rounding })
  }
  draft.appendField('window', { kind: 'structure', fields }, "the event's window")
}

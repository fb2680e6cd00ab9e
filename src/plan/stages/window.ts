import type { Field, ValueType } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf, plural } from '../../core/text.ts'
import { isSound, nameOf, type Sensor, type Window } from '../../model/model.ts'
import { formatDuration } from '../../time/duration.ts'
import type { Spacing } from '../../windows/assigners.ts'
import type { CountWindows } from '../../windows/count-and-change.ts'
import { type WindowStep, type Windows, windowFieldNames } from '../../windows/window.ts'
import type { Draft } from '../draft.ts'
import { planAggregation } from './aggregation.ts'
import { describeSpacing, isAligned, spacingOf } from './spacing.ts'

const FIELD_TYPES: Record<string, ValueType> = { start: 'dateTime', end: 'dateTime', partial: 'boolean' }

function controlOf({ context, problems }: Draft, window: Window, sizeFrom: Sensor): CountWindows['control'] {
  const fields = context.draftOf(sizeFrom)?.event.fields
  const [size, advance] = ['size', 'advance'].map((name) => {
    const shape = fields?.find((field) => field.name === name)?.shape
    return shape?.kind === 'leaf' ? shape.column : undefined
  })
  if (fields && size === undefined)
    problems.add(window, 'sizeFrom', `${nameOf(sizeFrom)} needs a property named "size"`)
  return size === undefined ? undefined : { size, advance }
}

function windowsOf(draft: Draft, window: Window): { windows: Windows; text: string } {
  const { onLate, allowedLateness = 0, maxWindows } = draft.sensor
  const closing = { lateness: onLate === 'Update' ? allowedLateness : 0, marksPartial: draft.context.isLive }
  const spacing = isAligned(window) ? spacingOf(window, draft.problems) : undefined
  const { size = 1, advance = size } = (spacing ?? window) as { size?: number; advance?: number }
  if (size > advance * maxWindows) {
    const message = `each event would be in ${Math.ceil(size / advance)} windows. Make sc:advance larger, or raise the sensor's sc:maxWindows (${maxWindows})`
    draft.problems.add(window, 'advance', message)
  }

  switch (window.type) {
    case 'Tumbling':
    case 'Sliding':
      return { windows: { type: 'time', ...(spacing as Spacing), ...closing }, text: describeSpacing(window) }
    case 'Session':
      return {
        windows: { type: 'session', gap: window.gap, ...closing },
        text: `sessions with pauses of up to ${formatDuration(window.gap)}`,
      }
    case 'Counting': {
      const control = window.sizeFrom && controlOf(draft, window, window.sizeFrom)
      const text = `${plural(size, 'event')} each${advance === size ? '' : `, one every ${advance}`}${control ? ', until it is resized' : ''}`
      return { windows: { type: 'count', size, advance: window.advance, maxWindows, control }, text }
    }
    case 'OnChange': {
      const on = window.on.flatMap((name) => draft.valueNamed(name, window, 'on')?.column ?? [])
      return { windows: { type: 'change', on }, text: `a new one when ${listOf(window.on, 'or')} changes` }
    }
  }
}

function windowFields(step: WindowStep, first: number, { sensor, context }: Draft): Field[] {
  const occurs = {
    partial: context.isStatedLive,
    revision: sensor.onLate === 'Update' && step.aggregation !== undefined,
  }
  return windowFieldNames(step).flatMap((name, i) => {
    const optional = name === 'partial' || name === 'revision'
    if (optional && !occurs[name]) return []
    const type = FIELD_TYPES[name] ?? 'long'
    return {
      name,
      optional,
      shape: {
        kind: 'leaf',
        column: first + i,
        depth: 0,
        type,
        epoch: type === 'dateTime',
        required: !optional,
      },
    }
  })
}

export function planWindow(draft: Draft): void {
  const { sensor, bindings, problems, context } = draft
  const { window } = sensor
  const aggregated = bindings.flatMap(({ property }) => (property?.stated.terms.aggregate ? property : []))
  if (!sensor.stated.terms.window && !problems.isMisread(sensor))
    for (const each of aggregated) problems.noEffect(each, ['aggregate'], 'unless the sensor has a sc:window')
  if (!window || !isSound(window)) return
  if (aggregated.length > 0 && context.readsRevisions) {
    problems.add(
      sensor,
      'source',
      'its source publishes a window again under sc:Update, which would be aggregated twice. Aggregate the readings instead',
    )
  }

  const { windows, text } = windowsOf(draft, window)
  const byClock = 'time' in window && window.time === 'ProcessingTime'
  draft.note(
    'window',
    text + (byClock ? ', by arrival' : ''),
    causesOf(window, 'size', 'advance', 'gap', 'on', 'anchor', 'timeZone', 'time', 'sizeFrom'),
  )
  const summary =
    aggregated.length > 0 ? planAggregation(draft, windows.type === 'change' ? windows.on : []) : undefined
  const step: WindowStep = { kind: 'window', windows, aggregation: summary?.aggregation }
  const first = summary?.width ?? draft.columns.length
  const usual = 'time' in window ? draft.watermark() : draft.forgetfulWatermark()
  const watermark = byClock ? { ...usual, by: 'clock' as const } : usual
  const isInOrder = draft.isInOrder && watermark.by !== 'clock' && !draft.isStampedOnArrival
  draft.addStateful(step, watermark, { width: first + windowFieldNames(step).length, isInOrder })

  if (summary || windows.type === 'session') {
    draft.streams = 1
    draft.isInOrder =
      summary !== undefined && 'time' in window && sensor.onLate !== 'Update' && watermark.by !== 'key'
  }
  if (summary) {
    draft.event = { kind: 'structure', fields: summary.fields }
    draft.timeColumn = 0
    draft.keyColumns = summary.keyColumns
    if (summary.rounding.length > 0) draft.steps.push({ kind: 'unit', adjustments: summary.rounding })
  }
  draft.appendField(
    'window',
    { kind: 'structure', fields: windowFields(step, first, draft) },
    "the event's window",
  )
}

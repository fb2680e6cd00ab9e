import { causesOf } from '../../core/settings.ts'
import { formatDuration } from '../../time/duration.ts'
import type { Draft } from '../draft.ts'

export function planReduce(draft: Draft): void {
  const { sensor, bindings, problems, flagColumn } = draft
  for (const binding of bindings) {
    if (!binding.property || problems.isMisread(sensor)) continue
    if (!sensor.stated.terms.reduce)
      problems.noEffect(binding.property, ['deadband'], 'unless the sensor has sc:reduce')
    else if (!draft.isMeasurement(binding))
      problems.noEffect(binding.property, ['deadband'], 'on a key or a constant')
  }
  if (!sensor.reduce) return

  const { maxSilence, minInterval } = sensor.reduce
  const measurements = bindings
    .filter(draft.isMeasurement)
    .filter(({ isHidden, property }) => !isHidden || property?.deadband !== undefined)
  const compared = measurements.map(({ column, property }) => ({ column, deadband: property?.deadband ?? 0 }))
  // A value that turns invalid is news, however little it has moved.
  if (flagColumn !== undefined) compared.push({ column: flagColumn, deadband: 0 })
  draft.addStateful({ kind: 'reduce', compared, maxSilence, minInterval }, draft.forgetfulWatermark())

  const silence = maxSilence === undefined ? '' : `, for up to ${formatDuration(maxSilence)}`
  const rate = minInterval === undefined ? '' : `; at most one event in ${formatDuration(minInterval)}`
  const because = causesOf(sensor.reduce, 'maxSilence', 'minInterval')
  draft.note(
    'reduce',
    `unchanged events are held back${silence}${rate}`,
    because[0] ? because : causesOf(sensor, 'reduce'),
  )
  for (const { name, property } of measurements) {
    if (!property?.deadband) continue
    draft.note(
      'reduce',
      `${name} must move by more than ${property.deadband}`,
      causesOf(property, 'deadband'),
    )
  }
}

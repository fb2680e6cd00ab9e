import { causesOf } from '../../core/settings.ts'
import type { Sensor, SensorProperty } from '../../model/model.ts'
import { formatDuration } from '../../time/duration.ts'
import type { Draft } from '../draft.ts'
import { STATEFUL_PROPERTY_TERMS } from '../property-terms.ts'

const STATEFUL_TERMS = [
  'window',
  'reduce',
  'dedupe',
  'combine',
  'order',
  'delay',
  'pivot',
  'silence',
  'agent',
]

const remembers = (property: SensorProperty): boolean =>
  STATEFUL_PROPERTY_TERMS.some((term) => property.stated.terms[term]) ||
  [...(property.schema ?? []), ...(property.elements ?? [])].some(remembers)

/** Whether what the sensor does with an event depends on the events before it. */
export const keepsState = (sensor: Sensor) =>
  STATEFUL_TERMS.some((term) => sensor.stated.terms[term]) || sensor.schema.some(remembers)

/** Refuses the terms about event time that nothing in the sensor would heed, and notes the others. */
export function checkTimeTerms(draft: Draft): void {
  const { sensor, problems, context } = draft
  const { window, combine, pivot, silence, order, delay, onLate, tolerance, idleTimeout, stated } = sensor
  if (problems.isMisread(sensor) || (stated.terms.window && !window?.type)) return
  const hasTimeWindow = window !== undefined && 'time' in window && window.time === 'EventTime'
  const canBeLate =
    !draft.isStampedOnArrival &&
    (hasTimeWindow || order || pivot || combine?.type === 'Join' || (silence && !context.isStatedLive))

  if (!keepsState(sensor)) {
    const limits = context.tables.length > 0 ? [] : ['maxKeys']
    problems.noEffect(
      sensor,
      ['tolerance', 'maxClockSkew', 'maxBuffered', ...limits],
      'on a sensor that remembers nothing between events',
    )
  } else if (!context.isStatedLive)
    problems.noEffect(
      sensor,
      ['maxClockSkew', 'idleTimeout'],
      'on a data set, which does not go by the clock',
    )
  if (!canBeLate)
    problems.noEffect(
      sensor,
      ['onLate'],
      'where nothing can be late: that takes a window in event time, sc:order, sc:pivot or sc:Join',
    )
  const hasTimers = sensor.agent.some(({ type }) => context.agents[type]?.onTimer)
  if (!canBeLate && !delay && !hasTimers)
    problems.noEffect(sensor, ['watermark', 'idleTimeout'], 'where nothing waits for the watermark')
  else if (sensor.watermark === 'PerKey' && draft.keyColumns.length === 0)
    problems.noEffect(sensor, ['watermark'], 'without a sc:Key')
  if (!stated.terms.window) problems.noEffect(sensor, ['maxWindows'], 'without a sc:window')

  if (onLate !== 'Update') problems.noEffect(sensor, ['allowedLateness'], 'without sc:onLate sc:Update')
  else if (canBeLate && (!hasTimeWindow || order || pivot))
    problems.add(sensor, 'onLate', 'sc:Update needs a window in event time, and no sc:order or sc:pivot')
  else if (!stated.terms.allowedLateness)
    problems.add(sensor, 'onLate', 'sc:Update needs sc:allowedLateness: for how long a window can be updated')

  const at = draft.notes.findIndex(({ stage }) => stage === 'window')
  const note = (text: string, ...terms: string[]) => ({
    stage: 'watermark',
    text,
    because: causesOf(sensor, ...terms),
  })
  const notes = [
    tolerance !== undefined && note(`events may come ${formatDuration(tolerance)} out of order`, 'tolerance'),
    sensor.watermark === 'PerKey' && note('each key has its own', 'watermark'),
    idleTimeout !== undefined &&
      note(`moves with the clock after ${formatDuration(idleTimeout)} of silence`, 'idleTimeout'),
    onLate === 'Ignore' && note('late events are only counted', 'onLate'),
    onLate === 'Update' &&
      note(
        `late events update their window for ${formatDuration(sensor.allowedLateness ?? 0)}`,
        'onLate',
        'allowedLateness',
      ),
  ]
  draft.notes.splice(at < 0 ? draft.notes.length : at, 0, ...notes.filter((each) => each !== false))
}

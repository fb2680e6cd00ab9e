import type { Settings } from '../core/settings.ts'
import { causesOf } from '../core/settings.ts'
import type { Sensor, SensorProperty } from '../model/model.ts'
import { BROKEN } from '../model/model.ts'
import type { Draft } from '../plan/draft.ts'
import { STEPS } from '../steps/index.ts'
import { formatDuration } from '../time/duration.ts'

const STATEFUL_TERMS = STEPS.flatMap(({ statefulTerms = [] }) => statefulTerms)

/** Whether what a sensor does with an event depends on the events before it. */
export const keepsState = (node: Sensor | SensorProperty): boolean =>
  STATEFUL_TERMS.some((term) => node.stated.terms[term]) ||
  [...(node.schema ?? []), ...(('elements' in node && node.elements) || [])].some(keepsState)

/** Refuses the terms about event time that nothing in the sensor would heed, and notes the others. */
export function checkTimeTerms(draft: Draft): void {
  const { sensor, problems, context } = draft
  const { onLate, tolerance, idleTimeout } = sensor
  // A step that could not be read might have given them an effect.
  const isUnread = (term: string) =>
    sensor.stated.terms[term] && (sensor[term as keyof Sensor] as Settings)?.type === BROKEN
  if (problems.isMisread(sensor) || STATEFUL_TERMS.some(isUnread)) return
  const canBeLate = draft.canBeLate && !draft.isStampedOnArrival

  if (!context.keepsState) {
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
  if (!canBeLate && !draft.hasTimers)
    problems.noEffect(sensor, ['watermark', 'idleTimeout'], 'where nothing waits for the watermark')
  else if (sensor.watermark === 'PerKey' && draft.keyColumns.length === 0)
    problems.noEffect(sensor, ['watermark'], 'without a sc:Key')

  if (onLate !== 'Update') problems.noEffect(sensor, ['allowedLateness'], 'without sc:onLate sc:Update')
  else if (canBeLate && !draft.takesUpdates)
    problems.add(sensor, 'onLate', 'sc:Update needs a window in event time, and no sc:order or sc:pivot')
  else if (!sensor.stated.terms.allowedLateness)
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

// What the export knows. Any other term is refused, so that a new one can never be left out in silence.
import type { RawModel, RawProperty, Sensor, SensorProperty } from '../../model/model.ts'
import { referredBounds, SPECIFICATION_TERMS } from '../../plan/specifications.ts'
import { declaresResolution } from '../../steps/window/aggregated.ts'
import type { Refusals } from './refusals.ts'

const DESCRIPTIVE = ['name', 'producer', 'frequency', 'latency']
const PROPERTY = [
  ...SPECIFICATION_TERMS,
  ...['runtimeName', 'runtimeType', 'schema', 'unit', 'difference', 'domainProperty', 'required'],
  ...['resolution', 'accuracy', 'precision', 'onInvalid'],
]
const RAW_PROPERTY = [...PROPERTY, 'scale', 'offset', 'missingValue', 'timeFormat', 'timeZone']
const CSV_PROPERTY = [...RAW_PROPERTY, 'column', 'namePattern', 'parts']
const SENSOR_PROPERTY = [
  ...PROPERTY,
  'from',
  'value',
  'elements',
  'functionality',
  'aggregate',
  'compute',
  'scale',
  'offset',
  'hidden',
  'map',
  'default',
]
/** The limits bound the memory of `run`, and change no event. */
const LIMITS = ['maxKeys', 'maxBuffered', 'maxWindows']
const SENSOR = [
  ...[...DESCRIPTIVE, ...LIMITS, 'source', 'schema', 'sink', 'where', 'onInvalid'],
  ...['window', 'tolerance', 'watermark', 'onLate', 'maxClockSkew'],
]
const AGGREGATES = ['Mean', 'Min', 'Max', 'Sum', 'Count', 'First', 'Last', 'StdDev']
const NO_LAST_DIGITS =
  'the last digits of sc:StdDev depend on the order of its additions. Set a sc:resolution to round them off'
const NO_FLAGS = 'the export drops a value or sets it to null, and keeps no list of flags'

export function checkRawModel(raw: RawModel, refusals: Refusals): void {
  refusals.allowOnly(raw, [...DESCRIPTIVE, 'protocol', 'format', 'schema'])
  raw.schema.forEach(function check(property: RawProperty) {
    refusals.allowOnly(property, raw.format?.type === 'Csv' ? CSV_PROPERTY : RAW_PROPERTY)
    if (property.onInvalid === 'Flag') refusals.add(property, 'onInvalid', NO_FLAGS)
    property.schema?.forEach(check)
  })
}

function checkWindow({ window, schema }: Sensor, refusals: Refusals): void {
  if (!window) return
  if (window.type !== 'Tumbling' && window.type !== 'Sliding' && window.type !== 'Session') {
    refusals.add(window, undefined, 'the export has tumbling, sliding and session windows')
    return
  }
  refusals.allowOnly(window, ['size', 'advance', 'gap', 'anchor', 'time'])
  for (const term of ['size', 'advance'] as const)
    if (window.type !== 'Session' && typeof window[term] === 'object')
      refusals.add(window, term, "Flink's windows are all of one length, and months are not")
  if (window.time !== 'EventTime') refusals.add(window, 'time', 'records arrive in Flink at other times')
  const aggregates = (property: SensorProperty): boolean =>
    property.aggregate.length > 0 ||
    [...(property.schema ?? []), ...(property.elements ?? [])].some(aggregates)
  if (!schema.some(aggregates))
    refusals.add(
      window,
      undefined,
      'the export aggregates windows, and does not tag events. Add a sc:aggregate',
    )
}

export function checkSensor(sensor: Sensor, refusals: Refusals): void {
  refusals.allowOnly(sensor, SENSOR)
  if (sensor.source.length > 1) refusals.add(sensor, 'source', 'the export reads one source')
  if (sensor.onInvalid === 'Flag') refusals.add(sensor, 'onInvalid', NO_FLAGS)
  if (sensor.watermark !== 'AcrossKeys')
    refusals.add(sensor, 'watermark', 'Flink has no watermark for each key')
  if (sensor.onLate !== 'DeadLetter' && sensor.onLate !== 'Ignore')
    refusals.add(sensor, 'onLate', 'Flink SQL drops late events')
  for (const where of sensor.where)
    refusals.allowOnly(where, [...SPECIFICATION_TERMS, 'from', 'required', 'when'])
  checkWindow(sensor, refusals)
  sensor.schema.forEach(function check(property: SensorProperty) {
    refusals.allowOnly(property, SENSOR_PROPERTY)
    for (const { term } of referredBounds(property))
      refusals.add(property, term, 'the export takes fixed bounds')
    if (property.onInvalid === 'Flag') refusals.add(property, 'onInvalid', NO_FLAGS)
    for (const aggregate of property.aggregate.filter((each) => !AGGREGATES.includes(each)))
      refusals.add(property, 'aggregate', `the export has no SQL for sc:${aggregate}`)
    if (property.aggregate.includes('StdDev') && !declaresResolution(property))
      refusals.add(property, 'aggregate', NO_LAST_DIGITS)
    for (const inner of [...(property.schema ?? []), ...(property.elements ?? [])]) check(inner)
  })
}

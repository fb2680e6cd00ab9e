// What the export knows. Any other term is refused, so that a new one can never be left out in silence.
import { type Finding, ModelError, type Place } from '../../core/errors.ts'
import { placeOf, type Settings } from '../../core/settings.ts'
import type { RawModel, RawProperty, Sensor, SensorProperty } from '../../model/model.ts'
import { SC } from '../../model/rdf/namespaces.ts'
import type { Vocabulary } from '../../model/vocabulary.ts'
import { SPECIFICATION_TERMS } from '../../plan/specifications.ts'
import { declaresResolution } from '../../plan/stages/aggregation.ts'

export class Refusals {
  private readonly findings: Finding[] = []
  private readonly vocabulary: Vocabulary

  constructor(vocabulary: Vocabulary) {
    this.vocabulary = vocabulary
  }

  get isEmpty(): boolean {
    return this.findings.length === 0
  }

  /** At the node's statement of `term`, else at the node. */
  add(node: Settings, term: string | undefined, why: string): undefined {
    const cause = node.stated.terms[term ?? '']
    return this.addAt(placeOf(node, term), cause?.text ?? this.classOf(node), why)
  }

  private classOf({ type }: Settings): string {
    const iri = this.vocabulary.classNamed(type) ?? SC
    return iri.startsWith(SC) ? `sc:${type.replace(/(Source|Sink)$/, '')}` : this.vocabulary.label(iri)
  }

  addAt({ file, line, column }: Place, what: string, why: string): undefined {
    this.findings.push({ file, line, column, message: `${what} cannot be exported to Flink: ${why}` })
    return undefined
  }

  allowOnly(node: Settings, known: readonly string[]): void {
    for (const term of Object.keys(node.stated.terms))
      if (node.stated.terms[term] && !known.includes(term)) this.add(node, term, REASONS[term] ?? UNKNOWN)
  }

  throwIfAny(): void {
    if (!this.isEmpty) throw new ModelError(this.findings)
  }
}

/** Nothing is known of the columns after it, so the translation ends. */
export class UnknownStep extends Error {}

export const UNKNOWN = 'the export has no SQL that does exactly this. Remove it, or use "streamconnect run"'

const LISTS = 'the export reads single values, not lists'
const REASONS: Readonly<Record<string, string | undefined>> = {
  idleTimeout: "Flink's event time does not move on with the clock",
  allowedLateness: 'Flink SQL publishes a window only once',
  pattern: "Java's regular expressions differ from those of JavaScript",
  items: LISTS,
}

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
  'the last digits of sc:StdDev depend on the order of its additions. State a sc:resolution to round them off'
const NO_FLAGS = 'the export drops a value or sets it to null, and keeps no list of flags'

export function checkRawModel(raw: RawModel, refusals: Refusals): void {
  refusals.allowOnly(raw, [...DESCRIPTIVE, 'protocol', 'format', 'schema'])
  raw.schema.forEach(function check(property: RawProperty) {
    refusals.allowOnly(property, raw.format.type === 'Csv' ? CSV_PROPERTY : RAW_PROPERTY)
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
  for (const where of sensor.where) refusals.allowOnly(where, [...SPECIFICATION_TERMS, 'from', 'required'])
  checkWindow(sensor, refusals)
  sensor.schema.forEach(function check(property: SensorProperty) {
    refusals.allowOnly(property, SENSOR_PROPERTY)
    if (property.onInvalid === 'Flag') refusals.add(property, 'onInvalid', NO_FLAGS)
    for (const aggregate of property.aggregate.filter((each) => !AGGREGATES.includes(each)))
      refusals.add(property, 'aggregate', `the export has no SQL for sc:${aggregate}`)
    if (property.aggregate.includes('StdDev') && !declaresResolution(property))
      refusals.add(property, 'aggregate', NO_LAST_DIGITS)
    for (const inner of [...(property.schema ?? []), ...(property.elements ?? [])]) check(inner)
  })
}

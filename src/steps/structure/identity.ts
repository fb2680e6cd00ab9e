// What every event has: a time, and the keys that say which device it is from.

import { fact } from '../../core/facts.ts'
import { isNumeric, type Leaf } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf } from '../../core/text.ts'
import type { SensorProperty } from '../../model/model.ts'
import { copyOfColumn } from '../../plan/columns.ts'
import type { Draft } from '../../plan/draft.ts'
import { isTimeUnit } from '../../units/catalogue.ts'

/** The source's leaf as a time. A raw text or count is read again as one. */
export function asEventTime({ upstream, problems }: Draft, leaf: Leaf, property: SensorProperty): Leaf {
  if (leaf.type === 'dateTime') return leaf
  const { raw } = upstream
  const isCalibrated = raw?.calibrations.some(({ adjustment }) => adjustment.column === leaf.column)
  const isReadable = leaf.unit ? isTimeUnit(leaf.unit) : !isNumeric(leaf.type) && leaf.type !== 'boolean'
  if (raw && isReadable && !isCalibrated) return raw.asTime(leaf)
  const advice =
    'Give its source sc:runtimeType xsd:dateTime and, if it counts from 1970, a sc:unit such as unit:SEC'
  problems.add(property, 'functionality', `a timestamp must come from a time. ${advice}`)
  return { ...leaf, type: 'dateTime', unit: undefined }
}

function addTimestamp(draft: Draft): void {
  const { sensor, upstream, problems } = draft
  const from = upstream.time ?? upstream.raw?.recordTime()
  const source = from ? copyOfColumn(from.column) : { arrival: true as const }
  const column = draft.addColumn(source)
  const facts = from?.facts ?? fact('arrival', true)
  const leaf: Leaf = { kind: 'leaf', column, depth: 0, type: 'dateTime', epoch: true, required: true, facts }
  draft.bindings.push({ name: 'timestamp', column, source, from, leaf, pending: [] })
  draft.isStampedOnArrival = !from
  draft.event = { kind: 'structure', fields: [{ name: 'timestamp', shape: leaf }, ...draft.event.fields] }
  draft.timeColumn = column
  draft.note('structure', `timestamp is ${from ? "the source's event time" : 'the time of arrival'}`)

  const clash = sensor.schema.find(({ runtimeName }) => runtimeName === 'timestamp')
  if (clash && !sensor.schema.some(({ functionality }) => functionality === 'Timestamp')) {
    problems.add(clash, 'runtimeName', 'give "timestamp" sc:functionality sc:Timestamp, or another name')
  }
}

export function planIdentity(draft: Draft): void {
  const { bindings, problems } = draft
  const playing = (part: string) => bindings.filter(({ property }) => property?.functionality === part)
  const [time, ...otherTimes] = playing('Timestamp')
  const keys = playing('Key')

  for (const { property, leaf } of [...playing('Timestamp'), ...keys]) {
    if (!property) continue
    if (leaf.depth > 0) problems.add(property, 'functionality', 'a timestamp or key cannot be inside a list')
    if (property.required === false)
      problems.add(property, 'required', 'timestamps and keys are always required')
  }
  for (const { property } of otherTimes) {
    if (property)
      problems.add(property, 'functionality', `a sensor has one timestamp, and "${time.name}" is it already`)
  }

  draft.keyColumns = keys.map(({ column }) => column)
  if (!time?.property) addTimestamp(draft)
  else {
    draft.timeColumn = time.column
    problems.noEffect(time.property, ['value'], 'on a timestamp, which must come from the data')
    draft.note('structure', `${time.name} is the event time`, causesOf(time.property, 'functionality'))
  }
  const { from } = bindings[draft.timeColumn]
  const { raw, time: sourceTime } = draft.upstream
  const hasOwnTime = raw ? from?.depth !== 0 : from?.column !== sourceTime?.column
  if (hasOwnTime) draft.isInOrder = false
  draft.steps.push({ kind: 'structure', columns: draft.columns, hasOwnTime })
  if (keys[0]?.property) {
    const text = `${listOf(keys.map(({ name }) => name))} ${keys.length > 1 ? 'are' : 'is'} the key`
    draft.note('structure', text, causesOf(keys[0].property, 'functionality'), 'key')
  }
}

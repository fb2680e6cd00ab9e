// Checks a plan's sinks against the protocols and formats that will serve them.
import type { Catalogue } from '../core/catalogue.ts'
import type { EventSchema } from '../core/event-schema.ts'
import { formatPath, leavesByPath } from '../core/schema.ts'
import type { SinkSettings } from '../core/sink.ts'
import { listOf, show } from '../core/text.ts'
import { isSound } from '../model/model.ts'
import type { SensorPlan, SinkPlan } from '../plan/plan.ts'
import type { Problems } from '../plan/problems.ts'

const isLike = (sink: SinkPlan) => (other: SinkPlan) =>
  other.label === sink.label && other.settings.type === sink.settings.type

function checkFormat(
  sink: SinkSettings,
  schema: EventSchema,
  formats: Catalogue['formats'],
  problems: Problems,
) {
  const { format } = sink
  if (!format || !isSound(format)) return
  const encoding = formats[format.type]?.encoding
  if (!encoding) {
    const written = Object.keys(formats).flatMap((type) => (formats[type].encoding ? `sc:${type}` : []))
    problems.add(sink, 'format', `sc:${format.type} is only read. A sink writes ${listOf(written, 'or')}`)
    return
  }
  const idle = Object.keys(format.stated.terms).filter((term) => !encoding.terms.includes(term))
  problems.noEffect(format, idle, "in a sink's format")
  for (const { term, message } of encoding.check?.(format, schema) ?? []) problems.add(format, term, message)
}

/** Sinks with one destination share a queue and a connection, and so a way of writing. */
export function checkSharedSinks(
  sensors: readonly SensorPlan[],
  catalogue: Catalogue,
  problems: Problems,
): void {
  const sinks = sensors.flatMap((sensor) => sensor.sinks)
  const spelling = ({ settings }: SinkPlan) => {
    const { type, format, ...terms } = settings as SinkSettings & Record<string, unknown>
    const { encodingTerms = [] } = catalogue.sinks[type]
    const ownFormat = format?.type === 'Json' ? undefined : format && { ...format, stated: undefined }
    return JSON.stringify([ownFormat, encodingTerms.map((term) => terms[term])])
  }
  for (const sink of sinks) {
    const first = sinks.find(isLike(sink))
    if (spelling(first as SinkPlan) !== spelling(sink))
      problems.add(
        sink.settings,
        'format',
        `another sink writes to ${sink.label} in another format. Make them agree`,
      )
  }
}

export function planSink(
  stated: SinkSettings,
  schema: EventSchema,
  { sinks, formats }: Catalogue,
  problems: Problems,
): SinkPlan[] {
  const definition = sinks[stated.type]
  if (!definition) return []
  const settings: SinkSettings = definition.complete?.(stated, schema) ?? stated
  for (const { term, message, isWarning } of definition.check?.(settings, schema) ?? [])
    problems[isWarning ? 'warn' : 'add'](settings, term, message)
  checkFormat(settings, schema, formats, problems)
  const { format } = settings
  if (format && formats[format.type]?.encoding?.isFileOnly && definition.medium !== 'file')
    problems.add(
      settings,
      'format',
      `sc:${format.type} is a format of files, and this sink sends messages. Use sc:Avro or sc:Json`,
    )

  const single = leavesByPath(schema.event).filter(([{ depth }]) => depth === 0)
  const values = new Map(single.map(([leaf, path]) => [formatPath(path), leaf]))
  const needs = (definition.needs?.(settings) ?? []).flatMap((name) => {
    const message = `the event has no value "${name}" for {${name}}. It has ${listOf([...values.keys()].map(show))}`
    const [term] = Object.entries(settings).find(([, text]) => String(text).includes(`{${name}}`)) ?? ['type']
    return values.get(name) ?? problems.add(settings, term, message) ?? []
  })
  const takesRows = definition.medium === 'rows' || definition.needsRows?.(settings)
  const isColumnar = takesRows || (format?.type ?? 'Json') !== 'Json'
  return [
    { settings, label: definition.label(settings), keyed: definition.keyed ?? false, needs, isColumnar },
  ]
}

/** Sinks with one label share a queue, so one that delivers otherwise than the last of them gets another label. */
export function separateSinks(
  sensors: readonly SensorPlan[],
  catalogue: Catalogue,
  problems: Problems,
): SensorPlan[] {
  const all = sensors.flatMap(({ sinks }) => sinks)
  const termOf = ({ settings }: SinkPlan, term: string) => settings[term as keyof SinkSettings]
  function separate(sink: SinkPlan): SinkPlan {
    const { label, settings } = sink
    const last = all.findLast(isLike(sink)) as SinkPlan
    const { deliveryTerms = [] } = catalogue.sinks[settings.type]
    const differing = deliveryTerms.filter((term) => termOf(sink, term) !== termOf(last, term))
    if (differing.length === 0) return sink
    const message = `another sink writes to ${label} with another ${listOf(differing.map((term) => `sc:${term}`))}`
    const clientId = termOf(sink, 'clientId')
    if (clientId !== undefined && clientId === termOf(last, 'clientId'))
      problems.add(settings, 'clientId', `${message}, so each needs a sc:clientId of its own`)
    problems.warn(
      settings,
      differing[0],
      `${message}. Each keeps its own, so their events are in no common order`,
    )
    return {
      ...sink,
      label: `${label} (${differing.map((term) => `${term} ${termOf(sink, term)}`).join(', ')})`,
    }
  }
  /** A key or a header may choose the account that gets the events. */
  function separateLogin(sink: SinkPlan, { name, sinks }: SensorPlan): SinkPlan {
    const { loginTerms = [] } = catalogue.sinks[sink.settings.type]
    const loginOf = (each: SinkPlan) =>
      JSON.stringify(
        loginTerms.map((term) => termOf(each, term)),
        (key, value) => (key === 'stated' ? undefined : value),
      )
    if (new Set(all.filter(isLike(sink)).map(loginOf)).size === 1) return separate(sink)
    const place = sinks.filter(isLike(sink)).indexOf(sink)
    return { ...sink, label: `${sink.label} (for ${name}${place > 0 ? `, ${place + 1}` : ''})` }
  }
  return sensors.map((sensor) => ({
    ...sensor,
    sinks: sensor.sinks.map((sink) => separateLogin(sink, sensor)),
  }))
}

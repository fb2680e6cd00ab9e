// Checks a plan's two ends against the protocols and formats that will serve them.
import type { Catalogue } from '../core/catalogue.ts'
import { formatPath, type Leaf, mapLeaves, type Structure } from '../core/schema.ts'
import type { Settings } from '../core/settings.ts'
import { listOf, show } from '../core/text.ts'
import type { RawModel } from '../model/model.ts'
import type { SinkPlan } from './plan.ts'
import type { Problems } from './problems.ts'
import { RawSchema } from './raw-schema.ts'

export function planRawSchema(raw: RawModel, { sources, formats }: Catalogue, problems: Problems): RawSchema {
  const { protocol, format } = raw
  const source = sources[protocol.type]
  for (const { term, message } of source?.check?.(protocol, raw.type === 'DataSet') ?? []) {
    problems.add(protocol, term, message)
  }
  const schema = new RawSchema(
    raw,
    { names: source?.provides?.(protocol) ?? [], eventTime: source?.eventTime },
    problems,
  )
  // Without its protocol, it is not known which properties the format has to find.
  for (const { field, term, message } of (source && formats[format.type]?.check?.(format, schema.fields)) ??
    []) {
    problems.add(field?.terms ?? format, term, message)
  }
  return schema
}

export function planSink(
  settings: Settings,
  event: Structure,
  { sinks }: Catalogue,
  problems: Problems,
): SinkPlan[] {
  const definition = sinks[settings.type]
  if (!definition) return []
  for (const { term, message } of definition.check?.(settings) ?? []) problems.add(settings, term, message)

  const values = new Map<string, Leaf>()
  mapLeaves(event, (leaf, path) => {
    if (leaf.depth === 0) values.set(formatPath(path), leaf)
    return leaf
  })
  const needs = (definition.needs?.(settings) ?? []).flatMap((name) => {
    const message = `the event has no value "${name}" for {${name}}. It has ${listOf([...values.keys()].map(show))}`
    return values.get(name) ?? problems.add(settings, 'topic', message) ?? []
  })
  return [{ settings, label: definition.label(settings), keyed: definition.keyed ?? false, needs }]
}

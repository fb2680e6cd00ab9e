// Describes the metrics that the births on a topic declare.
import {
  type DiscoveredProperty,
  type Discovery,
  listOf,
  type SourceContext,
  show,
  unitsMeantBy,
} from '../../src/plugin.ts'
import { createTopicReader } from '../mqtt/topics.ts'
import type { Declared } from './device.ts'
import { Listener } from './listener.ts'
import { KEYS, type SparkplugSettings, SUPPLIED, TIME } from './settings.ts'
import { describeType } from './values.ts'

/** These belong to the protocol, and measure nothing. */
const CONTROL = /^(bdSeq$|(Node|Device) Control\/)/

/** By metric, what each device declares of it. */
async function listen(settings: SparkplugSettings, context: SourceContext, wait: number) {
  const { clock, log } = context
  const listener = new Listener(settings, context)
  // Whatever type of message a topic names, the births of its devices count.
  const matches = createTopicReader(
    settings.topic.map((topic) => topic.replace(/^([^/]*\/[^/]*\/)[A-Z]+/, '$1+')),
  )
  const found = new Map<string, Map<string, Declared>>()
  const over = new AbortController()
  const { signal } = over
  const connected = () => {
    log.info(`listening for births, for ${wait} s`)
    clock.sleep(1000 * wait, signal).then(() => over.abort())
  }
  try {
    for await (const { chunks } of listener.read({ checkpoint: undefined, signal, connected })) {
      for (const chunk of chunks) {
        const message = listener.messageIn(chunk)
        if (typeof message !== 'object' || message.sender.kind !== 'BIRTH') continue
        if (!matches(String(chunk.document.position.topic))) continue
        const { group, node, device } = message.sender
        for (const [metric, declared] of message.device.declared)
          found.set(
            metric,
            (found.get(metric) ?? new Map()).set([group, node, device].filter(Boolean).join('/'), declared),
          )
      }
    }
  } finally {
    over.abort()
  }
  return found
}

function propertyOf(metric: string, byDevice: ReadonlyMap<string, Declared>): DiscoveredProperty | undefined {
  const all = [...byDevice.values()]
  const kinds = all.flatMap(({ datatype }) => describeType(datatype) ?? [])
  if (kinds.length === 0) return undefined
  const doubts: string[] = []
  const types = [...new Set(kinds.map(({ type }) => type))]
  const isNumber = types.every((type) => ['int', 'long', 'integer', 'double'].includes(type as string))
  const widest = (['double', 'integer', 'long', 'int'] as const).find((type) => types.includes(type))
  if (types.length > 1 && !isNumber)
    doubts.push(`its type differs between devices: ${listOf(types as string[])}`)

  const symbols = [...new Set(all.flatMap(({ unit }) => (isNumber && unit) || []))]
  const units = new Set(symbols.map((symbol) => unitsMeantBy(symbol)[0]))
  const [unit] = units
  const exampleOf = (symbol: string) =>
    `${show(symbol)} on ${[...byDevice].find(([, each]) => each.unit === symbol)?.[0]}`
  if (units.size > 1)
    doubts.push(
      `its unit is ${listOf(symbols.map(exampleOf))}. A device with another unit than sc:unit gives null, so read it with a model of its own`,
    )
  else if (symbols.length > 0 && !unit) doubts.push(`${show(symbols[0])} is no known unit. Add its sc:unit`)

  const isTaken = SUPPLIED.includes(metric)
  const name = isTaken ? `${metric} (metric)` : metric
  return {
    name,
    type: isNumber ? widest : types[0],
    depth: kinds[0].depth,
    unit,
    terms: isTaken ? { metric } : {},
    doubts,
  }
}

export async function discover(
  settings: SparkplugSettings,
  context: SourceContext,
  wait: number,
): Promise<Discovery> {
  const found = [...(await listen(settings, context, wait))].filter(([metric]) => !CONTROL.test(metric))
  if (found.length === 0)
    throw new Error(
      `no birth with metrics came in ${wait} s. Give a longer --wait, or name the node so that it is asked at once: spBv1.0/GROUP/+/NODE/#`,
    )
  const metrics = found.map(([metric, byDevice]) => propertyOf(metric, byDevice))
  const unread = found.flatMap(([metric], i) => (metrics[i] ? [] : show(metric)))
  return {
    properties: [
      { name: TIME, type: 'dateTime', functionality: 'Timestamp' },
      ...KEYS.map((name) => ({ name, type: 'string', functionality: 'Key' }) as const),
      ...metrics.flatMap((each) => each ?? []),
    ],
    doubts:
      unread.length > 0 ? [`left out for a type that is not read, such as DataSet: ${listOf(unread)}`] : [],
  }
}

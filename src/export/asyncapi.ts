// A sensor's brokers, topics and messages as AsyncAPI 3.0, with no credentials.
import type { Catalogue } from '../core/catalogue.ts'
import { publicUrl } from '../core/credentials.ts'
import type { EventSchema } from '../core/event-schema.ts'
import type { Settings } from '../core/settings.ts'
import type { SinkSettings } from '../core/sink.ts'
import { toAvroSchema } from '../formats/avro/schema-of.ts'
import { toJsonSchema } from './json-schema.ts'

interface BrokerSink extends SinkSettings {
  readonly url?: string
  readonly topic?: string
  readonly username?: string
  readonly mechanism?: string
  readonly registry?: string
  readonly subject?: string
  readonly match?: string
  readonly version?: number
  readonly qos?: number
  readonly retain?: boolean
}

const PROTOCOLS: Record<string, string> = { kafkas: 'kafka-secure', mqtts: 'secure-mqtt' }
const LOGINS: Record<string, string> = {
  Plain: 'plain',
  ScramSha256: 'scramSha256',
  ScramSha512: 'scramSha512',
}

const SENML_PACK = {
  type: 'array',
  items: {
    type: 'object',
    properties: {
      ...Object.fromEntries(['bn', 'n', 'u', 'vs'].map((name) => [name, { type: 'string' }])),
      ...Object.fromEntries(['bver', 'bt', 'v'].map((name) => [name, { type: 'number' }])),
      vb: { type: 'boolean' },
    },
  },
}

const idOf = (name: string) => name.replace(/[^\w-]/g, '_')

const isKafka = ({ type }: Settings) => type === 'KafkaSink'

function payloadOf(
  schema: EventSchema,
  { format, match, version, subject, topic }: BrokerSink,
): object | undefined {
  if (match || version)
    return { description: `Version ${version ?? 'latest'} of the subject ${subject ?? `${topic}-value`}.` }
  switch (format?.type ?? 'Json') {
    case 'Json':
      return { ...toJsonSchema(schema, { dialect: 'draft-07' }), $schema: undefined }
    case 'Avro':
      return { schemaFormat: 'application/vnd.apache.avro+json;version=1.9.0', schema: toAvroSchema(schema) }
    case 'SenML':
      return SENML_PACK
    case 'Csv':
    case 'InfluxLine':
      return { type: 'string' }
    default:
      return undefined
  }
}

function messageOf(schema: EventSchema, sink: BrokerSink, { formats }: Catalogue) {
  const kafka = {
    key: schema.keyColumns.length > 0 ? { type: 'string' } : undefined,
    ...(sink.registry && { schemaIdLocation: 'payload', schemaIdPayloadEncoding: 'confluent' }),
  }
  const id = {
    type: 'string',
    description: 'Differs for each event, and stays the same if one is sent again.',
  }
  return {
    name: schema.name,
    contentType: formats[sink.format?.type ?? 'Json'].encoding?.mediaType,
    headers: sink.topic ? { type: 'object', properties: { id } } : undefined,
    payload: payloadOf(schema, sink),
    bindings: isKafka(sink) ? { kafka } : undefined,
  }
}

function serversOf({ url = '', username, mechanism = '', registry }: BrokerSink) {
  const [, scheme, hosts, pathname] = /^(\w+):\/\/([^/]*)(\/.+)?/.exec(publicUrl(url)) ?? []
  return (hosts?.split(',') ?? []).map((host) => ({
    host,
    protocol: PROTOCOLS[scheme] ?? scheme,
    pathname,
    security: username === undefined ? undefined : [{ type: LOGINS[mechanism] ?? 'userPassword' }],
    bindings: registry ? { kafka: { schemaRegistryUrl: publicUrl(registry) } } : undefined,
  }))
}

/** The `{name}` parts of a topic become parameters, whose names allow fewer characters. */
function addressOf(topic?: string) {
  const parameters = new Map<string, object>()
  const address = topic?.replace(/\{([^{}]+)\}/g, (_, name) => {
    parameters.set(idOf(name), { description: `The event's ${name}.` })
    return `{${idOf(name)}}`
  })
  return {
    address: address ?? null,
    parameters: parameters.size > 0 ? Object.fromEntries(parameters) : undefined,
  }
}

/** One channel for each broker. A sensor with none has one channel of unknown address. */
export function toAsyncApi(schema: EventSchema, sinks: readonly BrokerSink[], catalogue: Catalogue): object {
  const brokers = sinks.filter(({ type }) => catalogue.sinks[type]?.isBroker)
  const name = idOf(schema.name)
  const servers = new Map<string, object>()
  const channels: [string, object][] = []
  const operations: [string, object][] = []

  for (const [i, sink] of (brokers.length > 0 ? brokers : [{ ...sinks[0], url: undefined }]).entries()) {
    const id = i === 0 ? name : `${name}-${i + 1}`
    const own = serversOf(sink).map((server) => {
      const serverId = idOf(`${server.protocol}-${server.host}`)
      servers.set(serverId, server)
      return { $ref: `#/servers/${serverId}` }
    })
    const messages = { event: messageOf(schema, sink, catalogue) }
    channels.push([id, { ...addressOf(sink.topic), servers: own.length > 0 ? own : undefined, messages }])
    const bindings = sink.type === 'MqttSink' ? { mqtt: { qos: sink.qos, retain: sink.retain } } : undefined
    operations.push([`publish-${id}`, { action: 'send', channel: { $ref: `#/channels/${id}` }, bindings }])
  }

  return {
    asyncapi: '3.0.0',
    info: { title: schema.label ?? schema.name, version: '1.0.0', description: schema.comment },
    servers: servers.size > 0 ? Object.fromEntries(servers) : undefined,
    channels: Object.fromEntries(channels),
    operations: Object.fromEntries(operations),
  }
}

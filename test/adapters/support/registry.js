// The registry's client between stand-ins, for faults and for what the system tests' Apicurio cannot do.
import { kafka } from '../../../adapters/kafka/index.ts'
import { createMessageReader } from '../../../adapters/kafka/source/messages.ts'
import { payloadOf } from '../../../src/plugin.ts'
import { serve } from './http.js'

export const frame = (id, value) => Buffer.concat([Buffer.of(0, 0, 0, 0, id), Buffer.from(value)])

/** A schema's id is its place in `schemas`, from 1, and so is its version in every subject. `fault` answers first. */
export async function registryWith(schemas = [], server = undefined) {
  const self = { schemas, fault: () => undefined }
  function answer(request, count) {
    const fault = self.fault(request, count)
    if (fault) return fault
    if (request.method === 'POST')
      return { id: schemas.push({ schema: JSON.parse(JSON.parse(request.body).schema) }) }
    const id = request.path.endsWith('latest') ? schemas.length : Number(request.path.split('/').at(-1))
    const { schema, references } = schemas[id - 1] ?? {}
    if (!schema) return [404, {}, { error_code: 40403, message: 'Schema not found' }]
    return {
      id,
      version: id,
      references,
      schema: JSON.stringify(schema),
      schemaType: schema.name ? undefined : 'JSON',
    }
  }
  return Object.assign(self, await serve(answer, server))
}

/** A Kafka whose source delivers `messages` and whose sink collects `sent`, with the real registry terms. */
export function topicWith(messages = []) {
  const sent = []
  const write = async (parcels) => {
    sent.push(
      ...parcels.flatMap((parcel) => [...parcel.ends.keys()].flatMap((i) => payloadOf(parcel, i) ?? [])),
    )
    return []
  }
  const sink = {
    ...kafka.sinks.KafkaSink,
    create: async () => ({ open: async () => {}, close: async () => {}, write }),
  }
  async function create(settings, context) {
    const readMessages = createMessageReader(settings, context)
    const arrivals = () =>
      messages.map((value, offset) => ({
        document: {
          position: { topic: 't', offset },
          values: new Map([['kafka.timestamp', '2026-01-01T00:00:00Z']]),
        },
        value,
      }))
    return {
      async *read() {
        yield { chunks: await readMessages(arrivals()) }
      },
    }
  }
  const source = { ...kafka.sources.KafkaSource, create }
  return { sent, extensions: [{ sinks: { KafkaSink: sink }, sources: { KafkaSource: source } }] }
}

export const kafkaWith = (url, terms = '') =>
  `a sc:Kafka ; sc:url "kafka://127.0.0.1" ; sc:topic "t" ; sc:registry "${url}" ; ${terms}`

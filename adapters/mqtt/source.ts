import { createHash } from 'node:crypto'
import type { IPublishPacket, MqttClient } from 'mqtt'
import {
  type Chunk,
  type Document,
  FatalError,
  Inbox,
  type Source,
  type SourceContext,
} from '../../src/plugin.ts'
import { createAcknowledger } from './acknowledgements.ts'
import { type Connection, createConnector, disconnect, withRandomEnd } from './connection.ts'
import { filtersFor } from './filters.ts'
import { watchGuarantees } from './guarantees.ts'
import type { MqttSourceSettings } from './settings.ts'
import { backlogEnd, subscribe } from './subscription.ts'
import { createTopicReader, SHARE } from './topics.ts'

interface Checkpoint {
  /** All that the broker's session may hold. MQTT has no way to ask. */
  readonly filters: readonly string[]
  /** The topics whose retained messages have been asked for. */
  readonly topics: readonly string[]
}

const MOST_UNACKNOWLEDGED = 1000
/** Nothing holds back QoS 0, nor every broker QoS 1, so past this much waiting the socket is no longer read. */
const MOST_WAITING = { messages: 1.5 * MOST_UNACKNOWLEDGED, bytes: 32 << 20 }
const NO_RECORD: Document = { position: {}, ignored: true }

/** Given to MQTT.js in place of success, it withholds the PUBACK and reads on. Its version is pinned for that. */
const NOT_YET = new Error('acknowledged after the commit')

/** A session of its own that ends with the connection, outside any shared subscription. */
const forSampling = (settings: MqttSourceSettings): MqttSourceSettings => ({
  ...settings,
  topic: settings.topic.map((topic) => topic.replace(SHARE, '')),
  clientId: undefined,
  cleanSession: true,
  retained: 'Always',
})

/** MQTT cannot tell who else is in a shared subscription, so there is no being alone in one. */
function forSharing(
  settings: MqttSourceSettings,
  { stateful, onlyDedupes, durable, clientId, log }: SourceContext,
): MqttSourceSettings {
  const shared = settings.topic.find((topic) => SHARE.test(topic))
  if (shared === undefined) return settings
  if (stateful && !onlyDedupes) {
    throw new FatalError(
      `${shared} is a shared subscription, but the plan keeps state between events. Each worker would see a part of the messages, and publish partial windows as whole ones. Leave $share out, or give each worker topics of its own`,
    )
  }
  if (stateful)
    log.warn(`${shared} is shared, so sc:dedupe misses a double that the broker hands to another worker`)
  if (durable || settings.clientId !== undefined) return settings
  // Workers on one machine would take each other's id, and a session that nobody returns to would swallow its share.
  return { ...settings, clientId: withRandomEnd(clientId), cleanSession: true }
}

/** `onSubscribed` is for a protocol on top of MQTT that publishes too. */
export function createMqttSource(
  stated: MqttSourceSettings,
  context: SourceContext,
  onSubscribed?: (connection: Connection) => void,
): Source {
  const settings = context.throwaway ? forSampling(stated) : forSharing(stated, context)
  const { topic: topics, qos, cleanSession, sessionExpiry, retained } = settings
  const documentOn = createTopicReader(topics)
  const filters = filtersFor(topics)
  // With no state to remember the old filters by, new ones need a new session.
  const suffix = context.durable
    ? ''
    : `-${createHash('sha256').update(filters.join('\0')).digest('hex').slice(0, 6)}`
  const options = {
    clientId: settings.clientId ?? context.clientId + suffix,
    clean: cleanSession,
    properties: {
      sessionExpiryInterval: cleanSession ? 0 : Math.min(Math.ceil(sessionExpiry / 1000), 2 ** 32 - 1),
      receiveMaximum: MOST_UNACKNOWLEDGED,
    },
  }
  const connect = createConnector(settings, context.log)
  const guarantees = watchGuarantees(settings, context)

  return {
    async *read({ checkpoint, signal, connected }) {
      const saved = checkpoint as Checkpoint | undefined
      const wasAskedFor = createTopicReader(saved?.topics ?? [])
      const outdated = (saved?.filters ?? []).filter((filter) => !filters.includes(filter))
      /** `undefined` marks the moment when the subscriptions match the model. */
      const inbox = new Inbox<Chunk | undefined>()
      let [waitingBytes, hasSession] = [0, false]
      /** Some 3.1.1 brokers leave the retain flag on messages that waited, so those come before subscribing. */
      let isBacklog = false
      let resume: (() => void) | undefined

      // Brokers send retained messages again at each subscription, and 3.1.1 cannot ask them not to.
      function isRecord({ retain, dup, topic }: IPublishPacket): boolean {
        // These are left over from an earlier subscription.
        if (retain && dup) isBacklog = false
        if (!retain || retained === 'Always' || isBacklog) return true
        return retained === 'Once' && !cleanSession && (saved ? !wasAskedFor(topic) : !hasSession)
      }

      function receive(client: MqttClient): void {
        client.on('packetreceive', (packet) => {
          if (packet.cmd !== 'connack') return
          if (!(packet.reasonCode || packet.returnCode)) guarantees.onConnack(packet, saved !== undefined)
          hasSession = packet.sessionPresent
          isBacklog = hasSession && client.options.protocolVersion === 4
        })
        const acknowledge = createAcknowledger(client)
        client.handleMessage = (packet, done) => {
          if (packet.qos === 0 && !packet.retain) guarantees.onUnconfirmed()
          inbox.push({
            document: (isRecord(packet) && documentOn(packet.topic)) || NO_RECORD,
            bytes: packet.payload as Buffer,
            last: true,
            acknowledge: packet.qos === 1 ? () => acknowledge(packet.messageId as number) : undefined,
          })
          waitingBytes += packet.payload.length
          const readOn = () => done(packet.qos === 1 ? NOT_YET : undefined)
          if (inbox.size < MOST_WAITING.messages && waitingBytes < MOST_WAITING.bytes) readOn()
          else resume = readOn
        }
      }

      const connection = await connect(options, signal, receive)
      try {
        const fail = (error: unknown) => inbox.fail(error)
        connection.lost.catch(fail)
        const start = async () => {
          if (isBacklog) await backlogEnd(connection)
          isBacklog = false
          await subscribe(connection, { filters, outdated, qos }, context.log)
          onSubscribed?.(connection)
          inbox.push(undefined)
        }
        start().catch(fail)
        for await (const items of inbox.takeUntil(signal)) {
          const readOn = resume
          ;[resume, waitingBytes] = [undefined, 0]
          readOn?.()
          const chunks = items.filter((item) => item !== undefined)
          const isSubscribed = chunks.length < items.length
          if (isSubscribed) connected()
          yield { chunks, checkpoint: isSubscribed ? { filters, topics } : undefined }
        }
      } finally {
        await disconnect(connection)
      }
    },
  }
}

import type { IPublishPacket, MqttClient } from 'mqtt'
import { type Chunk, FatalError, Inbox, listOf, type Source, type SourceContext } from '../../src/plugin.ts'
import { type Connection, connectToBroker, disconnect } from './connection.ts'
import type { MqttSourceSettings } from './index.ts'
import { createTopicReader, filterOf } from './topics.ts'

const SESSION_SECONDS = 14 * 86_400
const MOST_UNACKNOWLEDGED = 1000
/** QoS 0 has no flow control, so past this many waiting messages the socket is no longer read. */
const MOST_WAITING = 10_000
const NOTHING = new Uint8Array(0)

/** Given to MQTT.js in place of success, it withholds the PUBACK and reads on. */
const NOT_YET = new Error('acknowledged after the commit')

/** MQTT.js has no public way to acknowledge later. Its version is pinned, and a test holds it to this. */
function acknowledge(client: MqttClient, { messageId }: IPublishPacket): void {
  const internals = client as unknown as { _sendPacket(packet: object): void }
  if (client.connected) internals._sendPacket({ cmd: 'puback', messageId, reasonCode: 0 })
}

async function subscribe({ client, lost }: Connection, templates: readonly string[]): Promise<void> {
  const filters = [...new Set(templates.map(filterOf))]
  // Retained messages come only with a new subscription, so that a restart adds no false reading.
  const subscribed = client.subscribeAsync(filters, { qos: 1, rh: 1 }).catch((error) => {
    if (!client.connected) throw error
    throw new FatalError(
      `the broker refused the subscription to ${listOf(filters)}. Check this user's permissions`,
    )
  })
  await Promise.race([subscribed, lost])
}

export function createMqttSource(settings: MqttSourceSettings, { clientId }: SourceContext): Source {
  const documentOn = createTopicReader(settings.topic)
  const properties = { sessionExpiryInterval: SESSION_SECONDS, receiveMaximum: MOST_UNACKNOWLEDGED }

  return {
    async *read({ signal, connected }) {
      const inbox = new Inbox<Chunk>()
      let resume: (() => void) | undefined

      const receive = (client: MqttClient) => {
        client.handleMessage = (packet, done) => {
          const document = documentOn(packet.topic)
          inbox.push({
            document: document ?? { position: { topic: packet.topic } },
            // A message that no template matches holds no record, and is still acknowledged in its turn.
            bytes: document ? (packet.payload as Buffer) : NOTHING,
            last: true,
            acknowledge: packet.qos === 1 ? () => acknowledge(client, packet) : undefined,
          })
          const readOn = () => done(packet.qos === 1 ? NOT_YET : undefined)
          if (inbox.size < MOST_WAITING) readOn()
          else resume = readOn
        }
      }

      const connection = await connectToBroker(
        settings,
        { clientId, clean: false, properties },
        signal,
        receive,
      )
      try {
        connection.lost.catch((error) => inbox.fail(error))
        subscribe(connection, settings.topic).then(connected, (error) => inbox.fail(error))
        for await (const chunks of inbox.takeUntil(signal)) {
          const readOn = resume
          resume = undefined
          readOn?.()
          yield { chunks }
        }
      } finally {
        await disconnect(connection)
      }
    },
  }
}

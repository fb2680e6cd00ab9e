import {
  eventId,
  FatalError,
  type Parcel,
  payloadOf,
  type RefusedEvent,
  type Sink,
  type SinkContext,
} from '../../src/plugin.ts'
import { type Connection, connectToBroker, disconnect, withRandomEnd } from './connection.ts'
import type { MqttSinkSettings } from './settings.ts'
import { fillTopic } from './topics.ts'

const MOST_IN_FLIGHT = 1000
const PACKET_OVERHEAD = 32

/** PUBACK codes of MQTT 5. */
const NOT_AUTHORISED = 135
const NEVER_ACCEPTABLE = [144, 149, 153]

export function createMqttSink(settings: MqttSinkSettings, { clientId }: SinkContext): Sink {
  const { qos, retain, maxPacketSize } = settings
  let connection: Connection | undefined
  let opening = new AbortController()

  /** Resolves once the broker has the event, or with the reason why it never will. */
  async function publish({ client, largestPacket }: Connection, parcel: Parcel, index: number) {
    const [payload, id] = [payloadOf(parcel, index), eventId(parcel, index)]
    if (!payload) return undefined
    const { topic, refusal } = fillTopic(settings.topic, parcel.values?.map((texts) => texts[index]) ?? [])
    if (refusal) return refusal
    const limit = Math.min(largestPacket, maxPacketSize)
    if (payload.length + Buffer.byteLength(topic + id) + PACKET_OVERHEAD > limit)
      return `the event is larger than the broker's limit of ${limit} bytes`
    try {
      await client.publishAsync(topic, payload, { qos, retain, properties: { userProperties: { id } } })
      return undefined
    } catch (error) {
      const { code = 0, message } = error as { code?: number; message: string }
      if (code === NOT_AUTHORISED)
        throw new FatalError(`the broker forbids publishing to ${topic}. Check this user's permissions`)
      if (NEVER_ACCEPTABLE.includes(code)) return message
      throw error
    }
  }

  return {
    mayRepeat: true,

    async open() {
      opening = new AbortController()
      // Each connection takes its own id: a sink keeps no session, and two with one id would throw each other out.
      const options = { clientId: settings.clientId ?? withRandomEnd(clientId) }
      connection = await connectToBroker(settings, options, opening.signal)
      // Such a broker would hang up on every publish.
      const { maximumQoS = 1, retainAvailable = true } = connection.connack.properties ?? {}
      if (maximumQoS < qos) throw new FatalError('the broker takes only QoS 0. Set sc:qos 0')
      if (retain && !retainAvailable) throw new FatalError('the broker retains nothing. Remove sc:retain')
    },

    async write(parcels) {
      const current = connection as Connection
      if (!current.client.connected) await current.lost
      const refusals: RefusedEvent[] = []
      const events = (function* () {
        for (const parcel of parcels)
          for (let index = 0; index < parcel.times.length; index++) yield { parcel, index }
      })()
      // The lanes draw on one iterator, so events are sent in order, with a bounded number unacknowledged.
      const lane = async () => {
        for (const { parcel, index } of events) {
          const reason = await publish(current, parcel, index)
          if (reason) refusals.push({ parcel, index, reason })
        }
      }
      const count = parcels.reduce((sum, parcel) => sum + parcel.times.length, 0)
      const lanes = Math.min(count, current.mostUnacknowledged, MOST_IN_FLIGHT)
      await untilLost(current, Promise.all(Array.from({ length: lanes }, lane)))
      return refusals
    },

    async close() {
      opening.abort()
      if (connection) await disconnect(connection)
    },
  }
}

/** MQTT.js keeps an unacknowledged publish for a reconnection that never comes, so its promise would hang. */
function untilLost({ client, lost }: Connection, work: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const onClose = () => lost.catch(reject)
    client.once('close', onClose)
    work.then(resolve, reject).finally(() => client.off('close', onClose))
  })
}

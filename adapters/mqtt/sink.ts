import { eventId, FatalError, type Parcel, payloadOf, type Sink, type SinkContext } from '../../src/plugin.ts'
import { type Connection, createConnector, disconnect, withRandomEnd } from './connection.ts'
import type { MqttSinkSettings } from './settings.ts'
import { fillTopic } from './topics.ts'

const MOST_IN_FLIGHT = 1000
const PACKET_OVERHEAD = 32
/** So many fresh connections in a row must end on one event before it counts as the cause. */
const HANG_UPS_TO_REFUSE = 3

/** PUBACK codes of MQTT 5. */
const NOT_AUTHORISED = 135
const NEVER_ACCEPTABLE = [144, 149, 153]

type QueuedEvent = { readonly parcel: Parcel; readonly index: number; readonly id: string }

export function createMqttSink(settings: MqttSinkSettings, { clientId, log }: SinkContext): Sink {
  const { qos, retain, maxPacketSize } = settings
  let connection: Connection | undefined
  let opening = new AbortController()
  let hasLostWrite = false
  const connect = createConnector(settings, log)
  /** By id, the events of an unfinished write that need not be sent again, each with why it was refused. */
  const settled = new Map<string, string | undefined>()

  /** Resolves once the broker has the event, or with the reason why it never will. */
  async function publish({ client, largestPacket }: Connection, { parcel, index, id }: QueuedEvent) {
    const payload = payloadOf(parcel, index)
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

  async function open() {
    // Each connection takes its own id: a sink keeps no session, and two with one id would throw each other out.
    const options = { clientId: settings.clientId ?? withRandomEnd(clientId) }
    connection = await connect(options, opening.signal)
    // Such a broker would hang up on every publish.
    const { maximumQoS = 1, retainAvailable = true } = connection.connack.properties ?? {}
    if (maximumQoS < qos) throw new FatalError('the broker takes only QoS 0. Set sc:qos 0')
    if (retain && !retainAvailable) throw new FatalError('the broker retains nothing. Remove sc:retain')
  }

  async function sendTogether(current: Connection, events: readonly QueuedEvent[]): Promise<void> {
    if (!current.client.connected) await current.lost
    // The lanes draw on one iterator, so events are sent in order, with a bounded number unacknowledged.
    const waiting = events.values()
    const lane = async () => {
      for (const event of waiting) settled.set(event.id, await publish(current, event))
    }
    const lanes = Math.min(events.length, current.mostUnacknowledged, MOST_IN_FLIGHT)
    await untilLost(current, Promise.all(Array.from({ length: lanes }, lane)))
  }

  /** Some brokers refuse an event by hanging up. Only sending each alone shows which one that is. */
  async function sendAlone(event: QueuedEvent): Promise<void> {
    for (let hangUps = 0; hangUps < HANG_UPS_TO_REFUSE; hangUps++) {
      if (!connection?.client.connected) await open()
      try {
        return await sendTogether(connection as Connection, [event])
      } catch (error) {
        // A reason code is an answer, such as that the broker is busy.
        if (error instanceof FatalError || typeof (error as { code?: unknown }).code === 'number') throw error
        await disconnect(connection as Connection)
      }
    }
    settled.set(
      event.id,
      'the broker hangs up on this event. Its topic may have too many levels or be forbidden, or it may be too large',
    )
  }

  return {
    mayRepeat: true,

    open() {
      opening = new AbortController()
      return open()
    },

    async write(parcels) {
      const events = parcels.flatMap((parcel) =>
        Array.from(parcel.times, (_, index) => ({ parcel, index, id: eventId(parcel, index) })),
      )
      const unsettled = events.filter(({ id }) => !settled.has(id))
      const isRetry = hasLostWrite
      hasLostWrite = true
      if (isRetry) for (const event of unsettled) await sendAlone(event)
      else await sendTogether(connection as Connection, unsettled)
      hasLostWrite = false
      const refusals = events.flatMap(({ parcel, index, id }) => {
        const reason = settled.get(id)
        return reason ? { parcel, index, reason } : []
      })
      settled.clear()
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

import { FatalError, type Log, listOf } from '../../src/plugin.ts'
import type { Connection } from './connection.ts'

/** SUBACK codes of MQTT 5 that may pass. */
const PASSING = [131, 145, 151]

const QUIET_TIME = 250

/** Resolves when a pause and a ping have passed with no message that is flagged as retained. */
export function backlogEnd({ client }: Connection): Promise<void> {
  return new Promise((resolve) => {
    let isQuiet = true
    const pingLater = () => setTimeout(() => client.connected && client.sendPing(), QUIET_TIME).unref()
    client.on('packetreceive', function onPacket(packet) {
      if (packet.cmd === 'publish' && packet.retain) isQuiet = false
      if (packet.cmd !== 'pingresp') return
      if (isQuiet) {
        client.off('packetreceive', onPacket)
        resolve()
      } else pingLater()
      isQuiet = true
    })
    pingLater()
  })
}

/** Subscribes first, so that a topic that both the old and the new filters match is never without one. */
export async function subscribe(
  { client }: Connection,
  { filters, outdated, qos }: { filters: string[]; outdated: string[]; qos: 0 | 1 },
  log: Log,
): Promise<void> {
  const grants = await client.subscribeAsync(filters, { qos }).catch((error) => {
    if (!client.connected || PASSING.includes(error.code)) throw error
    throw new FatalError(
      `the broker refused the subscription to ${listOf(filters)}. Check this user's permissions`,
    )
  })
  if (grants.some((grant) => grant.qos < qos))
    log.warn('the broker grants only QoS 0, so messages can be lost')
  if (outdated.length === 0) return
  await client.unsubscribeAsync(outdated).catch((error) => {
    if (!client.connected) throw error
    log.warn(`the broker keeps the old subscription to ${listOf(outdated)}`)
  })
}

// What voids "at least once" although the model asks for it. Each is said once, and counted.
import type { IConnackPacket } from 'mqtt'
import { publicUrl, type SourceContext } from '../../src/plugin.ts'
import type { MqttSourceSettings } from './settings.ts'

export function watchGuarantees(
  { url, qos, cleanSession, sessionExpiry }: MqttSourceSettings,
  { log, countLapse }: SourceContext,
) {
  const said = new Set<string>()
  let hasConnected = false

  function note(kind: string, message: string): void {
    if (qos === 0 || cleanSession) return
    countLapse?.(kind)
    if (!said.has(kind)) log.warn(`${publicUrl(url)}: ${message}`)
    said.add(kind)
  }

  return {
    onConnack({ sessionPresent, properties }: IConnackPacket, hadSession: boolean): void {
      if (!sessionPresent && (hadSession || hasConnected))
        note(
          'lostSessions',
          'the broker has lost the session, and with it the messages that waited. Turn on its persistence, or raise sc:sessionExpiry',
        )
      hasConnected = true
      const seconds = properties?.sessionExpiryInterval ?? Infinity
      if (1000 * seconds < sessionExpiry)
        note(
          'shortenedSessions',
          `the broker keeps the session for only ${seconds} s, so a longer absence loses messages`,
        )
    },
    onUnconfirmed: () =>
      note(
        'messagesAtQos0',
        'a publisher sends at QoS 0, so what it sends while this adapter is away is lost. Have it publish at QoS 1',
      ),
  }
}

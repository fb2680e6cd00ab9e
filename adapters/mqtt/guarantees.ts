// What voids "at least once" although the model asks for it. Each is said once, and counted.
import type { IConnackPacket } from 'mqtt'
import { type Log, publicUrl } from '../../src/plugin.ts'
import type { MqttSourceSettings } from './settings.ts'

const LAPSES = {
  lost: 'the broker has lost the session, and with it the messages that waited. Turn on its persistence, or raise sc:sessionExpiry',
  unconfirmed:
    'a publisher sends at QoS 0, so what it sends while this adapter is away is lost. Have it publish at QoS 1',
}

export function watchGuarantees({ url, qos, cleanSession, sessionExpiry }: MqttSourceSettings, log: Log) {
  const counts = { lost: 0, unconfirmed: 0 }
  let [hasConnected, isShortened] = [false, false]
  const say = (message: string) => log.warn(`${publicUrl(url)}: ${message}`)

  function note(lapse: keyof typeof LAPSES): void {
    if (qos > 0 && !cleanSession && counts[lapse]++ === 0) say(LAPSES[lapse])
  }

  return {
    onConnack({ sessionPresent, properties }: IConnackPacket, hadSession: boolean): void {
      if (!sessionPresent && (hadSession || hasConnected)) note('lost')
      hasConnected = true
      const granted = 1000 * (properties?.sessionExpiryInterval ?? Infinity)
      if (cleanSession || isShortened || granted >= sessionExpiry) return
      isShortened = true
      say(`the broker keeps the session for only ${granted / 1000} s, so a longer absence loses messages`)
    },
    onUnconfirmed: () => note('unconfirmed'),
    sumUp(): void {
      const { lost, unconfirmed } = counts
      if (lost + unconfirmed > 0) say(`lost sessions: ${lost}; messages at QoS 0: ${unconfirmed}`)
    },
  }
}

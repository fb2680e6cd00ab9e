import type { MqttClient } from 'mqtt'

/** A packet's type and length, which its message id follows. With no reason code, it means success in MQTT 5 too. */
const PUBACK = 0x4002_0000
const PUBACK_SIZE = 4

/** MQTT.js has no public way to acknowledge later. So these go to its socket, in order, a commit's in one write. */
export function createAcknowledger(client: MqttClient): (messageId: number) => void {
  const due: number[] = []

  function send(): void {
    const packets = Buffer.allocUnsafe(PUBACK_SIZE * due.length)
    for (const [i, id] of due.splice(0).entries()) packets.writeUInt32BE(PUBACK + id, PUBACK_SIZE * i)
    if (client.connected && client.stream.writable) client.stream.write(packets)
  }

  return (messageId) => {
    if (due.push(messageId) === 1) queueMicrotask(send)
  }
}

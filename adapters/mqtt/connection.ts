import { connect, type IClientOptions, type MqttClient } from 'mqtt'
import { FatalError } from '../../src/plugin.ts'
import type { MqttSettings } from './index.ts'

/** CONNACK codes of MQTT 3.1.1 and 5. */
const WRONG_VERSION = [1, 132]
const NOT_ALLOWED = [4, 5, 134, 135, 138, 140]

export interface Connection {
  readonly client: MqttClient
  /** The largest packet that the broker takes. */
  readonly largestPacket: number
  /** Never resolves. Rejects when the connection ends. */
  readonly lost: Promise<never>
}

function attempt(
  settings: MqttSettings,
  options: IClientOptions,
  signal: AbortSignal,
  prepare: (client: MqttClient) => void,
) {
  const { url, username, password } = settings
  const client = connect(url, { username, password, ...options, reconnectPeriod: 0, connectTimeout: 10_000 })
  // A stored session's messages follow the CONNACK at once, so handlers must be on before this tick ends.
  prepare(client)
  const lost = new Promise<never>((_, reject) => {
    client.on('error', reject)
    client.on('close', () => reject(new Error('the broker closed the connection')))
  })
  const abort = () => client.end(true)
  signal.addEventListener('abort', abort)
  return new Promise<Connection>((resolve, reject) => {
    client.once('connect', ({ properties }) => {
      resolve({ client, lost, largestPacket: properties?.maximumPacketSize ?? 268_435_455 })
    })
    lost.catch((error) => {
      client.end(true)
      reject(error)
    })
  }).finally(() => signal.removeEventListener('abort', abort))
}

/** Connects with MQTT 5, or with 3.1.1 if the broker answers but will not have it. It never reconnects. */
export async function connectToBroker(
  settings: MqttSettings,
  options: IClientOptions,
  signal: AbortSignal,
  prepare: (client: MqttClient) => void = () => {},
): Promise<Connection> {
  const codeOf = (error: unknown) => (error as { code?: number | string }).code
  return attempt(settings, { ...options, protocolVersion: 5 }, signal, prepare)
    .catch((error) => {
      const code = codeOf(error)
      const isVersion = code === undefined || code === 'ECONNRESET' || WRONG_VERSION.includes(Number(code))
      if (!isVersion || signal.aborted) throw error
      return attempt(settings, { ...options, protocolVersion: 4, properties: undefined }, signal, prepare)
    })
    .catch((error) => {
      if (!NOT_ALLOWED.includes(Number(codeOf(error)))) throw error
      throw new FatalError('the broker refused the connection. Check sc:username and sc:password')
    })
}

/** Says goodbye, unless the broker is past hearing it. */
export async function disconnect({ client, lost }: Connection): Promise<void> {
  const timer = setTimeout(() => client.stream.destroy(), 1000)
  client.end()
  await lost.catch(() => {})
  clearTimeout(timer)
}

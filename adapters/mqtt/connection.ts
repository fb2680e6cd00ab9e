import { randomBytes } from 'node:crypto'
import type { Socket } from 'node:net'
import { connect, type IClientOptions, type IConnackPacket, type MqttClient } from 'mqtt'
import type { Log } from '../../src/plugin.ts'
import { FatalError, publicUrl } from '../../src/plugin.ts'
import { explainedTls, readTlsOptions } from '../tls/options.ts'
import type { MqttSettings } from './settings.ts'

/** CONNACK codes of MQTT 3.1.1 and 5. */
const WRONG_VERSION = [1, 132]
const NOT_ALLOWED = [4, 5, 134, 135, 138, 140]
const BAD_CLIENT_ID = [2, 133]
/** A DISCONNECT code of MQTT 5. */
const TAKEN_OVER = 142
/** What brokers allow by default; an MQTT 5 broker may name its own figure. */
const USUAL_UNACKNOWLEDGED = 20

const ONLY_VERSION_3 =
  'does not answer in MQTT 5, so 3.1.1 is used, in which a broker cannot say that it refuses a message. Set sc:mqttVersion to choose'

export interface Connection {
  readonly client: MqttClient
  readonly connack: IConnackPacket
  /** The largest packet that the broker takes. */
  readonly largestPacket: number
  /** How many messages the broker takes before it has acknowledged one. */
  readonly mostUnacknowledged: number
  /** Never resolves. Rejects when the connection ends. */
  readonly lost: Promise<never>
}

/** A client id that no other connection has. */
export const withRandomEnd = (clientId: string) => `${clientId}-${randomBytes(3).toString('hex')}`

const reasonFor = (code = 0) =>
  code === TAKEN_OVER
    ? new FatalError(
        'another connection took over its client id. Stop that one, or give each its own sc:clientId',
      )
    : new Error(`the broker ended the connection with reason code ${code}`)

function explained(error: unknown): unknown {
  const code = Number((error as { code?: unknown }).code)
  if (NOT_ALLOWED.includes(code))
    return new FatalError('the broker refused the connection. Check sc:username and sc:password')
  if (BAD_CLIENT_ID.includes(code))
    return new FatalError('the broker refused the client id. Check sc:clientId')
  if (WRONG_VERSION.includes(code))
    return new FatalError('the broker does not speak this version of MQTT. Check sc:mqttVersion')
  return explainedTls(error)
}

function attempt(
  settings: MqttSettings,
  options: IClientOptions,
  signal: AbortSignal,
  prepare: (client: MqttClient) => void,
) {
  const { url, username, password, keepAlive } = settings
  signal.throwIfAborted()
  const client = connect(url, {
    ...readTlsOptions(settings),
    ...options,
    username,
    password,
    keepalive: Math.min(Math.ceil(keepAlive / 1000), 65_535),
    reconnectPeriod: 0,
    connectTimeout: 10_000,
    // Its 65,536 buffers would take more memory than they save time.
    writeCache: false,
  })
  // Otherwise a small packet waits for the broker to confirm the one before, for up to 40 ms.
  ;(client.stream as Partial<Socket>).setNoDelay?.(true)
  // A stored session's messages follow the CONNACK at once, so handlers must be on before this tick ends.
  prepare(client)
  const lost = new Promise<never>((_, reject) => {
    client.on('error', reject)
    // MQTT.js passes on only those faults of the socket that have a code.
    client.stream.on('error', reject)
    client.on('disconnect', ({ reasonCode }) => reject(reasonFor(reasonCode)))
    client.on('close', () => reject(new Error('the broker closed the connection')))
  })
  const abort = () => client.end(true)
  signal.addEventListener('abort', abort)
  return new Promise<Connection>((resolve, reject) => {
    client.once('connect', (connack) => {
      const { maximumPacketSize = Infinity, receiveMaximum = USUAL_UNACKNOWLEDGED } = connack.properties ?? {}
      resolve({ client, connack, lost, largestPacket: maximumPacketSize, mostUnacknowledged: receiveMaximum })
    })
    lost.catch((error) => {
      client.end(true)
      reject(error)
    })
  }).finally(() => signal.removeEventListener('abort', abort))
}

type Connect = (
  options: IClientOptions,
  signal: AbortSignal,
  prepare?: (client: MqttClient) => void,
) => Promise<Connection>

/** Connects with MQTT 5, or with 3.1.1 if the broker answers but has never had it. It never reconnects by itself. */
export function createConnector(settings: MqttSettings, log: Log): Connect {
  let version = settings.mqttVersion
  let hasWarned = false
  return async (options, signal, prepare = () => {}) => {
    const withVersion3 = () =>
      attempt(settings, { ...options, protocolVersion: 4, properties: undefined }, signal, prepare)
    async function withVersion5(triesLeft: number): Promise<Connection> {
      try {
        const connection = await attempt(settings, { ...options, protocolVersion: 5 }, signal, prepare)
        version = '5'
        return connection
      } catch (error) {
        // Older brokers often just hang up, but so does any broker now and then.
        const { code } = error as { code?: string | number }
        const hasHungUp = code === undefined || code === 'ECONNRESET'
        if (version || !(hasHungUp || WRONG_VERSION.includes(code as number))) throw error
        if (hasHungUp && triesLeft > 0) return withVersion5(triesLeft - 1)
        const connection = await withVersion3()
        if (!hasWarned) log.warn(`${publicUrl(settings.url)} ${ONLY_VERSION_3}`)
        hasWarned = true
        return connection
      }
    }
    return (version === '3.1.1' ? withVersion3() : withVersion5(2)).catch((error) =>
      Promise.reject(explained(error)),
    )
  }
}

/** Says goodbye, unless the broker is past hearing it. */
export async function disconnect({ client, lost }: Connection): Promise<void> {
  const timer = setTimeout(() => client.stream.destroy(), 1000)
  client.end()
  await lost.catch(() => {})
  clearTimeout(timer)
}

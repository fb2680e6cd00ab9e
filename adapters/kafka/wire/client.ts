import kafkajs from 'kafkajs'
import { readTlsOptions } from '../../tls/options.ts'
import type { KafkaSettings } from '../settings.ts'
import { type ClientContext, oauthBearer } from './oauth.ts'
import { type BrokerConnections, repair } from './repairs.ts'
import type { Broker } from './requests.ts'

const DEFAULT_PORT = 9092

/** What kafkajs calls a cluster: the layer below its producer and consumer. */
export interface Pool {
  readonly brokerPool: { findConnectedBroker(): Promise<Broker> }
  readonly connectionPoolBuilder: { build(to?: object): Promise<BrokerConnections> }
  connect(): Promise<void>
  disconnect(): Promise<void>
  addMultipleTargetTopics(topics: readonly string[]): Promise<void>
  refreshMetadata(): Promise<void>
  metadata(): Promise<{ clusterId: string }>
  findTopicPartitionMetadata(topic: string): kafkajs.PartitionMetadata[]
  findBroker(which: { nodeId: string }): Promise<Broker>
  findGroupCoordinator(which: { groupId: string; coordinatorType: number }): Promise<Broker>
}

/** Few retries, since the runtime owns back-off. Stated in full, since `NODE_ENV` changes the defaults. */
const RETRY = { retries: 6, initialRetryTime: 20, maxRetryTime: 1000, factor: 0.2, multiplier: 2 }

const MECHANISMS = { Plain: 'plain', ScramSha256: 'scram-sha-256', ScramSha512: 'scram-sha-512' } as const

function saslOf(settings: KafkaSettings, context: ClientContext) {
  const { auth, username, password = '', mechanism = 'Plain' } = settings
  if (auth) return oauthBearer(auth, settings, context)
  if (username === undefined) return undefined
  return { mechanism: MECHANISMS[mechanism], username, password } as kafkajs.SASLOptions
}

function createClient(settings: KafkaSettings, context: ClientContext): kafkajs.Kafka {
  const { url } = settings
  const hosts = url.replace(/^kafkas?:\/\/|\/$/g, '').split(',')
  return new kafkajs.Kafka({
    clientId: context.clientId,
    brokers: hosts.map((host) => (/:\d+$/.test(host) ? host : `${host}:${DEFAULT_PORT}`)),
    ssl: url.startsWith('kafkas:') && readTlsOptions(settings),
    sasl: saslOf(settings, context),
    connectionTimeout: 10_000,
    retry: RETRY,
    logLevel: kafkajs.logLevel.NOTHING,
  })
}

/** Call it for each connection, so that a renewed certificate needs no restart. */
export function createPool(
  settings: KafkaSettings,
  context: ClientContext,
  createsTopics: boolean,
  closed: AbortSignal,
): Pool {
  const client = createClient(settings, context) as unknown as Record<symbol, (options: object) => Pool>
  const create = Object.getOwnPropertySymbols(client).find(({ description }) =>
    description?.endsWith('createCluster'),
  )
  const pool = client[create as symbol]({ allowAutoTopicCreation: createsTopics, metadataMaxAge: 300_000 })
  const { build } = pool.connectionPoolBuilder
  pool.connectionPoolBuilder.build = async (to) => {
    // kafkajs would go on to the next broker of the list.
    closed.throwIfAborted()
    return repair(await build(to), closed)
  }
  return pool
}

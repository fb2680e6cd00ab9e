import { createRequire } from 'node:module'
import kafkajs from 'kafkajs'
import { FatalError, messageOf } from '../../src/plugin.ts'
import { explainedTls, readTlsOptions } from '../tls/options.ts'
import type { KafkaSettings } from './index.ts'

const DEFAULT_PORT = 9092

interface RequestQueue {
  pending: unknown[]
  throttledUntil: number
  scheduleCheckPendingRequests(): void
}

// kafkajs 2.2.4 re-arms a 1 ms timer for ever on each idle connection, at 5% of a core.
const queue: RequestQueue = createRequire(import.meta.url)(
  'kafkajs/src/network/requestQueue/index.js',
).prototype
const schedule = queue.scheduleCheckPendingRequests
queue.scheduleCheckPendingRequests = function (this: RequestQueue) {
  if (this.pending.length > 0 || this.throttledUntil > Date.now()) schedule.call(this)
}

/**
 * Few retries, since the runtime owns back-off. The first are quick, since a transaction is refused until the one
 * before it is complete. Stated in full, since `NODE_ENV` changes the defaults.
 */
export const RETRY = { retries: 6, initialRetryTime: 20, maxRetryTime: 1000, factor: 0.2, multiplier: 2 }

const MECHANISMS = { Plain: 'plain', ScramSha256: 'scram-sha-256', ScramSha512: 'scram-sha-512' } as const

/** Call it for each connection, so that a renewed certificate needs no restart. */
export function createClient(settings: KafkaSettings, clientId: string): kafkajs.Kafka {
  const { url, username, password = '', mechanism = 'Plain' } = settings
  const hosts = url.replace(/^kafkas?:\/\/|\/$/g, '').split(',')
  return new kafkajs.Kafka({
    clientId,
    brokers: hosts.map((host) => (/:\d+$/.test(host) ? host : `${host}:${DEFAULT_PORT}`)),
    ssl: url.startsWith('kafkas:') && readTlsOptions(settings),
    sasl:
      username === undefined
        ? undefined
        : ({ mechanism: MECHANISMS[mechanism], username, password } as kafkajs.SASLOptions),
    connectionTimeout: 10_000,
    retry: RETRY,
    logLevel: kafkajs.logLevel.NOTHING,
  })
}

/** The broker's error code by name, from however deep kafkajs has wrapped it. */
export function errorTypeOf(error: unknown): string | undefined {
  const { type, cause } = (error ?? {}) as { type?: string; cause?: unknown }
  return type ?? (cause ? errorTypeOf(cause) : undefined)
}

/** A refusal that will not pass by itself becomes fatal. */
export function explained(error: unknown, clientId: string): unknown {
  const [type = '', message] = [errorTypeOf(error), messageOf(error)]
  if (/^(GROUP|TRANSACTIONAL_ID)_AUTHORIZATION_FAILED/.test(type)) {
    return new FatalError(
      `Kafka answered ${type}. Let this user use the transactional id and the group ${clientId}, or state sc:delivery sc:AtLeastOnce`,
    )
  }
  if (type.endsWith('AUTHORIZATION_FAILED'))
    return new FatalError(`Kafka answered ${type}. Check this user's permissions`)
  if (type === 'UNKNOWN_TOPIC_OR_PARTITION') return new Error('the topic does not exist yet')
  if (type === 'UNSUPPORTED_SASL_MECHANISM' || type === 'ILLEGAL_SASL_STATE')
    return new FatalError(
      'the broker does not offer this way of logging in on this port. Check sc:mechanism and sc:url',
    )
  if (/^SASL .* authentication failed/.test(message) && !/connection|timed out/i.test(message))
    return new FatalError('the broker refused the login. Check sc:username, sc:password and sc:mechanism')
  if (/coordinator/i.test(message) && /not available|failed to find/i.test(message)) {
    return new Error(
      'it has no coordinator for transactions yet. If this lasts, check transaction.state.log.replication.factor and offsets.topic.replication.factor, or state sc:delivery sc:AtLeastOnce',
    )
  }
  // That is all that a broker does to a client without the TLS or the login that it wants.
  if (message === 'Closed connection')
    return new Error(
      'the broker hung up. If it is running, it may want kafkas://, sc:certFile or sc:username',
    )
  return explainedTls(error)
}

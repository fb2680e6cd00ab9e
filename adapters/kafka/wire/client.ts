import kafkajs from 'kafkajs'
import { readTlsOptions } from '../../tls/options.ts'
import type { KafkaSettings } from '../settings.ts'
import { insideKafkajs } from './requests.ts'

const DEFAULT_PORT = 9092

interface RequestQueue {
  pending: unknown[]
  throttledUntil: number
  scheduleCheckPendingRequests(): void
}

// kafkajs 2.2.4 re-arms a 1 ms timer for ever on each idle connection, at 5% of a core.
const queue: RequestQueue = insideKafkajs('network/requestQueue/index.js').prototype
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

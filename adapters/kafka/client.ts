import { createRequire } from 'node:module'
import kafkajs from 'kafkajs'
import { FatalError } from '../../src/plugin.ts'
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

/** Few retries, since the runtime owns back-off. Stated in full, since `NODE_ENV` changes the defaults. */
export const RETRY = { retries: 3, initialRetryTime: 100, maxRetryTime: 1000, factor: 0.2, multiplier: 2 }

export function createClient({ url }: KafkaSettings, clientId: string): kafkajs.Kafka {
  const hosts = url.replace('kafka://', '').replace(/\/$/, '').split(',')
  return new kafkajs.Kafka({
    clientId,
    brokers: hosts.map((host) => (/:\d+$/.test(host) ? host : `${host}:${DEFAULT_PORT}`)),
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
export function explained(error: unknown): unknown {
  const type = errorTypeOf(error)
  if (type?.endsWith('AUTHORIZATION_FAILED'))
    return new FatalError(`Kafka answered ${type}. Check this user's permissions`)
  if (type === 'UNKNOWN_TOPIC_OR_PARTITION') return new Error('the topic does not exist yet')
  return error
}

import type { FastifyReply, FastifyRequest } from 'fastify'
import type { Clock } from '../../core/clock.ts'
import type { Compiler } from '../compiler.ts'
import type { LiveEvents } from '../live-events.ts'
import { Refusal } from '../refusal.ts'
import type { Samples } from '../samples.ts'
import type { Status } from '../status.ts'
import type { Supervisor } from '../supervisor.ts'

/** What routes work with. */
export interface Parts {
  readonly compiler: Compiler
  readonly supervisor: Supervisor
  readonly status: Status
  readonly live: LiveEvents
  readonly samples: Samples
  /** The replays that consumers are reading. */
  readonly replays: Set<object>
  readonly clock: Clock
}

/** A route and its description, from which both the server and its OpenAPI document are made. */
export interface Route {
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE'
  readonly path: string
  readonly summary: string
  /** What each query parameter, media type of the body, and status of the answer means. */
  readonly query?: Readonly<Record<string, string>>
  readonly takes?: Readonly<Record<string, string>>
  readonly answers: Readonly<Record<number, string>>
  /** The media types of success, if that is not JSON. */
  readonly gives?: readonly string[]
  /** It needs no token. */
  readonly isOpen?: boolean
  readonly largestBody?: number
  handle(request: FastifyRequest, reply: FastifyReply): unknown
}

export const nameIn = ({ params }: FastifyRequest) => (params as { name: string }).name

export function queryOf({ query }: FastifyRequest): Record<string, string | undefined> {
  const given = Object.entries(query as Record<string, string | string[]>)
  return Object.fromEntries(given.map(([name, value]) => [name, [value].flat().at(-1) || undefined]))
}

export const bytesOf = ({ body }: FastifyRequest) => (body as Buffer | undefined) ?? Buffer.alloc(0)

export const isJson = ({ headers }: FastifyRequest) =>
  /^application\/json\b/.test(headers['content-type'] ?? '')

export function jsonOf(request: FastifyRequest): Record<string, unknown> {
  try {
    return { ...JSON.parse(bytesOf(request).toString()) }
  } catch {
    throw new Refusal(400, 'the body is not valid JSON')
  }
}

/** Aborts when the caller leaves. */
export function whileConnected({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController()
  if (raw.destroyed) controller.abort()
  raw.once('close', () => controller.abort())
  return controller.signal
}

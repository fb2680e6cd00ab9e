// Posts a batch, and tells an outage from a refusal of some event in it.
import type { Parcel, RefusedEvent } from '../../src/plugin.ts'
import { type Headers, isSuccess } from './client.ts'
import { failureOf, isRefusal } from './failure.ts'
import { createSession } from './session.ts'
import type { ClientContext, ClientSettings } from './settings.ts'

export type Posted = Pick<RefusedEvent, 'parcel' | 'index'>

/** Why a server will not take a batch. */
export interface Refusal {
  readonly reason: string
  /** It has refused each event of it, so there is nothing to search for. */
  readonly isOfAll?: boolean
}

/** The statuses that find fault with what was sent, rather than with where or by whom. */
const FAULTS_OF_CONTENT = [400, 409, 413, 422]

export const eventsOf = (parcels: readonly Parcel[]): Posted[] =>
  parcels.flatMap((parcel) => Array.from(parcel.times, (_, index) => ({ parcel, index })))

export function createPoster(settings: ClientSettings, context: ClientContext, advice: string) {
  const session = createSession(settings, context)
  let hasDelivered = false

  /** Gives the reply if the server refuses the body. Any other failure is thrown. */
  return async function post(body: Buffer, headers: Headers, signal: AbortSignal) {
    // A redirect that is followed with a GET would count as delivered.
    const reply = await session.fetch(
      { url: settings.url, body, staysPut: true, wantsExcerpt: true },
      headers,
      signal,
    )
    const text = await reply.body.text().finally(reply.body.close)
    hasDelivered ||= isSuccess(reply)
    if (isSuccess(reply)) return undefined
    if (isRefusal(reply) && FAULTS_OF_CONTENT.includes(reply.status)) return { status: reply.status, text }
    // An address that has worked may be gone only while its server is replaced.
    throw failureOf(reply, context.clock.now(), !hasDelivered, advice)
  }
}

/** Halves what is refused until the events at fault are found. All others are delivered, in order. */
export async function deliver(
  events: readonly Posted[],
  send: (events: readonly Posted[]) => Promise<Refusal | undefined>,
): Promise<RefusedEvent[]> {
  const refusal = await send(events)
  if (!refusal) return []
  if (events.length === 1 || refusal.isOfAll)
    return events.map((event) => ({ ...event, reason: refusal.reason }))
  const middle = events.length >> 1
  return [...(await deliver(events.slice(0, middle), send)), ...(await deliver(events.slice(middle), send))]
}

export function* batchesOf<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size)
}

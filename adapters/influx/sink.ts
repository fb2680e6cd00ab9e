import {
  payloadOf,
  publicUrl,
  type RefusedEvent,
  type Sink,
  type SinkContext,
  show,
} from '../../src/plugin.ts'
import { parseJson, textOf, tokensAt } from '../http/json.ts'
import { batchesOf, createPoster, deliver, eventsOf, type Posted, type Refusal } from '../http/posting.ts'
import { type Pair, withParameter } from '../http/query.ts'
import type { InfluxSettings } from './index.ts'

/** As InfluxDB's makers advise. */
const LINES_AT_ONCE = 5000
const LONGEST_REASON = 500
const LINE_FEED = Buffer.from('\n')
const HEADERS = { 'content-type': 'text/plain; charset=utf-8' }

/** Each version has its own place for what is wrong. */
function messageIn(reply: string): string {
  const places = [['data', 'error_message'], ['error'], ['message']]
  const [message = reply] = places.flatMap((path) => tokensAt(parseJson(reply), path).map(textOf))
  return message
}

function clientSettingsOf(settings: InfluxSettings) {
  const { url, destination, token, headers } = settings
  const isVersion3 = new URL(url).pathname.endsWith('/write_lp')
  const login = token ? [`Authorization: ${isVersion3 ? 'Bearer' : 'Token'} ${token.trim()}`] : []
  // Version 3 would guess the precision from the size of a timestamp.
  const precision: Pair = ['precision', isVersion3 ? 'nanosecond' : 'ns']
  const whole = [...new URLSearchParams(destination), precision].reduce(withParameter, url)
  return { ...settings, method: 'POST', url: whole, headers: [...headers, ...login] }
}

export function createInfluxSink(settings: InfluxSettings, context: SinkContext): Sink {
  const post = createPoster(
    clientSettingsOf(settings),
    context,
    'Check sc:url, and that its database or bucket exists',
  )
  let closing = new AbortController()
  let hasCollapsed = false

  /** Lines that a partial write has stored are sent again while the others are sought, and overwrite themselves. */
  async function send(events: readonly Posted[]): Promise<Refusal | undefined> {
    const lines = events.flatMap(({ parcel, index }) => [payloadOf(parcel, index) as Buffer, LINE_FEED])
    const refused = await post(Buffer.concat(lines), HEADERS, closing.signal)
    if (!refused) return undefined
    const message = messageIn(refused.text) || `${refused.status}`
    const dropped = Number(/dropped=(\d+)\s*$/.exec(message)?.[1])
    const reason = `InfluxDB says: ${message.replace(/ dropped=\d+\s*$/, '').slice(0, LONGEST_REASON)}`
    return { reason, isOfAll: dropped === events.length }
  }

  function warnOfCollapse(events: readonly Posted[]): void {
    const seen = new Set<string>()
    for (const { parcel, index } of events) {
      const [key, time] = [parcel.keys?.[index], parcel.times[index]]
      if (seen.size < seen.add(`${time} ${key} ${settings.measurement ?? parcel.sensor}`).size) continue
      const which = key === undefined ? 'time' : `key ${show(key)} and the time`
      context.log.warn(
        `${publicUrl(settings.url)}: events of ${parcel.sensor} share the ${which} ${new Date(time).toISOString()}, and InfluxDB keeps one point of those. Make what tells them apart a sc:Key`,
      )
      hasCollapsed = true
      return
    }
  }

  return {
    mayRepeat: true,
    async open() {
      closing = new AbortController()
    },
    async write(parcels) {
      const events = eventsOf(parcels).filter(({ parcel, index }) => payloadOf(parcel, index))
      if (!hasCollapsed) warnOfCollapse(events)
      const refusals: RefusedEvent[][] = []
      for (const batch of batchesOf(events, LINES_AT_ONCE)) refusals.push(await deliver(batch, send))
      return refusals.flat()
    },
    close: async () => closing.abort(),
  }
}

import type { ServerResponse } from 'node:http'
import type { Tap } from '../runtime/run-context.ts'
import { RecentEvents } from './recent-events.ts'

/** A reader that is this far behind gets nothing more until it has caught up. */
const MOST_BYTES_BEHIND = 1 << 20
const KEEP_ALIVE = 15_000
/** A tab in the background may ask only once a minute. */
const KEPT_WHILE_UNASKED = 90_000

interface Reader {
  readonly response: ServerResponse
  missed: number
}

/** Sends sensors' events to readers as server-sent events. It never waits for one. */
export class LiveEvents implements Tap {
  private readonly readers = new Map<string, Set<Reader>>()
  private readonly watched = new Map<
    string,
    { events: RecentEvents; revision: string; timer: NodeJS.Timeout }
  >()

  wants = (sensor: string): boolean => this.readers.has(sensor) || this.watched.has(sensor)

  /** They are kept from the first call on, for as long as calls come and the sensor's model stays the same. */
  recent(sensor: string, revision: string): RecentEvents {
    const known = this.watched.get(sensor)
    clearTimeout(known?.timer)
    const events = known?.revision === revision ? known.events : new RecentEvents()
    const timer = setTimeout(() => this.watched.delete(sensor), KEPT_WHILE_UNASKED).unref()
    this.watched.set(sensor, { events, revision, timer })
    return events
  }

  count = (): number => [...this.readers.values()].reduce((sum, readers) => sum + readers.size, 0)

  see(sensor: string, lines: Buffer, count: number): void {
    const text = lines.toString()
    this.watched.get(sensor)?.events.add(text)
    if (!this.readers.has(sensor)) return
    const frames = text.replace(/([^\n]*)\n/g, 'data: $1\n\n')
    for (const reader of this.readers.get(sensor) ?? []) {
      if (reader.missed > 0 || reader.response.writableLength > MOST_BYTES_BEHIND) reader.missed += count
      else reader.response.write(frames)
    }
  }

  add(sensor: string, response: ServerResponse): void {
    const reader = { response, missed: 0 }
    const readers = this.readers.get(sensor) ?? new Set()
    this.readers.set(sensor, readers.add(reader))
    response.write(': connected\n\n')
    const timer = setInterval(() => response.writableNeedDrain || response.write(':\n\n'), KEEP_ALIVE)
    response.on('drain', () => {
      if (reader.missed > 0) response.write(`event: missed\ndata: {"missed":${reader.missed}}\n\n`)
      reader.missed = 0
    })
    response.once('close', () => {
      clearInterval(timer)
      readers.delete(reader)
      if (readers.size === 0) this.readers.delete(sensor)
    })
  }
}

import type { Event, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import { createMedians } from './aggregates/median.ts'
import {
  type Aggregation,
  addToSummary,
  keptOf,
  mergeSummaries,
  type Summary,
  startSummary,
  summaryCells,
} from './aggregates/summary.ts'
import { type Closing, marksOf } from './closing.ts'

export interface Sessions extends Closing {
  readonly type: 'session'
  readonly gap: number
}

export interface Session<Content> {
  start: number
  end: number
  /** How often it, or a session merged into it, has gone out. */
  published: number
  /** It has events that have not gone out. */
  hasNews: boolean
  content: Content
}

/** What a session keeps of its events, and how that goes out. */
interface ContentRule<Content> {
  start(event: Event): Content
  add(content: Content, event: Event, key: KeyScope<unknown>): void
  merge(into: Content, other: Content): void
  publish(session: Session<Content>, key: KeyScope<unknown>): void
  /** No session that remains starts before this time. */
  forgetBefore?(time: number, key: KeyScope<unknown>): void
}

/** Each event opens [time, time + gap], and merges every session of its key that this touches. */
function sessions<Content>(
  { gap, lateness }: Sessions,
  rule: ContentRule<Content>,
): KeyedAgent<Session<Content>[]> {
  type Key = KeyScope<Session<Content>[]>
  const dueAt = ({ end, hasNews }: Session<Content>) => end + (hasNews ? 0 : lateness)

  /** Publishes what has closed by `time`, and forgets what can no longer be updated. */
  function settle(all: Session<Content>[], time: number, key: Key) {
    for (const session of all) {
      if (!session.hasNews || session.end > time) continue
      rule.publish(session, key)
      session.published++
      session.hasNews = false
    }
    while (all.length > 0 && dueAt(all[0]) <= time) all.shift()
    rule.forgetBefore?.(all[0]?.start ?? Infinity, key)
    key.state = all.length > 0 ? all : undefined
    if (all.length > 0)
      key.wakeAt(all.reduce((earliest, session) => Math.min(earliest, dueAt(session)), Infinity))
  }

  return {
    onEvent(event, key) {
      const { time } = event
      const all = key.state ?? []
      let to = all.length
      while (to > 0 && all[to - 1].start > time + gap) to--
      let from = to
      while (from > 0 && all[from - 1].end >= time) from--
      if (from === to) {
        if (time + gap + lateness <= key.watermark) return key.late(event, 'its session had closed')
        all.splice(to++, 0, {
          start: time,
          end: time,
          published: 0,
          hasNews: true,
          content: rule.start(event),
        })
      }
      const session = all[from]
      for (const other of all.splice(from + 1, to - from - 1)) {
        rule.merge(session.content, other.content)
        session.end = other.end
        session.published = Math.max(session.published, other.published)
      }
      rule.add(session.content, event, key)
      session.start = Math.min(session.start, time)
      session.end = Math.max(session.end, time + gap)
      session.hasNews = true
      settle(all, key.watermark, key)
    },
    onTimer: (time, key) => settle(key.state as Session<Content>[], time, key),
  }
}

export function aggregateSessions(windows: Sessions, aggregation: Aggregation) {
  const medians = createMedians(aggregation)
  const agent = sessions<Summary>(windows, {
    start: (event) => startSummary(aggregation, keptOf(aggregation, event)),
    add(summary, event, key) {
      key.count('passed')
      medians?.add(event, event.time, key)
      addToSummary(aggregation, summary, event, key.watermark - windows.lateness)
    },
    merge: mergeSummaries,
    forgetBefore: medians?.forgetBefore,
    publish({ start, end, published, content }, key) {
      const marks = marksOf(windows, start, published, key)
      const cells = summaryCells(
        aggregation,
        content,
        end - 1,
        { start, end },
        medians?.between(start, end, key),
      )
      key.emit([...cells, start, end, content.count, ...marks])
    },
  })
  return { ...agent, outputWatermark: (watermark: number) => watermark - windows.lateness - 1 }
}

/** A session's bounds are known only when it closes, so its events wait until then, and leave in time order. */
export function tagSessions(windows: Sessions) {
  const agent = sessions<null>(windows, {
    start: () => null,
    add(_, event, key) {
      key.count('held')
      key.buffer().add(event)
    },
    merge() {},
    publish({ start, end }, key) {
      const marks = marksOf(windows, start, 0, key)
      // A key's sessions do not overlap and go out earliest first, so its events are the first in the buffer.
      for (const buffer = key.buffer(); buffer.first && buffer.first.time <= end; ) {
        key.count('held', -1)
        key.count('passed')
        key.release(buffer.shift(), start, end, ...marks)
      }
    },
  })
  // A session that is still open may have begun at any time.
  return { ...agent, outputWatermark: () => -Infinity, oldest: ([first]: Session<null>[]) => first.start }
}

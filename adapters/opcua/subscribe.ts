// A stream by subscription: the present values, then what an outage has missed, then each change.
import { type Delivery, elapsedOn } from '../../src/plugin.ts'
import { catchUp } from './catch-up.ts'
import type { Reader } from './reader.ts'
import { type Change, inTimeOrder, latestOf, type Recorder } from './records.ts'
import { type Notification, Subscription } from './subscription.ts'

/** A server sends each node's value as soon as it is monitored. One that does not is waited for this long. */
const FIRST_VALUES_TIME = 5000
/** The changes of one instant can be spread over messages, so each is held for this many publishing intervals. */
const HELD_INTERVALS = 2.5
const MOST_HELD = 100_000
const RETRY_INTERVAL = 5000

async function firstValues(subscription: Subscription, { nodes, context: { clock } }: Reader) {
  const first = new Map((await subscription.monitor(nodes)).map((each) => [each.index, each]))
  const later: Notification[] = []
  for (let deadline = Infinity; first.size < nodes.length && elapsedOn(clock) < deadline; ) {
    const known = first.size
    for (const change of await subscription.next()) {
      if (first.has(change.index)) later.push(change)
      else first.set(change.index, change)
    }
    if (first.size > known || deadline === Infinity) deadline = elapsedOn(clock) + FIRST_VALUES_TIME
  }
  return { first: [...first.values()], later }
}

/** When all these values held: that of the last to change. */
function timeOfAll(values: readonly Notification[], now: number): number {
  const stamped = values.filter(({ isUnstamped }) => !isUnstamped)
  return stamped.length > 0 ? latestOf(stamped) : now
}

export async function* subscribe(reader: Reader, recorder: Recorder): AsyncGenerator<Delivery> {
  const { session, settings, context, reading, warn } = reader
  const { clock } = context
  const subscription = new Subscription(session, settings, warn)
  let { first, later } = await firstValues(subscription, reader)
  reading.connected()

  if (recorder.position) yield* catchUp(first, recorder.position.time, recorder, reader)
  else {
    // The first record holds all values, unless one changed again before the last of them was stamped.
    const next = later.reduce((time, each) => Math.min(time, each.time), Infinity)
    const isOld = ({ time, isUnstamped }: Notification) => isUnstamped || time < next
    const old = first.some(isOld) ? first.filter(isOld) : first
    if (old !== first) later = [...first.filter((each) => !isOld(each)), ...later]
    recorder.hold(old)
    yield recorder.snapshot(timeOfAll(old, session.serverTime), session.serverTime)
  }

  let held: (Change & { due: number })[] = []
  const hold = (changes: readonly Change[]) => {
    const due = elapsedOn(clock) + HELD_INTERVALS * subscription.publishingInterval
    for (const { index, time, value } of changes) held.push({ index, time, value, due })
  }
  function release(now: number) {
    const ranked = inTimeOrder(held)
    const cut = ranked.findLast(({ change }) => change.due <= now)?.rank ?? -Infinity
    const due = new Set(ranked.flatMap(({ change, rank }) => (rank <= cut ? change : [])))
    held = held.filter((change) => !due.has(change))
    return recorder.record([...due], session.serverTime)
  }
  /** A failure waits, as a value, until its turn. */
  const fetch = () => subscription.next().catch((error: unknown) => ({ error }))

  hold(later)
  let message = fetch()
  let retryAt = elapsedOn(clock) + RETRY_INTERVAL
  try {
    for (;;) {
      const waited = new AbortController()
      const timer =
        held.length > 0 ? [clock.sleep(Math.max(0, held[0].due - elapsedOn(clock)), waited.signal)] : []
      const outcome = await Promise.race([message, ...timer])
      waited.abort()
      if (outcome && 'error' in outcome) throw outcome.error
      if (outcome) hold(outcome)
      const isCutShort = outcome && subscription.hasMore && held.length < MOST_HELD
      if (outcome) message = fetch()
      if (!isCutShort && held[0]?.due <= elapsedOn(clock)) yield* release(elapsedOn(clock))
      if (elapsedOn(clock) < retryAt) continue
      await subscription.retryAbsent()
      retryAt = elapsedOn(clock) + RETRY_INTERVAL
    }
  } catch (error) {
    yield* release(Infinity)
    throw error
  }
}

// What a subscription has missed in an outage: from the history where there is one, and else the present value.
import { type Delivery, listOf } from '../../src/plugin.ts'
import { History, withHistory } from './history.ts'
import type { Reader } from './reader.ts'
import { latestOf, type Recorder } from './records.ts'
import type { Notification } from './subscription.ts'

/** `present` has each node's value as the new subscription found it, and `since` is the position's time. */
export async function* catchUp(
  present: readonly Notification[],
  since: number,
  recorder: Recorder,
  { session, settings: { backfill }, nodes, note }: Reader,
): AsyncGenerator<Delivery> {
  const changed = present.filter(({ time, isUnstamped }) => time > since && !isUnstamped)
  const ends = new Map(changed.map(({ index, time }) => [index, time]))
  const from = Math.max(since + 1, session.serverTime - backfill)
  const missed = backfill > 0 ? nodes.filter(({ index }) => (ends.get(index) ?? from) > from) : []
  const history = new History(
    session,
    await withHistory(session, missed),
    from,
    ({ index }) => ends.get(index) as number,
  )
  const { before, known } = await history.open()

  const gap = `since ${new Date(since).toISOString()}`
  const unfilled = missed.flatMap(({ index, field }) => (known.has(index) ? [] : field.name))
  if (unfilled.length > 0)
    note(
      `the server has no history of ${listOf(unfilled, 'and', 5)}, so of any changes ${gap} only the last is known`,
    )
  if (known.size > 0 && from > since + 1)
    note(`the outage ${gap} is longer than sc:backfill, so it is filled from ${new Date(from).toISOString()}`)

  // The others are unknown during the outage. They come together, so that a restart gives no run of half records.
  const others = present.filter(({ index, time }) => time > since && !known.has(index))
  const time = latestOf(
    changed.some(({ index }) => !known.has(index)) ? others.filter((each) => !each.isUnstamped) : changed,
  )
  const last = [
    ...changed.filter(({ index }) => known.has(index)),
    ...others.map((each) => ({ ...each, time })),
  ]
  recorder.hold(present.filter((each) => each.time <= since))
  recorder.hold(before)
  if (changed.length === 0) recorder.hold(others)
  else for await (const changes of history.read(last)) yield* recorder.record(changes, session.serverTime)
  // A status has changed, or a value whose clock is behind.
  if (recorder.hasNews) yield recorder.snapshot(Math.max(since, session.serverTime), session.serverTime)
}

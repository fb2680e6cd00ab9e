// What language.md says of windows, written as plainly as possible: lists of events, and no timers.

const sum = (events) => events.reduce((total, { v }) => total + v, 0)

/** Calls `each` with every event and the watermark that the events before it left. */
function eachEvent(events, { tolerance, perKey }, each) {
  for (const [i, event] of events.entries()) {
    const before = events.slice(0, i).filter(({ id }) => !perKey || id === event.id)
    each(event, Math.max(...before.map(({ t }) => t)) - tolerance - 1)
  }
}

/** Lines of `key start end count sum revision`, and the numbers of late and skipped events. */
export function timeWindows(events, { size, advance, anchor, lateness, ...time }) {
  const result = { lines: [], tags: [], late: 0, skipped: 0 }
  const windows = []
  const line = (w) =>
    `${w.id} ${w.start} ${w.start + size} ${w.events.length} ${sum(w.events)} ${w.published++}`
  eachEvent(events, time, (event, watermark) => {
    for (const w of windows) {
      const isOwn = !time.perKey || w.id === event.id
      if (isOwn && w.published === 0 && w.start + size - 1 <= watermark) result.lines.push(line(w))
    }
    const starts = []
    for (let start = anchor - 100 * advance; start <= event.t; start += advance)
      if (event.t < start + size) starts.push(start)
    const open = starts.filter((start) => start + size - 1 + lateness > watermark)
    if (starts.length === 0) result.skipped++
    else if (open.length === 0) result.late++
    for (const start of open) {
      result.tags.push(`${event.v} ${(start - anchor) / advance} ${start} ${start + size}`)
      let window = windows.find((w) => w.id === event.id && w.start === start)
      if (!window) {
        window = { id: event.id, start, events: [], published: 0 }
        windows.push(window)
      }
      window.events.push(event)
      if (start + size - 1 <= watermark) result.lines.push(line(window))
    }
  })
  result.lines.push(...windows.filter((w) => w.published === 0).map(line))
  return result
}

export function sessions(events, { gap, lateness, ...time }) {
  const result = { lines: [], tags: [], late: 0, skipped: 0 }
  let all = []
  const startOf = (session) => Math.min(...session.events.map(({ t }) => t))
  const endOf = (session) => Math.max(...session.events.map(({ t }) => t)) + gap
  function publish(session) {
    const [start, end] = [startOf(session), endOf(session)]
    result.lines.push(
      `${session.id} ${start} ${end} ${session.events.length} ${sum(session.events)} ${session.published++}`,
    )
    result.tags.push(...session.fresh.splice(0).map(({ v }) => `${v} undefined ${start} ${end}`))
  }
  const close = (watermark, id) => {
    const isOwn = (session) => !time.perKey || id === undefined || session.id === id
    for (const session of all)
      if (isOwn(session) && session.fresh.length > 0 && endOf(session) <= watermark) publish(session)
    all = all.filter((session) => !isOwn(session) || endOf(session) + lateness > watermark)
  }
  eachEvent(events, time, (event, watermark) => {
    close(watermark, event.id)
    const touched = all.filter((s) => s.id === event.id && startOf(s) <= event.t + gap && endOf(s) >= event.t)
    if (touched.length === 0 && event.t + gap + lateness <= watermark) {
      result.late++
      return
    }
    const merged = {
      id: event.id,
      events: [...touched.flatMap((s) => s.events), event],
      fresh: [...touched.flatMap((s) => s.fresh), event],
      published: Math.max(0, ...touched.map((s) => s.published)),
    }
    all = [...all.filter((session) => !touched.includes(session)), merged]
    close(watermark, event.id)
  })
  close(Infinity)
  return result
}

const byKey = (events) =>
  [...new Set(events.map(({ id }) => id))].map((id) => events.filter((e) => e.id === id))

/** Each key's groups of events, as lines of `key id timestamp count sum`. */
function describeGroups(groupsByKey) {
  const numbered = groupsByKey.flatMap((groups) => groups.map((group, id) => ({ group, id })))
  return {
    lines: numbered.map(
      ({ group, id }) => `${group[0].id} ${id} ${group.at(-1).t} ${group.length} ${sum(group)}`,
    ),
    tags: numbered.flatMap(({ group, id }) => group.map(({ v }) => `${v} ${id}`)),
  }
}

export const countWindows = (events, { size, advance }) =>
  describeGroups(
    byKey(events).map((own) => own.flatMap((_, i) => (i % advance === 0 ? [own.slice(i, i + size)] : []))),
  )

export function changeWindows(events) {
  const runsOf = (own) => {
    const starts = own.flatMap((event, i) => (event.mode === own[i - 1]?.mode ? [] : i))
    return starts.map((start, i) => own.slice(start, starts[i + 1]))
  }
  return describeGroups(byKey(events).map(runsOf))
}

export function chronological(events, time) {
  const kept = []
  eachEvent(events, time, (event, watermark) => event.t > watermark && kept.push(event))
  return { values: inTimeOrder(kept).map(({ v }) => v), late: events.length - kept.length }
}

export const inTimeOrder = (events) => events.toSorted((a, b) => a.t - b.t)

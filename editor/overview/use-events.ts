import { useEffect, useRef, useState } from 'preact/hooks'
import { get, linesOf, request, sensorPath } from '../api.ts'

const EVENTS_KEPT = 2000
const POLL_INTERVAL = 400

interface Events {
  lines: string[]
  missed: number
  /** Of the model that made them. */
  revision?: string
  /** How many a replay to this page has given, if they are of one. */
  shownHere?: number
}

type Recent = { events: string[]; next: number; missed: number; revision: string }

const NONE: Events = { lines: [], missed: 0 }

/** A sensor's latest events, as JSON: those that it publishes, and those of a replay to this page. */
export function useEvents(name: string, revision?: string) {
  const kept = useRef(NONE)
  const [shown, setShown] = useState(NONE)
  const replaying = useRef(new AbortController())
  const take = (lines: string[], more: Partial<Events>) => {
    kept.current = { ...kept.current, ...more, lines: [...kept.current.lines, ...lines].slice(-EVENTS_KEPT) }
  }

  function clear() {
    replaying.current.abort()
    replaying.current = new AbortController()
    kept.current = { ...NONE, revision }
  }

  // Events of an earlier model would be drawn under this one's names and units.
  useEffect(() => {
    const controller = new AbortController()
    const { signal } = controller
    let timer: ReturnType<typeof setTimeout> | undefined
    async function poll(after: number | '') {
      // The page says elsewhere when the server is away.
      const recent = await get<Recent>(`${sensorPath(name)}/recent?after=${after}`, signal).catch(
        () => undefined,
      )
      if (signal.aborted) return
      if (recent?.events.length && recent.revision === revision)
        take(recent.events, { missed: kept.current.missed + recent.missed, shownHere: undefined })
      setShown(kept.current)
      timer = setTimeout(poll, POLL_INTERVAL, recent?.next ?? after)
    }
    clear()
    if (revision) poll('')
    return () => {
      controller.abort()
      replaying.current.abort()
      clearTimeout(timer)
    }
  }, [name, revision])

  async function replay(query: URLSearchParams) {
    clear()
    const { signal } = replaying.current
    take([], { shownHere: 0 })
    try {
      for await (const lines of linesOf(await request(`${sensorPath(name)}/replay?${query}`, { signal })))
        take(lines, { shownHere: (kept.current.shownHere ?? 0) + lines.length })
    } catch (error) {
      if (!signal.aborted)
        throw error instanceof TypeError ? new Error('The replay broke off before its end.') : error
    }
  }

  const present = shown.revision === revision ? shown : NONE
  return { ...present, clear, replay, stopReplay: () => replaying.current.abort() }
}

import { useEffect, useRef, useState } from 'preact/hooks'
import { linesOf, request, sensorPath } from '../api.ts'

const EVENTS_KEPT = 2000
const REDRAW_INTERVAL = 250
const RECONNECT_WAIT = 2000

/** A sensor's latest events, as JSON: those that it publishes, and those of a replay to this page. */
export function useEvents(name: string) {
  const kept = useRef({ lines: [] as string[], missed: 0 })
  const [shown, setShown] = useState(kept.current)
  const replaying = useRef(new AbortController())
  const take = (lines: string[], missed = 0) => {
    kept.current = {
      lines: [...kept.current.lines, ...lines].slice(-EVENTS_KEPT),
      missed: kept.current.missed + missed,
    }
  }

  useEffect(() => {
    const controller = new AbortController()
    const { signal } = controller
    async function listen() {
      let isNotice = false
      for await (const lines of linesOf(await request(`${sensorPath(name)}/events`, { signal }))) {
        const events: string[] = []
        for (const line of lines) {
          if (line.startsWith('data: ') && isNotice) take([], JSON.parse(line.slice(6)).missed)
          else if (line.startsWith('data: ')) events.push(line.slice(6))
          isNotice = line === 'event: missed'
        }
        if (events.length > 0) take(events)
      }
    }
    // The page says elsewhere when the server is away.
    const keepListening = (): unknown =>
      signal.aborted ||
      listen()
        .catch(() => {})
        .then(() => setTimeout(keepListening, RECONNECT_WAIT))
    keepListening()
    const timer = setInterval(() => setShown(kept.current), REDRAW_INTERVAL)
    return () => {
      controller.abort()
      replaying.current.abort()
      clearInterval(timer)
    }
  }, [name])

  function clear() {
    replaying.current.abort()
    replaying.current = new AbortController()
    kept.current = { lines: [], missed: 0 }
  }

  async function replay(query: URLSearchParams) {
    clear()
    const { signal } = replaying.current
    try {
      for await (const lines of linesOf(await request(`${sensorPath(name)}/replay?${query}`, { signal })))
        take(lines)
    } catch (error) {
      if (!signal.aborted)
        throw error instanceof TypeError ? new Error('The replay broke off before its end.') : error
    }
  }

  return { ...shown, clear, replay, stopReplay: () => replaying.current.abort() }
}

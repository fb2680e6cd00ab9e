import type { Source, SourceContext } from '../../src/plugin.ts'
import { Pages, type PollCheckpoint } from './pages.ts'
import type { HttpPollSettings } from './settings.ts'

export function createPollSource(settings: HttpPollSettings, context: SourceContext): Source {
  const { finite, clock } = context
  const { interval = 0 } = settings
  const pages = new Pages(settings, context)
  /** Polls keep to a grid from here, also after a failure. One that overruns gives up the slots it missed. */
  const start = clock.now()

  return {
    async *read({ checkpoint, signal, connected }) {
      const saved = checkpoint as PollCheckpoint | undefined
      if (finite && saved && !saved.progress) return
      pages.checkpoint = saved ?? {}
      while (!signal.aborted) {
        yield* pages.poll(signal)
        if (finite) return
        connected()
        const due = clock.now() + interval - (Math.abs(clock.now() - start) % interval)
        await clock.sleep(due - clock.now(), signal)
        // A timer may fire just early, and a quick poll would then run twice in one slot.
        while (due > clock.now() && due - clock.now() < 10 && !signal.aborted) await clock.sleep(1, signal)
      }
    },
  }
}

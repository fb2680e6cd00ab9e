// Runs one model again and again over a store that keeps its state, as a durable one does across kills.
import { onTestFinished, vi } from 'vitest'
import { planModel } from '../../../src/planner/planner.ts'
import { Feed } from '../../../src/runtime/feed/feed.ts'
import { systemClock } from '../../../src/runtime/system-clock.ts'

export const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 })

/**
 * Reads the model's one feed as the pipeline does. `rows` and `saved` are what has been committed, over all lives.
 * A life with a `limit` ends after so many records, in the middle of a batch if need be.
 */
export function livesOf({ model, catalogue }, { clock = systemClock, durable = true } = {}) {
  const [plan] = planModel(model, catalogue, {}).pipelines[0].feeds
  const state = { rows: [], messages: [], saved: undefined, values: () => state.rows.map((row) => row.v) }
  const say = (message) => state.messages.push(message)
  const log = { info: say, warn: say, error: say }
  const runContext = {
    catalogue,
    clock,
    log,
    store: { durable, load: () => [] },
    written: [],
    clientId: () => 'sc-test',
  }

  state.live = ({ limit = Infinity, beforeCommit } = {}) => {
    const controller = new AbortController()
    const finished = (async () => {
      const feed = await Feed.create(plan, runContext)
      const resumed = durable && state.saved ? JSON.parse(state.saved) : undefined
      for await (const { batch, progress } of feed.read(resumed, controller.signal)) {
        if (batch.rows.length > 0) await beforeCommit?.()
        if (controller.signal.aborted) break
        const rows = [...batch.rows].slice(0, limit)
        const { checkpoint, acknowledge } = progress(batch.rows[rows.length] ?? batch.size)
        for (const row of rows)
          state.rows.push(Object.fromEntries(plan.fields.map(({ name }, i) => [name, batch.columns[i][row]])))
        state.saved = JSON.stringify(checkpoint)
        if (checkpoint.source !== resumed?.source) state.sourceCheckpoint = checkpoint.source
        acknowledge()
        limit -= rows.length
        if (limit === 0) break
      }
    })()
    const stop = () => {
      controller.abort()
      return finished
    }
    onTestFinished(() => stop().catch(() => {}))
    return { finished, stop }
  }
  return state
}

import type { RunHandle } from '../api/run.ts'
import type { Counters } from '../core/agent.ts'
import { terminal } from './terminal.ts'

const REDRAW_INTERVAL = 250
const SAMPLES_PER_RATE = 20
const BAR_WIDTH = 20

const figure = (value: number) => value.toLocaleString('en-US', { maximumFractionDigits: value < 10 ? 1 : 0 })

function bar(fraction: number): string {
  const filled = Math.round(Math.min(1, fraction) * BAR_WIDTH)
  return `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${String(Math.floor(fraction * 100)).padStart(3)}%`
}

/** Draws a progress bar for a data set, or live rates for a stream, until the returned function is called. */
export function showProgress(run: RunHandle): () => void {
  const history = [{ at: performance.now(), read: 0, published: 0 }]

  function draw() {
    const sensors = Object.values(run.report().sensors)
    const total = (name: keyof Counters) => sensors.reduce((sum, counters) => sum + counters[name], 0)
    const now = { at: performance.now(), read: total('read'), published: total('published') }
    const [then] = history
    if (history.push(now) > SAMPLES_PER_RATE) history.shift()
    const counted = (name: 'read' | 'published') =>
      `${figure(now[name])} ${name} (${figure((1000 * (now[name] - then[name])) / (now.at - then.at))}/s)`

    const fraction = run.fraction()
    const dropped = total('rejected') + total('filtered') + total('late')
    const waiting = [...run.waiting().values()].reduce((sum, count) => sum + count, 0)
    const parts = [
      ...(fraction === undefined ? [counted('read')] : [bar(fraction)]),
      counted('published'),
      ...(dropped > 0 ? [`${figure(dropped)} dropped`] : []),
      ...(waiting > 0 && fraction === undefined ? [`${figure(waiting)} waiting`] : []),
    ]
    terminal.setStatus(parts.join(' · '))
  }

  const timer = setInterval(draw, REDRAW_INTERVAL)
  return () => {
    clearInterval(timer)
    terminal.setStatus('')
  }
}

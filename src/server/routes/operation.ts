import { createMetrics, type Figures, METRICS_TYPE } from '../metrics.ts'
import { describeApi } from './openapi.ts'
import type { Parts, Route } from './route.ts'

function figuresOf({ supervisor, live, replays }: Parts): Figures {
  const served = supervisor.sensors()
  const running = [...new Set(served.map(({ adapter }) => adapter))].filter(({ active }) => active.length > 0)
  return {
    sensors: served.map(({ sensor: { name }, adapter: { active, handle } }) => ({
      name,
      isUp: active.includes(name),
      report: handle?.report().sensors[name],
    })),
    waiting: running.flatMap(({ handle }) => [...(handle?.waiting() ?? [])]),
    readers: { events: live.count(), replay: replays.size },
  }
}

export function operationRoutes(parts: Parts, others: readonly Route[]): Route[] {
  const metrics = createMetrics(() => figuresOf(parts))
  const own: Route[] = [
    {
      method: 'GET',
      path: '/healthz',
      summary: 'Liveness',
      isOpen: true,
      answers: { 200: 'It is alive.' },
      handle: () => ({ status: 'ok' }),
    },
    {
      method: 'GET',
      path: '/metrics',
      summary: 'Metrics for Prometheus',
      gives: ['text/plain'],
      answers: { 200: 'The text format.' },
      handle: async (_, reply) => reply.type(METRICS_TYPE).send(await metrics()),
    },
    {
      method: 'GET',
      path: '/api/openapi.json',
      summary: 'This description',
      answers: { 200: 'OpenAPI 3.1.' },
      handle: () => describeApi([...others, ...own]),
    },
  ]
  return own
}

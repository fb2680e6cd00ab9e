import { createRequire } from 'node:module'
import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client'
import { COUNTERS } from '../status.ts'
import type { Parts, Route } from './route.ts'

function createRegistry({ status, supervisor, live, replays }: Parts): () => Promise<string> {
  const registry = new Registry()
  const named = (name: string, help: string, labelNames = ['sensor']) => ({
    name: `streamconnect_${name}`,
    help,
    labelNames,
    registers: [registry],
  })
  const held = new Gauge(named('held_records', 'Records that wait in a buffer.'))
  const counters = COUNTERS.filter((name) => name !== 'held').map(
    (name) =>
      [
        name,
        new Counter(named(`${name}_total`, `The counter "${name}" of the sensor's present run.`)),
      ] as const,
  )
  const up = new Gauge(named('up', 'Whether the sensor is running or replaying.'))
  const frequency = new Gauge(named('frequency_hertz', 'Events a second of event time.'))
  const latency = new Gauge(named('latency_seconds', 'The mean of arrival minus event time.'))
  const waiting = new Gauge(named('waiting_events', 'Events in the outbox.', ['sink']))
  const readers = new Gauge(named('readers', 'Consumers of the HTTP API.', ['of']))
  const process = new Registry()
  collectDefaultMetrics({ register: process, eventLoopMonitoringPrecision: 1000 })

  return async () => {
    registry.resetMetrics()
    for (const { name: sensor, ...now } of status.all()) {
      for (const [name, counter] of counters) counter.inc({ sensor }, now.counters[name])
      held.set({ sensor }, now.counters.held)
      up.set({ sensor }, Number(now.status === 'running' || now.status === 'replaying'))
      if (now.frequency !== null) frequency.set({ sensor }, now.frequency)
      if (now.latency !== null) latency.set({ sensor }, now.latency / 1000)
    }
    for (const { handle, active } of new Set(supervisor.sensors().map(({ adapter }) => adapter))) {
      for (const [sink, count] of active.length > 0 ? (handle?.waiting() ?? []) : [])
        waiting.inc({ sink }, count)
    }
    readers.set({ of: 'events' }, live.count())
    readers.set({ of: 'replay' }, replays.size)
    return `${await registry.metrics()}${await process.metrics()}`
  }
}

const entriesTo = <Value>(
  entries: Readonly<Record<string, string>>,
  make: (text: string, name: string) => Value,
) => Object.fromEntries(Object.entries(entries).map(([name, text]) => [name, make(text, name)]))

function operationOf({
  path,
  summary,
  query = {},
  takes,
  answers,
  gives = ['application/json'],
  isOpen,
}: Route) {
  const schema = { type: 'string' }
  const isContent = (status: string) => status.startsWith('2') && status !== '204'
  return {
    summary,
    security: isOpen ? [] : undefined,
    parameters: [
      ...(path.includes(':name') ? [{ name: 'name', in: 'path', required: true, schema }] : []),
      ...Object.entries(query).map(([name, description]) => ({ name, in: 'query', description, schema })),
    ],
    requestBody: takes && {
      required: true,
      content: entriesTo(takes, (description) => ({ schema: { description } })),
    },
    responses: entriesTo(
      { ...answers, ...(!isOpen && { 401: 'The token is missing or wrong.' }) },
      (description, status) => ({
        description,
        content: isContent(status) ? Object.fromEntries(gives.map((type) => [type, {}])) : undefined,
      }),
    ),
  }
}

function describeApi(routes: readonly Route[]) {
  const paths: Record<string, object> = {}
  for (const route of routes) {
    const path = route.path.replace(':name', '{name}')
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) }
  }
  const { version } = createRequire(import.meta.url)('streamconnect/package.json')
  return {
    openapi: '3.1.0',
    info: {
      title: 'streamconnect',
      version,
      description: 'A refusal is a JSON object with an `error`, and `findings` if it is about a model.',
    },
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    security: [{ token: [] }],
    paths,
  }
}

export function operationRoutes(parts: Parts, others: readonly Route[]): Route[] {
  const metrics = createRegistry(parts)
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
      handle: async (_, reply) => reply.type(Registry.PROMETHEUS_CONTENT_TYPE).send(await metrics()),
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

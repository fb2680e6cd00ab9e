import { describe } from '../../api/describe.ts'
import { listOf } from '../../core/text.ts'
import type { Notation } from '../../export/index.ts'
import { Refusal } from '../refusal.ts'
import { nameIn, type Parts, queryOf, type Route } from './route.ts'

const NOTATIONS: Readonly<Record<string, Notation>> = {
  'text/turtle': 'turtle',
  'application/ld+json': 'jsonld',
  'application/schema+json': 'json-schema',
  'application/json': 'json-schema',
  'application/vnd.apache.avro+json': 'avro',
  'application/vnd.aai.asyncapi+json': 'asyncapi',
}
const KINDS = ['rejected', 'filtered', 'late', 'undeliverable'] as const
const LARGEST_PAGE = 1000
const UNKNOWN = { 404: 'There is no such sensor.' }

/** The offered media type that an Accept header likes best. */
function negotiate(accept = '*/*'): string {
  const ranges = accept.split(',').map((part) => ({
    range: part.split(';')[0].trim().toLowerCase(),
    weight: Number(/;\s*q=([\d.]+)/.exec(part)?.[1] ?? 1),
  }))
  const weightOf = (type: string) =>
    [type, type.replace(/\/.*/, '/*'), '*/*']
      .map((each) => ranges.find(({ range }) => range === each))
      .find(Boolean)?.weight ?? 0
  const [best] = Object.keys(NOTATIONS).sort((a, b) => weightOf(b) - weightOf(a))
  if (weightOf(best) > 0) return best
  throw new Refusal(406, `a schema comes as ${Object.keys(NOTATIONS).join(', ')}`)
}

function wholeNumber(
  name: string,
  text: string | undefined,
  least: number,
  most: number,
): number | undefined {
  if (text === undefined) return undefined
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
  throw new Refusal(400, `${name} must be a whole number from ${least} to ${most}`)
}

export const sensorRoutes = ({ supervisor, status, live }: Parts): Route[] => [
  {
    method: 'GET',
    path: '/api/sensors',
    summary: 'Every sensor, with its status, counters, rates and last error',
    query: { brief: 'With true, only its status, `problems`, counters, rates and sinks.' },
    answers: { 200: 'An array with an object for each sensor.' },
    handle: (request) => (queryOf(request).brief === 'true' ? status.summaries() : status.all()),
  },
  {
    method: 'GET',
    path: '/api/sensors/:name',
    summary: 'One sensor',
    answers: { 200: 'As in the list.', ...UNKNOWN },
    handle: (request) => status.of(nameIn(request)),
  },
  {
    method: 'POST',
    path: '/api/sensors/:name/start',
    summary: 'Start a stream, with the sensors that share its input. This is remembered across restarts.',
    query: {
      acceptChanges:
        'With true, the state of the steps that have changed or are gone is dropped, and the rest is kept.',
      resetState: 'With true, all positions and all state are dropped.',
      reroute: 'With true, events queued for a sink that is no longer named go to the new one.',
    },
    answers: { 200: 'The sensor.', 409: 'It reads a data set.', ...UNKNOWN },
    async handle(request) {
      const { acceptChanges, resetState, reroute } = queryOf(request)
      await supervisor.setRunning(nameIn(request), true, {
        acceptChanges: acceptChanges === 'true',
        resetState: resetState === 'true',
        reroute: reroute === 'true',
      })
      return status.of(nameIn(request))
    },
  },
  {
    method: 'POST',
    path: '/api/sensors/:name/stop',
    summary: 'Stop a stream, which is remembered across restarts, or a replay into the sinks',
    answers: { 200: 'The sensor.', ...UNKNOWN },
    async handle(request) {
      await supervisor.setRunning(nameIn(request), false)
      return status.of(nameIn(request))
    },
  },
  {
    method: 'GET',
    path: '/api/sensors/:name/schema',
    summary:
      'What consumers are promised, with the measured frequency and latency, in the notation that Accept asks for',
    gives: Object.keys(NOTATIONS),
    answers: { 200: 'The description.', 406: 'Accept names no notation that is offered.', ...UNKNOWN },
    handle(request, reply) {
      const sensor = nameIn(request)
      const { compiled, handle } = supervisor.find(sensor).adapter
      const type = negotiate(request.headers.accept)
      const text = describe(compiled.modelFor([sensor]), {
        sensor,
        as: NOTATIONS[type],
        report: handle?.report(),
      })
      return reply.header('vary', 'accept').type(`${type}; charset=utf-8`).send(text)
    },
  },
  {
    method: 'GET',
    path: '/api/sensors/:name/events',
    summary: 'Live events. A reader that falls behind gets a "missed" event with their number.',
    gives: ['text/event-stream'],
    answers: { 200: 'Server-sent events, each with one event as JSON.', ...UNKNOWN },
    handle(request, reply) {
      const { name } = supervisor.find(nameIn(request)).sensor
      reply.hijack().raw.writeHead(200, { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' })
      live.add(name, reply.raw)
    },
  },
  {
    method: 'GET',
    path: '/api/sensors/:name/recent',
    summary:
      'The latest events, up to 2,000. They are kept from the first such request on, while more follow.',
    query: { after: 'The `next` of the answer before.' },
    answers: {
      200: '`events` as JSON texts, how many were `missed`, `next`, and the `revision` of the model.',
      ...UNKNOWN,
    },
    handle(request) {
      const { sensor, adapter } = supervisor.find(nameIn(request))
      const { revision } = adapter
      const after = wholeNumber('after', queryOf(request).after, 0, Number.MAX_SAFE_INTEGER)
      return { ...live.recent(sensor.name, revision).since(after), revision }
    },
  },
  {
    method: 'GET',
    path: '/api/sensors/:name/keys',
    summary: 'Each device: when it was last seen, its last event, and its counters by the hour for two days',
    query: { key: 'Only this one.' },
    answers: { 200: '`keys`, with those that have been silent longest first.', ...UNKNOWN },
    handle(request) {
      const { sensor, adapter } = supervisor.find(nameIn(request))
      return adapter.keysOf(sensor.name, queryOf(request).key)
    },
  },
  {
    method: 'GET',
    path: '/api/sensors/:name/dead-letters',
    summary: 'Dead letters, newest first',
    query: {
      limit: `How many; 50 unless given, and at most ${LARGEST_PAGE}.`,
      before: 'The `next` of the page before.',
    },
    answers: { 200: '`letters`, and `next` if there are more.', ...UNKNOWN },
    handle(request) {
      const { sensor, adapter } = supervisor.find(nameIn(request))
      const { limit, before } = queryOf(request)
      const size = wholeNumber('limit', limit, 1, LARGEST_PAGE) ?? 50
      return adapter.deadLetters({
        sensor: sensor.name,
        limit: size,
        before: wholeNumber('before', before, 0, Number.MAX_SAFE_INTEGER) ?? Infinity,
      })
    },
  },
  {
    method: 'POST',
    path: '/api/sensors/:name/dead-letters/retry',
    summary: "Take a stream's dead letters through its model as it now is. It need not be stopped.",
    query: {
      kind: `Only those of this kind: ${listOf(KINDS, 'or')}. Late ones are taken only when named.`,
      reason: 'Only those whose reason holds this text.',
    },
    answers: {
      200: 'How many were `retried`, and how many are `kept` for each reason. One that fails again is a new letter.',
      409: 'It reads a data set.',
      ...UNKNOWN,
    },
    async handle(request) {
      const { sensor, adapter } = supervisor.find(nameIn(request))
      const { kind: named, reason } = queryOf(request)
      const kind = KINDS.find((each) => each === named)
      if (named !== undefined && !kind) throw new Refusal(400, `kind must be ${listOf(KINDS, 'or')}`)
      if (!adapter.isStream) throw new Refusal(409, `${sensor.name} reads a data set. Replay it instead`)
      const { retried, kept } = await adapter.retry({ sensor: sensor.name, kind, reason })
      return { retried, kept: [...kept].map(([reason, count]) => ({ reason, count })) }
    },
  },
]

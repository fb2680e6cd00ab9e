import { once } from 'node:events'
import type { FastifyReply, FastifyRequest } from 'fastify'
import type { PublishedEvent } from '../../api/callback-sink.ts'
import { run } from '../../api/run.ts'
import type { ReplayOptions } from '../../runtime/feed/replay.ts'
import { parseMoment } from '../../time/iso.ts'
import { filledOutputsOf } from '../overwrites.ts'
import { Refusal } from '../refusal.ts'
import { nameIn, type Parts, queryOf, type Route, whileConnected } from './route.ts'

const MOST_REPLAYS = 256

const QUERY = {
  from: 'Skip records before this time: ISO 8601, or epoch milliseconds.',
  to: 'Skip records at or after this time.',
  speed: 'Pace by event time: 60 plays a minute in a second. Without it, as fast as the consumer reads.',
  shift: 'With true, the first event is stamped now.',
}
const REFUSALS = {
  400: 'The parameters are wrong, or the sensor reads a stream.',
  404: 'There is no such sensor.',
}

function optionsOf(request: FastifyRequest): ReplayOptions {
  const query = queryOf(request)
  const [from, to] = (['from', 'to'] as const).map((name) => {
    // A plus sign that was not escaped arrives as a space.
    const time =
      query[name] === undefined
        ? undefined
        : parseMoment(query[name].replace(/(T.*\d) (\d\d:?\d\d)$/, '$1+$2'))
    if (Number.isNaN(time)) throw new Refusal(400, `${name} must be a time such as 2026-03-01T06:00:00Z`)
    return time
  })
  return {
    from,
    to,
    speed: query.speed === undefined ? undefined : Number(query.speed),
    shift: query.shift === 'true',
  }
}

export function replayRoutes({ compiler, supervisor, status, replays, clock }: Parts): Route[] {
  function dataSetFor(request: FastifyRequest) {
    const sensor = nameIn(request)
    const { adapter } = supervisor.find(sensor)
    if (adapter.isStream)
      throw new Refusal(400, `${sensor} reads a stream, which cannot be replayed. Read its events instead`)
    return { sensor, adapter, options: optionsOf(request) }
  }

  /** Each consumer has a run of its own, which waits when it does and ends when it leaves. */
  async function replayToConsumer(request: FastifyRequest, reply: FastifyReply) {
    const { sensor, adapter, options } = dataSetFor(request)
    if (replays.size >= MOST_REPLAYS)
      throw new Refusal(429, `${MOST_REPLAYS} replays are running. Try again later`)
    const { raw } = reply
    const signal = whileConnected(reply)
    const begin = () =>
      raw.headersSent || reply.hijack().raw.writeHead(200, { 'content-type': 'application/x-ndjson' })
    const onEvent = async ({ json }: PublishedEvent) => {
      begin()
      if (!signal.aborted && !raw.write(`${json}\n`)) await once(raw, 'drain', { signal }).catch(() => {})
    }
    const running = run(adapter.compiled.modelFor([sensor]), {
      ...options,
      sensor,
      state: false,
      clock,
      onEvent,
    })
    replays.add(running)
    signal.addEventListener('abort', running.stop)
    try {
      await running.finished
      begin()
      raw.end()
    } catch (error) {
      if (!raw.headersSent) throw error
      // Cut off rather than ended, so that the consumer cannot take a part for the whole.
      raw.destroy()
    } finally {
      replays.delete(running)
    }
  }

  return [
    {
      method: 'GET',
      path: '/api/sensors/:name/replay',
      summary: 'Replay a time slot of a data set to this consumer alone',
      query: QUERY,
      gives: ['application/x-ndjson'],
      answers: {
        200: 'JSON Lines. If reading fails midway, the connection is cut.',
        429: 'Too many replays are running.',
        ...REFUSALS,
      },
      handle: replayToConsumer,
    },
    {
      method: 'GET',
      path: '/api/sensors/:name/outputs',
      summary: "The files that a replay into the sensor's sinks can write over",
      answers: { 200: 'Their paths, as `files`.', ...REFUSALS },
      handle(request) {
        const { sensor, adapter } = dataSetFor(request)
        return { files: filledOutputsOf(adapter.plan, sensor, compiler.root) }
      },
    },
    {
      method: 'POST',
      path: '/api/sensors/:name/replay',
      summary: "Replay a time slot of a data set into the sensor's sinks",
      query: QUERY,
      answers: {
        202: 'It has started. The sensor shows how it goes.',
        409: 'A replay of this data set is running.',
        ...REFUSALS,
      },
      handle(request, reply) {
        const { sensor, adapter, options } = dataSetFor(request)
        if (adapter.active.length > 0)
          throw new Refusal(409, `${adapter.active[0]} is being replayed. Stop it, or wait`)
        adapter.replay(sensor, options)
        return reply.code(202).send(status.of(sensor))
      },
    },
  ]
}

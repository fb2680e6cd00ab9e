import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client'
import { COUNTERS } from '../../core/agent.ts'
import type { Parts } from './route.ts'

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE

/** The result gives the present figures as text for Prometheus. */
export function createMetrics({ status, supervisor, live, replays }: Parts): () => Promise<string> {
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
  const bad = new Counter(
    named('bad_values_total', 'Records in which a value of a typed source was bad.', ['sensor', 'property']),
  )
  const lapses = new Counter(
    named('lapses_total', 'Occasions on which a source could not vouch for delivery.', ['sensor', 'kind']),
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
      for (const [property, count] of Object.entries(now.badValues ?? {}))
        bad.inc({ sensor, property }, count)
      for (const [kind, count] of Object.entries(now.lapses ?? {})) lapses.inc({ sensor, kind }, count)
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

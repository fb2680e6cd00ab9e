import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client'
import { COUNTERS } from '../core/agent.ts'
import type { SensorReport } from '../runtime/run.ts'

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE

export interface Figures {
  /** A sensor that has not run has no report. */
  readonly sensors: readonly { name: string; isUp: boolean; report?: SensorReport }[]
  /** By the label of a sink, which may come more than once. */
  readonly waiting: Iterable<readonly [sink: string, events: number]>
  readonly readers?: Readonly<Record<string, number>>
}

/** The result gives the present figures as text for Prometheus. */
export function createMetrics(present: () => Figures): () => Promise<string> {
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
  const drift = new Gauge(named('drift', 'In how many ways the records do not fit their model.'))
  const waiting = new Gauge(named('waiting_events', 'Events in the outbox.', ['sink']))
  const readers = new Gauge(named('readers', 'Consumers of the HTTP API.', ['of']))
  const process = new Registry()
  collectDefaultMetrics({ register: process, eventLoopMonitoringPrecision: 1000 })

  return async () => {
    registry.resetMetrics()
    const now = present()
    for (const { name: sensor, isUp, report } of now.sensors) {
      for (const [name, counter] of counters) counter.inc({ sensor }, report?.[name] ?? 0)
      for (const [property, count] of Object.entries(report?.badValues ?? {}))
        bad.inc({ sensor, property }, count)
      for (const [kind, count] of Object.entries(report?.lapses ?? {})) lapses.inc({ sensor, kind }, count)
      held.set({ sensor }, report?.held ?? 0)
      up.set({ sensor }, Number(isUp))
      drift.set({ sensor }, report?.drift.length ?? 0)
      if (report?.frequency != null) frequency.set({ sensor }, report.frequency)
      if (report?.latency != null) latency.set({ sensor }, report.latency / 1000)
    }
    for (const [sink, count] of now.waiting) waiting.inc({ sink }, count)
    for (const [of, count] of Object.entries(now.readers ?? {})) readers.set({ of }, count)
    return `${await registry.metrics()}${await process.metrics()}`
  }
}

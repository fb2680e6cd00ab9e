// Which queues a run drains: those that its plan names, and those that earlier runs left behind.

import { isDeepStrictEqual } from 'node:util'
import { plural } from '../../core/text.ts'
import type { SensorPlan, SinkPlan } from '../../plan/plan.ts'
import type { RunContext } from '../run-context.ts'
import { QUEUES, SEQUENCES, savedIn } from '../state/spaces.ts'
import { destinationOf, queueOf, sinkFor } from './destination.ts'
import { moveQueue, type Routes } from './reroute.ts'
import { SchemaHistory } from './schemas.ts'
import type { QueueRecord } from './sink-writer.ts'

export interface QueueOptions {
  readonly sensors: readonly SensorPlan[]
  /** Where dead letters are written, as JSON Lines. */
  readonly deadLetterSink?: SinkPlan
  /** All the input is data sets, read from their start. */
  readonly fresh: boolean
  readonly reroute?: boolean
}

/** Each destination is in the store before anything is queued for it. */
export function openQueues(
  { sensors, deadLetterSink, fresh, reroute }: QueueOptions,
  runContext: RunContext,
): { sinks: SinkPlan[]; routes: Routes } {
  const { store, catalogue, log } = runContext
  const records = savedIn<QueueRecord>(store, QUEUES)
  const routes = { sensors, records, catalogue, schemas: new SchemaHistory(sensors, store) }
  const sequences = savedIn<number>(store, SEQUENCES)
  const sinks = [...sensors.flatMap((sensor) => sensor.sinks), ...(deadLetterSink ? [deadLetterSink] : [])]
  const named = new Map(sinks.map((sink) => [queueOf(sink), sink]))

  for (const [queue, sink] of named) {
    const saved = records.get(queue)
    const users = sensors.filter((sensor) => sensor.sinks.some((each) => queueOf(each) === queue))
    const since = new Map(saved?.since)
    for (const { name } of users) since.set(name, since.get(name) ?? sequences.get(name) ?? 0)
    const record = {
      destination: destinationOf(sink),
      since: [...since],
      fresh: fresh || !!saved?.fresh,
      memo: saved?.memo,
    }
    if (!isDeepStrictEqual(record, saved)) store.commit({ state: [[QUEUES, [[queue, record]]]] })
    records.set(queue, record)
  }

  const former = [...records].flatMap(([queue, { destination, memo }]) => {
    if (named.has(queue)) return []
    const before = store.queued(queue)
    if (reroute) moveQueue(queue, routes, store)
    const left = store.queued(queue)
    if (left < before)
      log.info(`moved ${plural(before - left, 'event')} from ${destination.label} to the new sinks`)
    const sink = sinkFor(destination, sinks, runContext)
    if (left === 0) return sink && catalogue.sinks[sink.settings.type]?.isUnsettled?.(memo) ? sink : []

    const canSend = sink !== undefined && sink.settings.type in catalogue.sinks
    const fate = canSend
      ? 'They still go there'
      : 'They wait for a run that has its credentials and its address'
    log.warn(
      `${destination.label} is no longer named, and has ${plural(left, 'event')} queued. ${fate}, unless --reroute finds them a new sink`,
    )
    return canSend ? sink : []
  })
  return { sinks: [...named.values(), ...former], routes }
}

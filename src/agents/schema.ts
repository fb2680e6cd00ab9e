// The schema agent changes no data. It measures the stream, and reports when the raw layout drifts.
import type { Agent } from '../core/agent.ts'
import { type Batch, cellAt } from '../core/batch.ts'
import type { Layout, RawField } from '../core/format.ts'
import { listOf, plural, show } from '../core/text.ts'
import { roundToDigits } from '../units/rounding.ts'

export interface SchemaStep {
  readonly kind: 'schema'
  readonly timeColumn: number
}

export interface StreamQuality {
  /** Events a second of event time. Null until two differ in time. */
  frequency: number | null
  /** The mean of arrival minus event time, in milliseconds. Null until there is an event. */
  latency: number | null
}

export interface Drift {
  readonly key: string
  readonly change: 'appeared' | 'vanished' | 'changed type'
  readonly message: string
}

const MOST_WATCHED_KEYS = 1000

/** Keeps `quality` up to date. */
export function createSchemaAgent({ timeColumn }: SchemaStep, quality: StreamQuality): Agent {
  let [count, earliest, latest, totalLatency] = [0, Infinity, -Infinity, 0]
  return {
    process(batch) {
      const { rows, arrival } = batch
      if (rows.length === 0) return batch
      const times = batch.columns[timeColumn] as Float64Array
      let [low, high, latency] = [earliest, latest, 0]
      for (let i = 0; i < rows.length; i++) {
        const time = times[rows[i]]
        low = Math.min(low, time)
        high = Math.max(high, time)
        latency += arrival - time
      }
      ;[count, earliest, latest, totalLatency] = [count + rows.length, low, high, totalLatency + latency]
      quality.frequency =
        latest > earliest ? roundToDigits((1000 * (count - 1)) / (latest - earliest), 6) : null
      quality.latency = Math.round(totalLatency / count)
      return batch
    },
  }
}

/** Compares each layout with those before it, and reports each change of each key once. */
export function createDriftWatch(report: (drift: Drift) => void): (layout: Layout) => void {
  let known: Map<string, string> | undefined
  const reported = new Set<string>()

  function note(key: string, change: Drift['change'], detail = '') {
    if (reported.has(`${change} ${key}`)) return
    reported.add(`${change} ${key}`)
    report({ key, change, message: `the key ${show(key)} ${change}${detail}` })
  }

  return (layout) => {
    known ??= new Map(layout)
    for (const [key, kind] of layout) {
      const before = known.get(key)
      if (before === undefined && known.size >= MOST_WATCHED_KEYS) continue
      if (before === undefined) note(key, 'appeared')
      else if (![kind, 'null'].includes(before) && kind !== 'null')
        note(key, 'changed type', ` from ${before} to ${kind}`)
      if (before === undefined || kind !== 'null') known.set(key, kind)
    }
    for (const key of known.keys()) if (!layout.has(key)) note(key, 'vanished')
  }
}

const RECORDS_TO_JUDGE = 1000

/** Warns of described properties that the first records never hold, which is how a misspelt key shows. */
export function createAbsenceWatch(fields: readonly RawField[], warn: (message: string) => void) {
  let absent = fields.map((_, column) => column)
  let records = 0

  function end() {
    const names = [...new Set(absent.map((column) => show(fields[column].name)))]
    if (records > 0 && names.length > 0) {
      warn(
        `no value for ${listOf(names)} in the first ${plural(records, 'record')}. If that is wrong, check sc:runtimeName`,
      )
    }
    absent = []
  }

  function see({ rows, columns, flaws }: Batch) {
    if (absent.length === 0) return
    const sound = rows.filter((row) => !flaws?.has(row))
    records += sound.length
    absent = absent.filter((column) => rows.every((row) => cellAt(columns[column], row) === null))
    if (records >= RECORDS_TO_JUDGE) end()
  }

  return { see, end }
}

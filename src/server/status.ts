import { COUNTERS, type Counters } from '../core/agent.ts'
import { formatPath, leavesByPath } from '../core/schema.ts'
import type { SensorPlan } from '../plan/plan.ts'
import { knownUnit } from '../units/catalogue.ts'
import type { Adapter } from './adapter.ts'
import type { Supervisor } from './supervisor.ts'

const SAMPLES_KEPT = 60
const SAMPLES_PER_RATE = 5

interface Sample {
  readonly at: number
  readonly read: number
  readonly published: number
}

/** The single values of an event, for a table or a chart. */
export const columnsOf = ({ event, timeColumn, keyColumns }: SensorPlan) =>
  leavesByPath(event)
    .filter(([{ depth }]) => depth === 0)
    .map(([{ type, unit, column }, path]) => {
      const role = column === timeColumn ? 'timestamp' : keyColumns.includes(column) ? 'key' : undefined
      return { name: formatPath(path), path, type, role, unit, symbol: unit && knownUnit(unit).symbol }
    })

/** What each served sensor is doing. Call `sample` about once a second, for the rates. */
export class Status {
  private history = new Map<string, Sample[]>()
  private readonly supervisor: Supervisor

  constructor(supervisor: Supervisor) {
    this.supervisor = supervisor
  }

  sample(at: number): void {
    const entries = this.supervisor.sensors().map(({ sensor: { name }, adapter }): [string, Sample[]] => {
      const { read = 0, published = 0 } = adapter.handle?.report().sensors[name] ?? {}
      return [name, [...(this.history.get(name) ?? []).slice(-SAMPLES_KEPT), { at, read, published }]]
    })
    this.history = new Map(entries)
  }

  all = () => this.supervisor.sensors().map(({ sensor }) => this.of(sensor.name))

  of(name: string) {
    const { sensor, adapter } = this.supervisor.find(name)
    const report = adapter.handle?.report().sensors[name]
    const { failure, journal } = adapter
    const status = this.stateOf(name, adapter)
    const isActive = adapter.active.includes(name)
    const waiting = isActive ? adapter.handle?.waiting() : undefined
    const samples = this.history.get(name) ?? []
    // A restart sets the counters back, which is no negative rate.
    const rates = (counter: 'read' | 'published') =>
      samples
        .slice(1)
        .map((now, i) =>
          Math.max(0, (1000 * (now[counter] - samples[i][counter])) / (now.at - samples[i].at || 1)),
        )
    const recent = (all: number[]) =>
      all.slice(-SAMPLES_PER_RATE).reduce((sum, rate, _, { length }) => sum + rate / length, 0)
    return {
      name,
      file: adapter.compiled.fileOf(name),
      kind: adapter.isStream ? 'stream' : 'data set',
      status,
      counters: Object.fromEntries(COUNTERS.map((counter) => [counter, report?.[counter] ?? 0])) as Counters,
      rates: { read: recent(rates('read')), published: recent(rates('published')) },
      history: rates('published'),
      frequency: report?.frequency ?? null,
      latency: report?.latency ?? null,
      drift: report?.drift ?? [],
      badValues: report?.badValues,
      lapses: report?.lapses,
      fraction: adapter.isStream ? undefined : adapter.handle?.fraction(),
      waiting: sensor.sinks.reduce((sum, { label }) => sum + (waiting?.get(label) ?? 0), 0),
      lastError: failure ?? journal.lastError ?? null,
      troubles: status === 'failed' ? [failure] : isActive ? journal.troubles : [],
      messages: journal.messages,
      runsWith: adapter.isStream ? adapter.names.filter((other) => other !== name) : [],
      sinks: sensor.sinks.map(({ label }) => label),
      columns: columnsOf(sensor),
      steps: sensor.notes.map(({ stage, text }) => ({ stage, text })),
    }
  }

  private stateOf(name: string, adapter: Adapter) {
    const { active, isStream, failure } = adapter
    if (active.includes(name)) return isStream ? 'running' : 'replaying'
    if (isStream && this.supervisor.isStopped(adapter)) return 'stopped'
    return failure ? 'failed' : !isStream ? 'ready' : adapter.handle ? 'stopped' : 'starting'
  }
}

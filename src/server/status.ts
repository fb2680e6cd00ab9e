import { COUNTERS, type Counters } from '../core/agent.ts'
import { formatPath, leavesByPath } from '../core/schema.ts'
import type { SensorPlan } from '../plan/plan.ts'
import { knownUnit } from '../units/catalogue.ts'
import type { Adapter } from './adapter.ts'
import { problemsOf } from './problems.ts'
import type { Supervisor } from './supervisor.ts'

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
  private readonly supervisor: Supervisor

  constructor(supervisor: Supervisor) {
    this.supervisor = supervisor
  }

  sample(at: number): void {
    for (const { sensor, adapter } of this.supervisor.sensors()) {
      const report = adapter.handle?.report().sensors[sensor.name]
      if (report) adapter.activityOf(sensor.name).sample(at, report)
    }
  }

  all = () => this.supervisor.sensors().map(({ sensor }) => this.of(sensor.name))

  summaries = () => this.supervisor.sensors().map(({ sensor }) => this.summaryOf(sensor.name))

  summaryOf(name: string) {
    const { sensor, adapter } = this.supervisor.find(name)
    const report = adapter.handle?.report().sensors[name]
    const { failure, journal } = adapter
    const activity = adapter.activityOf(name)
    const status = this.stateOf(name, adapter)
    const sinks = sensor.sinks.map(({ label }) => label)
    // What a data set's last replay met still holds. A stream that was stopped has nothing wrong.
    const holds = status !== 'stopped'
    return {
      name,
      file: adapter.compiled.fileOf(name),
      iri: adapter.compiled.iriOf(name),
      kind: adapter.isStream ? 'stream' : 'data set',
      status,
      problems: problemsOf({
        failure: status === 'failed' ? failure : undefined,
        sinksDown: adapter.active.includes(name) ? journal.outagesOf((end) => sinks.includes(end)) : [],
        sourcesDown: adapter.active.includes(name)
          ? journal.outagesOf((end) => !adapter.sinks.includes(end))
          : [],
        drops: holds ? activity.drops : [],
        drift: holds ? (report?.drift ?? []) : [],
        warning: holds && status !== 'failed' ? adapter.recentWarning : undefined,
      }),
      counters: Object.fromEntries(COUNTERS.map((counter) => [counter, report?.[counter] ?? 0])) as Counters,
      rates: { read: activity.rate('read'), published: activity.rate('published') },
      history: activity.rates('published'),
      sinks,
    }
  }

  of(name: string) {
    const { sensor, adapter } = this.supervisor.find(name)
    const summary = this.summaryOf(name)
    const report = adapter.handle?.report().sensors[name]
    const { failure, journal } = adapter
    const isActive = adapter.active.includes(name)
    const waiting = isActive ? adapter.handle?.waiting() : undefined
    return {
      ...summary,
      revision: adapter.revision,
      frequency: report?.frequency ?? null,
      latency: report?.latency ?? null,
      drift: report?.drift ?? [],
      badValues: report?.badValues,
      lapses: report?.lapses,
      fraction: adapter.isStream ? undefined : adapter.handle?.fraction(),
      waiting: summary.sinks.reduce((sum, label) => sum + (waiting?.get(label) ?? 0), 0),
      lastError: failure ?? journal.lastError ?? null,
      troubles: summary.status === 'failed' ? [failure] : isActive ? journal.troubles : [],
      messages: journal.messages,
      runsWith: adapter.isStream ? adapter.names.filter((other) => other !== name) : [],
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

import { type Metric, type Payload, propertyOf } from './payload.ts'
import { metricValue } from './values.ts'

/** What a birth says of a metric. */
export interface Declared {
  readonly datatype?: number
  readonly unit?: string
}

/** A device's values at one time. The map is valid until the next is asked for. */
export interface Snapshot {
  readonly time: number
  readonly values: ReadonlyMap<string, unknown>
}

interface Reading {
  readonly name: string
  /** Those that it is a member of. */
  readonly templates: readonly string[]
  readonly metric: Metric
  readonly time: number
  readonly isHistorical: boolean
}

/** A device or an edge node from its birth to its death. Two of them may use one alias for different metrics. */
export class Device {
  readonly declared = new Map<string, Declared>()
  private readonly isBorn: boolean
  private readonly names = new Map<bigint, string>()
  /** By the name of their template, which may turn null as a whole. */
  private readonly members = new Map<string, Set<string>>()
  private readonly latest = new Map<string, unknown>()

  /** Without a birth, it can read only the metrics that come with their names. */
  constructor(birth?: Payload) {
    this.isBorn = birth !== undefined
    for (const { name, alias } of birth?.metrics ?? [])
      if (name && alias !== undefined) this.names.set(alias, name)
    for (const { name, metric, templates } of this.readingsIn(birth?.metrics, 0)) {
      for (const template of templates)
        this.members.set(template, (this.members.get(template) ?? new Set<string>()).add(name))
      this.declared.set(name, { datatype: metric.datatype, unit: propertyOf(metric, 'engUnit')?.stringValue })
    }
  }

  nameOf = ({ name, alias }: Metric) => name || (alias === undefined ? undefined : this.names.get(alias))

  knowsAll({ metrics = [] }: Payload): boolean {
    return this.isBorn && metrics.every(this.nameOf)
  }

  /** Takes in the wanted metrics of a message. History is not mixed with the latest values, which are of another time. */
  *update(payload: Payload, wanted: ReadonlySet<string>, now: number): Generator<Snapshot> {
    const readings = [...this.readingsIn(payload.metrics, Number(payload.timestamp || now))]
      .filter(({ name }) => wanted.has(name))
      .sort((a, b) => a.time - b.time || Number(b.isHistorical) - Number(a.isHistorical))
    let history = new Map<string, unknown>()
    for (const [i, { name, metric, time, isHistorical }] of readings.entries()) {
      const values = isHistorical ? history : this.latest
      values.set(name, metricValue(metric, metric.datatype || this.declared.get(name)?.datatype))
      const next = readings[i + 1]
      if (next?.time === time && next.isHistorical === isHistorical) continue
      yield { time, values }
      history = new Map()
    }
  }

  /** The members of a template are named as those of a folder are. */
  private *readingsIn(
    metrics: readonly Metric[] = [],
    otherwise: number,
    parent?: Reading,
  ): Generator<Reading> {
    for (const metric of metrics) {
      const own = this.nameOf(metric)
      const { templateValue: template, timestamp, isHistorical = parent?.isHistorical ?? false } = metric
      if (!own || template?.isDefinition) continue
      const name = parent ? `${parent.name}/${own}` : own
      const reading = {
        name,
        templates: parent ? [...parent.templates, parent.name] : [],
        metric,
        time: Number(timestamp || otherwise),
        isHistorical,
      }
      const members = this.members.get(name)
      if (metric.isNull && members) for (const member of members) yield { ...reading, name: member }
      else if (template) yield* this.readingsIn(template.metrics, reading.time, reading)
      else yield reading
    }
  }
}

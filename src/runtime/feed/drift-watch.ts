import type { Layout } from '../../core/format.ts'
import type { Log } from '../../core/log.ts'
import { show } from '../../core/text.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { DeviceDrift } from '../../steps/schema/device-drift.ts'
import { createDriftWatch, type Drift } from '../../steps/schema/drift.ts'

/** A feed's drift. Of a data set, each change of its keys is told. A stream is held to its model, for as long as it runs. */
export class DriftWatch {
  readonly devices?: DeviceDrift
  private readonly changes: Drift[] = []
  private layout?: Layout
  private readonly compare: (layout: Layout) => void

  constructor({ name, finite, fields, keyColumns }: FeedPlan, log: Log) {
    const tell = ({ key, device, message }: Drift, isOver = false) => {
      const what = `${show(key)}${device ? ` of ${show(device)}` : ''}`
      if (isOver) log.info(`${name}: ${what} fits the model again`, { drift: key })
      else log.warn(`${name}: schema drift: ${message}`, { drift: key })
    }
    const isDescribed = (key: string) => fields.some((field) => field.name === key || field.path[0] === key)
    if (!finite) this.devices = new DeviceDrift(fields, keyColumns, tell)
    this.compare = createDriftWatch((drift) => {
      if (!finite && (drift.change !== 'appeared' || isDescribed(drift.key))) return
      this.changes.push(drift)
      tell(drift)
    })
  }

  get present(): readonly Drift[] {
    const { devices, changes, layout } = this
    return devices ? [...devices.present, ...changes.filter(({ key }) => layout?.has(key))] : changes
  }

  seeLayout = (layout: Layout): void => {
    this.layout = layout
    this.compare(layout)
  }
}

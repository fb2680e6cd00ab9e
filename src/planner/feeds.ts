import type { Catalogue } from '../core/catalogue.ts'
import { causesOf } from '../core/settings.ts'
import { nameOf, type RawModel, type Sensor } from '../model/model.ts'
import type { Context, Draft } from '../plan/draft.ts'
import { idOfRaw } from '../plan/identity.ts'
import type { FeedPlan, InputPlan, Note } from '../plan/plan.ts'
import { formatDuration } from '../time/duration.ts'
import { sensorsReadBy } from './lineage.ts'

/**
 * Decides how each raw data model is read. A stream is read once for all its sensors. A data set is read
 * in time order for those that need it, and apart from that in its own order for those that do not.
 */
export class Feeds {
  private readonly feeds = new Map<string, FeedPlan>()
  private readonly drafts: ReadonlyMap<Sensor, Draft>
  private readonly read: Context['read']
  private readonly catalogue: Catalogue
  private readonly inTimeOrder: boolean

  constructor(
    drafts: ReadonlyMap<Sensor, Draft>,
    read: Context['read'],
    catalogue: Catalogue,
    inTimeOrder: boolean,
  ) {
    this.catalogue = catalogue
    this.drafts = drafts
    this.read = read
    this.inTimeOrder = inTimeOrder
  }

  all = (): FeedPlan[] => [...this.feeds.values()]

  inputsOf(sensor: Sensor): { inputs: InputPlan[]; notes: Note[] } {
    const notes: Note[] = []
    const inputs = (this.drafts.get(sensor) as Draft).inputs.map((input, i): InputPlan => {
      const [source, { steps, watched }] = [sensor.source[i], input]
      if (source.type !== 'VirtualSensor')
        return { feed: this.feedFor(sensor, source, input, notes), steps, watched }
      notes.push({
        stage: 'read',
        text: `the events of ${nameOf(source)}`,
        because: causesOf(sensor, 'source'),
      })
      return { sensor: nameOf(source), steps, watched }
    })
    return { inputs, notes }
  }

  private feedFor(
    sensor: Sensor,
    stated: RawModel,
    { time: timeColumn, keys }: Draft['inputs'][number],
    notes: Note[],
  ): string {
    const { raw, schema, fleet } = this.read(stated)
    const [{ protocol }, { format }] = [raw, schema]
    const name = nameOf(raw)
    const finite = raw.type === 'DataSet'
    const time = finite && timeColumn !== undefined ? schema.fields[timeColumn].name : ''
    const ordered = time !== '' && (this.inTimeOrder || this.needsOrder(sensor))
    const id = [idOfRaw(raw), time, ordered ? 'ordered' : ''].join(' ').trim()
    const known = this.feeds.get(id)
    const keyColumns = [...new Set([...(known?.keyColumns ?? []), ...keys])]
    this.feeds.set(id, {
      id,
      name,
      finite,
      protocol,
      format,
      positionTerms: this.catalogue.sources[protocol.type]?.positionTerms,
      countingTerms: this.catalogue.formats[format.type]?.countingTerms,
      fields: schema.fields,
      timeColumn: known?.timeColumn ?? timeColumn,
      keyColumns,
      ordered,
      fleet,
    })

    const names = schema.shape.fields.map((field) => field.name).join(', ')
    const how = this.catalogue.sources[protocol.type]?.explain?.(protocol, finite, schema.fields)
    notes.push(
      {
        stage: 'read',
        text: `the ${finite ? 'data set' : 'stream'} ${name}${how ? `: ${how}` : ''}`,
        because: causesOf(protocol, 'path', 'url', 'topic'),
      },
      {
        stage: 'decode',
        text: `${raw.format?.type ?? 'typed records'}: ${names}`,
        because: causesOf(raw, 'format'),
      },
    )
    if (fleet) {
      const { feed, refresh } = fleet.table
      const again =
        typeof refresh === 'number' ? `, which is read again every ${formatDuration(refresh)}` : ''
      const because = causesOf(raw, 'forEach', 'refresh')
      notes.splice(-1, 0, {
        stage: 'read',
        text: `one endpoint for each row of ${feed.name}${again}`,
        because,
      })
    }
    if (ordered)
      notes.push({ stage: 'order', text: `by ${time}, unless it is in that order already`, because: [] })
    return id
  }

  /** Whether the sensor, or one that it serves, depends on order. One with a tolerance takes the order as it is. */
  private needsOrder(sensor: Sensor): boolean {
    if (sensor.tolerance !== undefined) return false
    const readers = [...this.drafts.keys()].filter((other) => sensorsReadBy(other).includes(sensor))
    return this.drafts.get(sensor)?.wantsOrder || readers.some((reader) => this.needsOrder(reader))
  }
}

import { causesOf } from '../core/settings.ts'
import { nameOf, type RawModel, type Sensor } from '../model/model.ts'
import type { Draft } from './draft.ts'
import type { FeedPlan, InputPlan, Note } from './plan.ts'
import type { RawSchema } from './raw-schema.ts'

type ReadRaw = (stated: RawModel) => { raw: RawModel; schema: RawSchema }

/** The column of its source that a sensor takes its event time from, if it takes it from one. */
function timeSourceOf({ bindings }: Draft): number | undefined {
  const time = bindings.find(({ property }) => property?.functionality === 'Timestamp') ?? bindings.at(-1)
  return time?.from?.depth === 0 ? time.from.column : undefined
}

/**
 * Decides how each raw data model is read. A stream is read once for all its sensors. A data set is read
 * in time order for those that need it, and apart from that in its own order for those that do not.
 */
export class Feeds {
  private readonly feeds = new Map<string, FeedPlan>()
  private readonly drafts: ReadonlyMap<Sensor, Draft>
  private readonly read: ReadRaw
  private readonly inTimeOrder: boolean

  constructor(drafts: ReadonlyMap<Sensor, Draft>, read: ReadRaw, inTimeOrder: boolean) {
    this.drafts = drafts
    this.read = read
    this.inTimeOrder = inTimeOrder
  }

  all = (): FeedPlan[] => [...this.feeds.values()]

  inputOf(sensor: Sensor): { input: InputPlan; notes: Note[] } {
    const { source } = sensor
    const reading = { stage: 'read', because: causesOf(sensor, 'source') }
    if (source.type === 'VirtualSensor') {
      return {
        input: { sensor: nameOf(source) },
        notes: [{ ...reading, text: `the events of ${nameOf(source)}` }],
      }
    }

    const draft = this.drafts.get(sensor) as Draft
    const { raw, schema } = this.read(source)
    const { protocol, format } = raw
    const finite = raw.type === 'DataSet'
    const timeColumn = timeSourceOf(draft)
    const ordered = timeColumn !== undefined && finite && (this.inTimeOrder || this.needsOrder(sensor))
    const time = finite && timeColumn !== undefined ? schema.fields[timeColumn].name : ''
    const id = [raw.stated.id.startsWith('_:') ? nameOf(raw) : raw.stated.id, time, ordered ? 'ordered' : '']
      .join(' ')
      .trim()
    const keys = draft.bindings.flatMap(({ property, from }) =>
      property?.functionality === 'Key' && from ? from.column : [],
    )
    const known = this.feeds.get(id)
    this.feeds.set(id, {
      id,
      name: nameOf(raw),
      finite,
      protocol,
      format,
      fields: schema.fields,
      timeColumn: known?.timeColumn ?? timeColumn,
      keyColumns: [...new Set([...(known?.keyColumns ?? []), ...keys])],
      ordered,
    })

    const names = schema.shape.fields.map(({ name }) => name).join(', ')
    const notes: Note[] = [
      {
        stage: 'read',
        text: `the ${finite ? 'data set' : 'stream'} ${nameOf(raw)}`,
        because: causesOf(protocol, 'path', 'url', 'topic'),
      },
      { stage: 'decode', text: `${format.type}: ${names}`, because: causesOf(raw, 'format') },
    ]
    if (ordered)
      notes.push({ stage: 'order', text: `by ${time}, unless it is in that order already`, because: [] })
    return { input: { feed: id }, notes }
  }

  /** Whether the sensor, or one that it feeds, depends on order and states no tolerance. */
  private needsOrder(sensor: Sensor): boolean {
    const draft = this.drafts.get(sensor) as Draft
    const readers = [...this.drafts].filter(([other]) => other.source === sensor && this.needsOrder(other))
    for (const [other, otherDraft] of readers) {
      if (timeSourceOf(otherDraft) === draft.timeColumn) continue
      const advice = 'State a sc:tolerance, or read the data set directly'
      draft.problems.add(
        other,
        'source',
        `its timestamp is not its source's, so its events cannot be put in order. ${advice}`,
      )
    }
    return readers.length > 0 || (draft.dependsOnOrder && sensor.tolerance === undefined)
  }
}

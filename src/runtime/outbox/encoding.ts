// Puts queued events into the form that their sink takes: messages, parts of a file, or rows.
import type { Column } from '../../core/batch.ts'
import type { Catalogue } from '../../core/catalogue.ts'
import { FatalError, Unusable } from '../../core/errors.ts'
import type { EventSchema, PlainEvent, Rows } from '../../core/event-schema.ts'
import type { Encoder, FileFrame, Medium, RowEncoder } from '../../core/format.ts'
import { eventBytes, type Parcel, type RefusedEvent, type SinkSettings } from '../../core/sink.ts'
import { parseExactly } from '../../formats/json/exact.ts'
import type { QueuedParcel } from '../../store/store.ts'
import { pick, toRows, withJson } from './forms.ts'
import type { SchemaHistory } from './schemas.ts'

type AnyEncoder = Encoder | RowEncoder
type Refuse = (index: number, reason: string) => void

const LINE_FEED = Buffer.from('\n')

/** For events from before schemas were saved, whose sensor is gone. They are JSON, and only that can be delivered. */
const UNKNOWN: EventSchema = {
  name: '',
  event: { kind: 'structure', fields: [] },
  timeColumn: 0,
  keyColumns: [],
}

const haveOneHead = (a?: FileFrame, b?: FileFrame) =>
  !a?.head || !b?.head ? a?.head === b?.head : Buffer.compare(a.head, b.head) === 0

const asLines = (events: readonly Uint8Array[]) =>
  Buffer.concat(events.flatMap((event) => [event, LINE_FEED]))

/** Not written in place: V8 puts a function literal that is assigned to a property, and so the parcel, in the old heap. */
const jsonLinesOf = (parcel: Parcel) => (indexes: readonly number[]) => ({
  bytes: asLines(indexes.map((index) => eventBytes(parcel, index))),
})

function encodeEach(encoder: Encoder, parcel: Parcel, medium: Medium, refuse: Refuse): Partial<Parcel> {
  const payloads = Array.from(parcel.times, (_, index) => {
    const json = eventBytes(parcel, index)
    const payload = encoder.encode(parseExactly(json.toString()) as PlainEvent, json)
    return payload instanceof Unusable ? void refuse(index, payload.why) : payload
  })
  if (medium === 'messages') return { payloads }
  function fileOf(some: typeof payloads) {
    const taken = some.filter((payload) => payload !== undefined)
    return { head: encoder.head, footer: encoder.footer, bytes: encoder.join?.(taken) ?? asLines(taken) }
  }
  return { file: fileOf(payloads), filePart: (indexes) => fileOf(indexes.map((index) => payloads[index])) }
}

function encodeAll(encoder: RowEncoder, rows: Rows, medium: Medium, refuse: Refuse): Partial<Parcel> {
  const refused = new Set<number>()
  const { bytes, ends, summary } = encoder.encodeRows(rows, (row, reason) => {
    refused.add(row)
    refuse(row, reason)
  })
  const { head, footer } = encoder
  function filePart(indexes: readonly number[]) {
    const taken = indexes.filter((row) => !refused.has(row))
    const columns = rows.columns.map((column) => pick(column as Column, taken))
    return { head, footer, ...encoder.encodeRows({ ...rows, count: taken.length, columns }, () => {}) }
  }
  if (medium === 'file') return { file: { head, footer, bytes, summary }, filePart }
  if (!ends) throw new FatalError('its format writes files, and no messages')
  return {
    payloads: Array.from(ends, (end, row) =>
      refused.has(row) ? undefined : bytes.subarray(ends[row - 1] ?? 0, end),
    ),
  }
}

/** Nothing for a sink that takes rows, or JSON as it is. */
function encoderFactory(settings: SinkSettings, { sinks, formats }: Catalogue, medium: Medium) {
  const { type, format } = settings
  const own = sinks[type].encoders?.(settings)
  if (own || !format || format.type === 'Json') return own
  return async (schema: EventSchema) => {
    const encoding = formats[format.type]?.encoding
    if (!encoding) throw new FatalError(`its queued events need the plugin that writes sc:${format.type}`)
    return encoding.create(format, schema, medium)
  }
}

/** Encodes the parcels of one queue, each under the schema that it was published with. */
export class ParcelEncoder {
  private readonly encoders = new Map<EventSchema, AnyEncoder | Unusable>()
  private readonly create?: (schema: EventSchema) => Promise<AnyEncoder | Unusable>
  private readonly medium: Medium | 'rows'
  private readonly needsRows: boolean
  private readonly schemas: SchemaHistory

  constructor(settings: SinkSettings, catalogue: Catalogue, schemas: SchemaHistory) {
    this.medium = catalogue.sinks[settings.type].medium ?? 'messages'
    this.needsRows = this.medium === 'rows' || Boolean(catalogue.sinks[settings.type].needsRows?.(settings))
    this.schemas = schemas
    if (this.medium !== 'rows') this.create = encoderFactory(settings, catalogue, this.medium)
  }

  /** For the file that `next` goes to. Stops the run if the `current` schemas cannot be written at all. */
  async frame(current: readonly EventSchema[], next?: QueuedParcel): Promise<FileFrame> {
    const encoders: (AnyEncoder | undefined)[] = []
    for (const schema of current) {
      const encoder = await this.encoderOf(schema)
      if (encoder instanceof Unusable) throw new FatalError(encoder.why)
      encoders.push(encoder)
    }
    if (encoders.some((encoder) => !haveOneHead(encoder, encoders[0])))
      throw new FatalError(
        'sensors with different schemas cannot share a file of this format. Give each its own',
      )
    return (next ? await this.encoderFor(next) : encoders[0]) ?? {}
  }

  /** Takes the parcels up to the first that needs a file with another head. */
  async encode(queued: readonly QueuedParcel[]) {
    const first = await this.encoderFor(queued[0])
    const parcels: Parcel[] = []
    const refusals: RefusedEvent[] = []
    for (const each of queued) {
      const encoder = await this.encoderFor(each)
      if (!haveOneHead(encoder, first)) break
      const schema = this.schemas.of(each) ?? UNKNOWN
      const parcel = withJson(each, schema)
      const refuse: Refuse = (index, reason) => void refusals.push({ parcel, index, reason })
      const medium = this.medium as Medium
      if (this.needsRows) Object.assign(parcel, { rows: toRows(each, schema) })
      if (encoder && 'encodeRows' in encoder)
        Object.assign(parcel, encodeAll(encoder, parcel.rows ?? toRows(each, schema), medium, refuse))
      else if (encoder) Object.assign(parcel, encodeEach(encoder, parcel, medium, refuse))
      else if (this.medium === 'file') parcel.filePart = jsonLinesOf(parcel)
      parcels.push(parcel)
    }
    return { parcels, refusals }
  }

  private async encoderOf(schema: EventSchema) {
    if (this.create && !this.encoders.has(schema)) this.encoders.set(schema, await this.create(schema))
    return this.encoders.get(schema)
  }

  /** Events that no encoder takes become dead letters, and hold up no others. */
  private async encoderFor(parcel: QueuedParcel): Promise<AnyEncoder | undefined> {
    const schema = this.schemas.of(parcel)
    if (!schema)
      return this.create && { encode: () => new Unusable('the schema of its sensor is no longer known') }
    const encoder = await this.encoderOf(schema)
    if (!(encoder instanceof Unusable)) return encoder
    return { encode: () => new Unusable(`it was queued before the model changed, and ${encoder.why}`) }
  }
}

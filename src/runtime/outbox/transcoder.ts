// Events wait in the store as JSON, whatever their sink's format. So a dead letter can be read, a queue can move
// to a sink of another format, and intake goes on while a schema registry is down.
import type { Catalogue } from '../../core/catalogue.ts'
import { FatalError, Unusable } from '../../core/errors.ts'
import type { EventSchema, PlainEvent } from '../../core/event-schema.ts'
import type { Encoder, Medium } from '../../core/format.ts'
import { eventBytes, type Parcel, type RefusedEvent, type Sink } from '../../core/sink.ts'
import { parseExactly } from '../../formats/json/exact.ts'
import type { SinkPlan } from '../../plan/plan.ts'
import { queueOf } from './destination.ts'
import type { SchemaHistory } from './schemas.ts'

type EncoderSource = (outline: EventSchema) => Promise<Encoder | Unusable>

const LINE_FEED = Buffer.from('\n')

const asLines = (payloads: readonly Uint8Array[]) =>
  Buffer.concat(payloads.flatMap((payload) => [payload, LINE_FEED]))

/** For events that have no encoder. They become dead letters, and hold up no others. */
const refusing = (why: string): Encoder => ({ encode: () => new Unusable(why) })

const haveOneHead = (a: Encoder, b: Encoder) =>
  !a.head || !b.head ? a.head === b.head : Buffer.compare(a.head, b.head) === 0

/** Hands one queue's parcels to its sink in the sink's format. */
export class Transcoder {
  private readonly encoders = new Map<EventSchema, Encoder>()
  private readonly create: EncoderSource
  private readonly medium: Medium
  private readonly schemas: SchemaHistory
  private readonly queue: string

  constructor(create: EncoderSource, medium: Medium, schemas: SchemaHistory, queue: string) {
    this.create = create
    this.medium = medium
    this.schemas = schemas
    this.queue = queue
  }

  /** Stops the run if a sensor's events cannot be written at all. `next` is the queue's first parcel. */
  async open(sink: Sink, next?: Parcel): Promise<void> {
    const current: Encoder[] = []
    for (const outline of this.schemas.feeding(this.queue)) {
      const encoder = this.encoders.get(outline) ?? (await this.create(outline))
      if (encoder instanceof Unusable) throw new FatalError(encoder.why)
      this.encoders.set(outline, encoder)
      current.push(encoder)
    }
    if (current.some((encoder) => !haveOneHead(encoder, current[0])))
      throw new FatalError(
        'sensors with different schemas cannot share a file of this format. Give each its own',
      )
    await sink.open((next ? await this.encoderOf(next) : current[0])?.head)
  }

  /** Writes the parcels up to the first that needs a file with another head, and says how many those are. */
  async write(sink: Sink, parcels: readonly Parcel[], sequence: number) {
    const first = await this.encoderOf(parcels[0])
    const refusals: RefusedEvent[] = []
    const originals = new Map<Parcel, Parcel>()
    for (const parcel of parcels) {
      const encoder = await this.encoderOf(parcel)
      if (!haveOneHead(encoder, first)) break
      originals.set(this.encode(parcel, encoder, refusals), parcel)
    }
    for (const refusal of await sink.write([...originals.keys()], sequence))
      refusals.push({ ...refusal, parcel: originals.get(refusal.parcel) as Parcel })
    return { count: originals.size, refusals }
  }

  private encode(parcel: Parcel, encoder: Encoder, refusals: RefusedEvent[]): Parcel {
    const payloads = Array.from(parcel.ends, (_, index) => {
      const json = eventBytes(parcel, index)
      const payload = encoder.encode(parseExactly(json.toString()) as PlainEvent, json)
      if (!(payload instanceof Unusable)) return payload
      refusals.push({ parcel, index, reason: payload.why })
      return undefined
    })
    if (this.medium === 'messages') return { ...parcel, payloads }
    const taken = payloads.filter((payload) => payload !== undefined)
    return { ...parcel, file: { head: encoder.head, bytes: encoder.join?.(taken) ?? asLines(taken) } }
  }

  private async encoderOf(parcel: Parcel): Promise<Encoder> {
    const outline = this.schemas.of(parcel)
    if (!outline) return refusing('the schema of its sensor is no longer known')
    const made = this.encoders.get(outline) ?? (await this.create(outline))
    const encoder =
      made instanceof Unusable ? refusing(`it was queued before the model changed, and ${made.why}`) : made
    this.encoders.set(outline, encoder)
    return encoder
  }
}

/** Nothing for a sink that takes JSON as it is. */
export function transcoderFor(plan: SinkPlan, { sinks, formats }: Catalogue, schemas: SchemaHistory) {
  const { settings } = plan
  const { type, format } = settings
  const medium = sinks[type].medium ?? 'messages'
  const own = sinks[type].encoders?.(settings)
  if (!own && (!format || format.type === 'Json')) return undefined
  const byFormat: EncoderSource = async (outline) => {
    const encoding = format && formats[format.type]?.encoding
    if (!format || !encoding)
      throw new FatalError(`its queued events need the plugin that writes sc:${format?.type}`)
    return encoding.create(format, outline, medium)
  }
  return new Transcoder(own ?? byFormat, medium, schemas, queueOf(plan))
}

import {
  areSameUnit,
  type Chunk,
  nestedRecord,
  type RawField,
  type Source,
  type SourceContext,
  show,
  typedRecord,
  Unusable,
  unitsMeantBy,
} from '../../src/plugin.ts'
import type { Device } from './device.ts'
import { Listener, type Message } from './listener.ts'
import { metricOf, type SparkplugSettings, TIME } from './settings.ts'

/** One device in °F among others in °C must not give wrong numbers. */
function unitConflict(field: RawField, device: Device): Unusable | undefined {
  const { unit, scale, offset, difference } = field.terms as RawField['terms'] & {
    scale?: number
    offset?: number
    difference?: boolean
  }
  const declared = device.declared.get(metricOf(field))?.unit
  // The unit of a calibrated value is not that of what arrives.
  if (!unit || !declared || (scale ?? offset) !== undefined) return undefined
  const meant = unitsMeantBy(declared)
  if (meant.length === 0 || meant.some((each) => each === unit || areSameUnit(each, unit, difference)))
    return undefined
  return new Unusable(
    `its birth says ${show(declared)}, and the model unit:${unit}. If the model is right, add sc:scale 1`,
  )
}

export function createSparkplugSource(settings: SparkplugSettings, context: SourceContext): Source {
  const listener = new Listener(settings, context)
  const fields = context.fields.filter(({ supplied }) => !supplied)
  const metrics = fields.map(metricOf)
  const wanted = new Set(metrics)
  const conflicts = new WeakMap<Device, (Unusable | undefined)[]>()

  function recordsOf({ sender, device, payload }: Message, { document }: Chunk): Chunk[] {
    const withheld = conflicts.get(device) ?? fields.map((field) => unitConflict(field, device))
    conflicts.set(device, withheld)
    return Array.from(device.update(payload, wanted, context.clock.now()), ({ time, values }) => {
      const supplied = {
        [TIME]: new Date(time).toJSON(),
        group: sender.group,
        node: sender.node,
        device: sender.device,
      }
      const own = nestedRecord(
        fields,
        metrics.map((metric, i) => withheld[i] ?? values.get(metric)),
      )
      return typedRecord(
        { ...supplied, ...own },
        { position: document.position, values: new Map(Object.entries(supplied)) },
      )
    })
  }

  return {
    async *read(reading) {
      for await (const delivery of listener.read(reading)) {
        const chunks: Chunk[] = []
        let skipped = 0
        for (const chunk of delivery.chunks) {
          const message = listener.messageIn(chunk)
          if (typeof message === 'string') {
            chunks.push({ ...chunk, flaw: message })
            continue
          }
          const records = message ? recordsOf(message, chunk) : []
          if (message?.isWanted) for (const record of records) chunks.push(record)
          if (message?.isWanted && records.length === 0) skipped++
          if (chunk.acknowledge) chunks.push({ ...chunk, document: { position: {}, ignored: true } })
        }
        yield { ...delivery, chunks, skipped }
      }
    },
  }
}

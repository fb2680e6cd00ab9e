import type { Catalogue } from '../core/catalogue.ts'
import { toAvroSchema } from '../formats/avro/schema-of.ts'
import type { Model } from '../model/model.ts'
import { writeJsonLd, writeTurtle } from '../model/rdf/write.ts'
import type { SensorPlan } from '../plan/plan.ts'
import type { StreamQuality } from '../plan/step.ts'
import { toAsyncApi } from './asyncapi.ts'
import { describeSensor } from './description.ts'
import { toJsonSchema } from './json-schema.ts'

type Describer = (
  sensor: SensorPlan,
  known: { model: Model; catalogue: Catalogue },
  quality?: StreamQuality,
) => string

const asJson = (value: object) => `${JSON.stringify(value, null, 2)}\n`

const measured = (quality?: StreamQuality) => ({
  'x-frequency': quality?.frequency ?? undefined,
  'x-latency': quality?.latency ?? undefined,
})

/** The notations in which a sensor's description is published. */
export const DESCRIBERS = {
  turtle: (sensor, { model }, quality) =>
    writeTurtle(describeSensor(sensor, model, quality), model.graph.prefixes),
  jsonld: (sensor, { model }, quality) =>
    writeJsonLd(describeSensor(sensor, model, quality), model.graph.prefixes),
  'json-schema': ({ schema }, _, quality) => asJson({ ...toJsonSchema(schema), ...measured(quality) }),
  // A measurement would make each printing another version of the schema.
  avro: ({ schema }) => asJson(toAvroSchema(schema)),
  asyncapi: ({ schema, node }, { model, catalogue }, quality) => {
    const stated = model.sensors.find((sensor) => sensor.stated.id === node)?.sink ?? []
    const sinks = stated.map((sink) => catalogue.sinks[sink.type]?.complete?.(sink, schema) ?? sink)
    return asJson({ ...toAsyncApi(schema, sinks, catalogue), ...measured(quality) })
  },
} satisfies Record<string, Describer>

/** What `describe` can write: the choices of `--as`. */
export type Notation = keyof typeof DESCRIBERS

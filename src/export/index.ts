import type { StreamQuality } from '../agents/schema.ts'
import type { Model } from '../model/model.ts'
import { writeJsonLd, writeTurtle } from '../model/rdf/write.ts'
import type { SensorPlan } from '../plan/plan.ts'
import { describeSensor } from './description.ts'
import { toJsonSchema } from './json-schema.ts'

type Describer = (sensor: SensorPlan, model: Model, quality?: StreamQuality) => string

/** The notations in which a sensor's description is published. */
export const DESCRIBERS = {
  turtle: (sensor, model, quality) =>
    writeTurtle(describeSensor(sensor, model, quality), model.graph.prefixes),
  jsonld: (sensor, model, quality) =>
    writeJsonLd(describeSensor(sensor, model, quality), model.graph.prefixes),
  'json-schema': (sensor, model, quality) => {
    const measured = {
      'x-frequency': quality?.frequency ?? undefined,
      'x-latency': quality?.latency ?? undefined,
    }
    return `${JSON.stringify({ ...toJsonSchema(sensor, model), ...measured }, null, 2)}\n`
  },
} satisfies Record<string, Describer>

export type Notation = keyof typeof DESCRIBERS

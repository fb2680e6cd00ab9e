// Who reads whom. The model has no cycles, since reading it refuses them.

import { UsageError } from '../core/errors.ts'
import { listOf } from '../core/text.ts'
import {
  isSound,
  type Model,
  nameOf,
  type RawModel,
  type Sensor,
  type SensorProperty,
} from '../model/model.ts'
import { STEPS } from '../steps/index.ts'

const isSensor = (source: RawModel | Sensor): source is Sensor => source.type === 'VirtualSensor'

/** The sensor that steers one of this one's steps, if there is one. */
export const controlOf = (sensor: Sensor): Sensor[] => STEPS.flatMap((step) => step.controls?.(sensor) ?? [])

export const sensorsReadBy = (sensor: Sensor): Sensor[] => [
  ...controlOf(sensor),
  ...sensor.source.filter(isSensor),
]

/** The sensors and all that they read, each after those that it reads. */
export function withUpstream(sensors: readonly Sensor[]): Sensor[] {
  const ordered = new Set<Sensor>()
  const visit = (sensor: Sensor) => {
    if (ordered.has(sensor)) return
    sensorsReadBy(sensor).forEach(visit)
    ordered.add(sensor)
  }
  sensors.forEach(visit)
  return [...ordered]
}

/** The raw data models that a sensor's own events come from. */
export const rawModelsBehind = ({ source }: Sensor): RawModel[] => [
  ...new Set(source.filter(isSound).flatMap((each) => (isSensor(each) ? rawModelsBehind(each) : each))),
]

function tablesIn(property: SensorProperty): RawModel[] {
  const { schema = [], elements = [], items } = property
  const inner = [...schema, ...elements, ...(items ? [items] : [])]
  return [...STEPS.flatMap((step) => step.tables?.(property) ?? []), ...inner.flatMap(tablesIn)]
}

/** The name of a sensor, or of several. */
export type SensorChoice = string | readonly string[]

export function chooseSensors({ sensors }: Model, choice?: SensorChoice): readonly Sensor[] {
  if (choice === undefined) return sensors
  const names = [choice].flat()
  const unknown = names.find((name) => !sensors.some((sensor) => nameOf(sensor) === name))
  if (unknown === undefined) return sensors.filter((sensor) => names.includes(nameOf(sensor)))
  throw new UsageError(`there is no sensor "${unknown}". The model has ${listOf(sensors.map(nameOf))}`)
}

/** The raw data models that the chosen sensors' events come from. */
export const rawModelsOf = (model: Model, choice?: SensorChoice): RawModel[] => [
  ...new Set(withUpstream(chooseSensors(model, choice)).flatMap(rawModelsBehind)),
]

/** Those that they look values up in. */
export const tablesReadBy = (model: Model, choice?: SensorChoice): RawModel[] => [
  ...new Set(withUpstream(chooseSensors(model, choice)).flatMap(({ schema }) => schema.flatMap(tablesIn))),
]

// What a run's options make of its model.
import { type Catalogue, mergeCatalogues } from '../core/catalogue.ts'
import { ModelError, UsageError } from '../core/errors.ts'
import { type Settings, UNSTATED } from '../core/settings.ts'
import { listOf } from '../core/text.ts'
import { nameOf, type RawModel } from '../model/model.ts'
import { chooseSensors, rawModelsOf, tablesReadBy } from '../planner/lineage.ts'
import { type Overrides, planModel } from '../planner/planner.ts'
import { replayOptionsIn } from '../runtime/feed/replay.ts'
import { callbackSink } from './callback-sink.ts'
import { readingFrom, sinkAt } from './ends.ts'
import type { LoadedModel } from './load.ts'
import type { RunOptions } from './options.ts'

function inputOverride(loaded: LoadedModel, options: RunOptions): Overrides['input'] {
  const { input, sensor } = options
  if (input === undefined) return undefined
  const raws = rawModelsOf(loaded.model, sensor)
  if (typeof input === 'string' && raws.length > 1) {
    throw new UsageError(
      `--input stands in for one raw data model, and there are ${listOf(raws.map(nameOf))}. Choose a sensor with --sensor`,
    )
  }
  return (raw) => {
    const file = typeof input === 'string' ? (raw === raws[0] ? input : undefined) : input[nameOf(raw)]
    // A file is a data set. A pipe may be live, so it stays what the model says unless it is to be replayed.
    const type = file === '-' && replayOptionsIn(options).length === 0 ? raw.type : 'DataSet'
    return file === undefined ? raw : readingFrom(loaded, raw, file, type)
  }
}

/** A variable need be set only if the protocol or sink that holds it is used. */
export function checkVariables(loaded: LoadedModel, options: RunOptions): void {
  const { model } = loaded
  const { sensor, sink, onEvent } = options
  const input = inputOverride(loaded, options)
  function protocolsOf(raw: RawModel): Settings[] {
    const { protocol } = input?.(raw) ?? raw
    return [protocol, ...(raw.forEach && protocol === raw.protocol ? protocolsOf(raw.forEach) : [])]
  }
  const protocols = [...rawModelsOf(model, sensor), ...tablesReadBy(model, sensor)].flatMap(protocolsOf)
  const sinks = sink || onEvent ? [] : chooseSensors(model, sensor).flatMap((each) => each.sink)
  const findings = [...protocols, ...sinks].flatMap(({ stated }) => model.unsetVariables.get(stated.id) ?? [])
  if (findings.length > 0) throw new ModelError(findings)
}

/** The plan that these options make of the model. */
export function planRun(loaded: LoadedModel, options: RunOptions, history?: Overrides['history']) {
  const { sensor, sink, onEvent, speed } = options
  const handler: Partial<Catalogue> = onEvent ? { sinks: { Callback: callbackSink(onEvent) } } : {}
  const catalogue = mergeCatalogues([loaded.catalogue, handler])
  const sinks = [
    ...(sink ? [sinkAt(loaded, sink)] : []),
    ...(onEvent ? [{ type: 'Callback', stated: UNSTATED }] : []),
  ]
  const input = inputOverride(loaded, options)
  const overrides = { sensor, input, sinks: sinks[0] && sinks, inTimeOrder: speed !== undefined }
  return { plan: planModel(loaded.model, catalogue, { ...overrides, history }), catalogue }
}

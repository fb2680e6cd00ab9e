import { builtInAdapters } from '../../adapters/index.ts'
import { type Catalogue, mergeCatalogues, type Plugin } from '../core/catalogue.ts'
import { type Finding, ModelError } from '../core/errors.ts'
import { builtInFormats } from '../formats/index.ts'
import type { Environment } from '../model/environment.ts'
import { type Model, nameOf } from '../model/model.ts'
import { type ModelText, readModelFiles } from '../model/rdf/load.ts'
import { readModel } from '../model/read-model.ts'
import { type Vocabulary, vocabularyOf } from '../model/vocabulary.ts'
import { explainPlan } from '../planner/explain.ts'
import { planModel } from '../planner/planner.ts'
import { STEPS } from '../steps/index.ts'
import { checkPlugin } from './plugins/check.ts'
import { contain } from './plugins/contain.ts'

/** A model file or a folder of them by its path, or a model's text. */
export type ModelInput = string | ModelText

/** What a model needs beside its files. */
export interface LoadOptions {
  /** Where `${NAME}` comes from. The default is `process.env`. */
  readonly environment?: Environment
  /** From `importPlugin` or `definePlugin`. */
  readonly plugins?: readonly Plugin[]
  /** As plugins, but taken as they are: unchecked, and with no name in messages. */
  readonly extensions?: readonly Partial<Catalogue>[]
}

/** A model that has been read and found sound. Pass it to `run`, `explain` and `describe`. */
export interface LoadedModel {
  /** What runs, but may not mean what its author thinks. */
  readonly warnings?: readonly Finding[]
  /** The names of its virtual sensors. */
  readonly sensors: readonly string[]
  readonly model: Model
  readonly catalogue: Catalogue
  readonly vocabulary: Vocabulary
  readonly environment: Environment
}

export function catalogueWith({ extensions = [], plugins = [] }: LoadOptions = {}): Catalogue {
  let catalogue = mergeCatalogues([
    { terms: STEPS.flatMap(({ terms }) => terms ?? []) },
    builtInFormats,
    ...builtInAdapters,
    ...extensions,
  ])
  for (const plugin of plugins) {
    checkPlugin(plugin, catalogue)
    catalogue = mergeCatalogues([catalogue, contain(plugin)])
  }
  return catalogue
}

async function read(input: ModelInput | readonly ModelInput[], options: LoadOptions): Promise<LoadedModel> {
  const inputs = [input].flat()
  const texts = inputs.filter((each) => typeof each !== 'string')
  const files = readModelFiles(inputs.filter((each) => typeof each === 'string'))
  const catalogue = catalogueWith(options)
  const vocabulary = vocabularyOf(catalogue.terms)
  const { environment = process.env } = options
  const model = await readModel([...files, ...texts], vocabulary, environment)
  return { sensors: model.sensors.map(nameOf), model, catalogue, vocabulary, environment }
}

/**
 * Reads files that form one model. Throws a `ModelError` with all its problems. Connects to nothing.
 *
 * @example
 * const model = await load(['rig.ttl', 'minutes.ttl'], { environment: { MQTT_PASSWORD: password } })
 */
export async function load(
  input: ModelInput | readonly ModelInput[],
  options: LoadOptions = {},
): Promise<LoadedModel> {
  const loaded = await read(input, options)
  return { ...loaded, warnings: planModel(loaded.model, loaded.catalogue).warnings }
}

/**
 * Every problem of a model, unset environment variables included. A sound model gives none.
 *
 * @example
 * for (const { file, line, message } of await check('rig.ttl')) console.error(`${file}:${line}: ${message}`)
 */
export async function check(input: ModelInput | readonly ModelInput[], options: LoadOptions = {}) {
  const findings: Finding[] = []
  try {
    const { model, catalogue } = await read(input, options)
    findings.push(...[...model.unsetVariables.values()].flat())
    planModel(model, catalogue)
  } catch (error) {
    if (!(error instanceof ModelError)) throw error
    findings.push(...error.findings)
  }
  return new ModelError(findings).findings
}

/** The inferred steps of each sensor, each beside the statement that caused it. */
export const explain = ({ model, catalogue }: LoadedModel, sensor?: string): string =>
  explainPlan(planModel(model, catalogue, { sensor }))

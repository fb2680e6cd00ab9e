import path from 'node:path'
import type { LoadedModel } from '../api/load.ts'
import type { Catalogue } from '../core/catalogue.ts'
import { ModelError } from '../core/errors.ts'
import { createPause } from '../core/pause.ts'
import type { Environment } from '../model/environment.ts'
import { type Model, nameOf } from '../model/model.ts'
import { readModel } from '../model/read-model.ts'
import { type Vocabulary, vocabularyOf } from '../model/vocabulary.ts'
import type { Plan } from '../plan/plan.ts'
import { withUpstream } from '../planner/lineage.ts'
import { planWithPauses } from '../planner/planner.ts'
import { inFolder } from './draft-text.ts'
import { checkSharedFiles } from './shared-files.ts'
import { type Trust, withLinkedFiles } from './trust.ts'

/** The texts of model files, by their names in the served folder. */
export type Texts = ReadonlyMap<string, string>

/** Model files that are sound together. */
export interface Compiled {
  readonly texts: Texts
  readonly model: Model
  readonly plan: Plan
  /** The name of the file that describes a sensor. */
  fileOf(sensor: string): string
  /** What another file calls it, unless it is a blank node. */
  iriOf(sensor: string): string | undefined
  /** The model to run these sensors from, with the bounds that apply to them. Throws if they are overstepped. */
  modelFor(sensors: readonly string[]): LoadedModel
}

/** Reads and plans a folder's models as one graph, within the trust that each file has. */
export class Compiler {
  readonly catalogue: Catalogue
  readonly vocabulary: Vocabulary
  readonly root: string
  readonly trust: Trust
  readonly environment: Environment

  constructor(root: string, trust: Trust, environment: Environment, catalogue: Catalogue) {
    this.catalogue = catalogue
    this.vocabulary = vocabularyOf(catalogue.terms)
    this.root = root
    this.trust = trust
    this.environment = environment
  }

  /** Throws a `ModelError` whose findings name files as `texts` does. */
  async compile(texts: Texts, fromApi: Iterable<string>): Promise<Compiled> {
    try {
      return await this.read(texts, fromApi)
    } catch (error) {
      if (!(error instanceof ModelError)) throw error
      throw new ModelError(
        error.findings.map((finding) => ({ ...finding, file: path.basename(finding.file) })),
      )
    }
  }

  private async read(texts: Texts, fromApi: Iterable<string>): Promise<Compiled> {
    const { root, trust, catalogue, vocabulary, environment } = this
    const files = [...texts.keys()]
      .sort()
      .map((name) => ({ file: path.join(root, name), text: texts.get(name) as string }))
    const pause = createPause()
    const model = await readModel(files, vocabulary, environment, pause)
    const bounded = withLinkedFiles(model.graph, new Set([...fromApi].map((name) => path.join(root, name))))
    const isBounded = ({ stated }: { stated: { place: { file: string } } }) => bounded.has(stated.place.file)
    const refuse = (findings: ModelError['findings']) => {
      if (findings.length > 0) throw new ModelError(findings)
    }
    refuse(trust.checkVariables(model.graph, bounded))
    const overstepped = trust.checkEnds([...model.sensors, ...model.rawModels].filter(isBounded), vocabulary)
    const findings = [...model.findings, ...overstepped]
    // Shared descriptions alone are a sound folder.
    const plan =
      model.sensors.length > 0
        ? await planWithPauses({ ...model, findings }, catalogue, pause)
        : { pipelines: [] }
    refuse(findings)
    refuse(checkSharedFiles(plan, model.files))

    const byName = new Map(model.sensors.map((sensor) => [nameOf(sensor), sensor]))
    const named = (names: readonly string[]) => names.flatMap((name) => byName.get(name) ?? [])
    const places = new Map(model.sensors.map((sensor, place) => [sensor, place]))
    const placeOf = (sensor: (typeof model.sensors)[number]) => places.get(sensor) as number
    return {
      texts,
      model,
      plan,
      fileOf: (sensor) => path.basename(named([sensor])[0].stated.place.file),
      iriOf(sensor) {
        const { id } = named([sensor])[0].stated
        return id.startsWith('_:') ? undefined : inFolder(id, root)
      },
      modelFor(names) {
        const own = named(names).filter(isBounded)
        // A link may have been changed since the model was read.
        refuse(trust.checkEnds(own, vocabulary))
        // The whole has been checked, so a run need not plan the rest of the folder again.
        const sensors = [...new Set(withUpstream(named(names)))].sort((a, b) => placeOf(a) - placeOf(b))
        return {
          sensors: sensors.map(nameOf),
          model: { ...model, sensors, rawModels: [], files: sensors.map(({ stated }) => stated.place.file) },
          vocabulary,
          environment,
          catalogue: own.length > 0 ? trust.guarding(catalogue) : catalogue,
        }
      },
    }
  }
}

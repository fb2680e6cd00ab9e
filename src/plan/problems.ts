import { isDeepStrictEqual } from 'node:util'
import { type Finding, formatPlace, type Place } from '../core/errors.ts'
import { placeOf, type Settings } from '../core/settings.ts'
import type { Model } from '../model/model.ts'

/** Collects findings, so that planning goes on and `check` reports them all at once. */
export class Problems {
  readonly findings: Finding[] = []
  /** What runs, but may not mean what its author thinks. */
  readonly warnings: Finding[] = []
  private readonly model: Model

  constructor(model: Model) {
    this.model = model
  }

  /** One of its statements could not be read. What the node seems to lack may be just that one. */
  isMisread({ stated }: Settings): boolean {
    const { graph, findings } = this.model
    return graph
      .about(stated.id)
      .some(({ place }) => findings.some((each) => formatPlace(each) === formatPlace(place)))
  }

  /** At the node's statement of `term`, else at the node. */
  add(node: Settings, term: string | undefined, message: string): undefined {
    return this.addAt(placeOf(node, term), message)
  }

  warn(node: Settings, term: string, message: string): void {
    const { file, line, column } = placeOf(node, term)
    const warning = { file, line, column, message }
    if (!this.warnings.some((each) => isDeepStrictEqual(each, warning))) this.warnings.push(warning)
  }

  addAt({ file, line, column }: Place, message: string): undefined {
    this.findings.push({ file, line, column, message })
    return undefined
  }

  /** Refuses each of these terms that the node states. `where` completes "sc:term has no effect …". */
  noEffect(node: Settings, terms: readonly string[], where: string): void {
    for (const term of terms)
      if (node.stated.terms[term]) this.add(node, term, `sc:${term} has no effect ${where}`)
  }

  /** The properties of a schema that can be used: those with a name of their own. */
  named<P extends Settings & { runtimeName?: string }>(
    properties: readonly P[],
  ): (P & { runtimeName: string })[] {
    const seen = new Set<string>()
    return properties.filter((property): property is P & { runtimeName: string } => {
      const name = property.runtimeName
      if (name !== undefined && !seen.has(name)) return Boolean(seen.add(name))
      if (name !== undefined)
        this.add(property, 'runtimeName', `"${name}" is in this schema twice. Rename one`)
      else if (property.type && !property.stated.terms.runtimeName) {
        this.add(property, undefined, 'this property needs a sc:runtimeName')
      }
      return false
    })
  }
}

import { type Finding, ModelError, type Place } from '../../core/errors.ts'
import { placeOf, type Settings } from '../../core/settings.ts'
import { SC } from '../../model/rdf/namespaces.ts'
import type { Vocabulary } from '../../model/vocabulary.ts'

export class Refusals {
  private readonly findings: Finding[] = []
  private readonly vocabulary: Vocabulary

  constructor(vocabulary: Vocabulary) {
    this.vocabulary = vocabulary
  }

  get isEmpty(): boolean {
    return this.findings.length === 0
  }

  /** At the node's statement of `term`, else at the node. */
  add(node: Settings, term: string | undefined, why: string): undefined {
    const cause = node.stated.terms[term ?? '']
    return this.addAt(placeOf(node, term), cause?.text ?? this.classOf(node), why)
  }

  private classOf({ type }: Settings): string {
    const iri = this.vocabulary.classNamed(type) ?? SC
    return iri.startsWith(SC) ? `sc:${type.replace(/(Source|Sink)$/, '')}` : this.vocabulary.label(iri)
  }

  addAt({ file, line, column }: Place, what: string, why: string): undefined {
    this.findings.push({ file, line, column, message: `${what} cannot be exported to Flink: ${why}` })
    return undefined
  }

  allowOnly(node: Settings, known: readonly string[]): void {
    for (const term of Object.keys(node.stated.terms))
      if (node.stated.terms[term] && !known.includes(term)) this.add(node, term, REASONS[term] ?? UNKNOWN)
  }

  throwIfAny(): void {
    if (!this.isEmpty) throw new ModelError(this.findings)
  }
}

/** Nothing is known of the columns after it, so the translation ends. */
export class UnknownStep extends Error {}

export const UNKNOWN = 'the export has no SQL that does exactly this. Remove it, or use "streamconnect run"'

const LISTS = 'the export reads single values, not lists'
const REASONS: Readonly<Record<string, string | undefined>> = {
  idleTimeout: "Flink's event time does not move on with the clock",
  allowedLateness: 'Flink SQL publishes a window only once',
  pattern: "Java's regular expressions differ from those of JavaScript",
  items: LISTS,
}

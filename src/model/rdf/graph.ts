import type { Place } from '../../core/errors.ts'
import type { TextRun } from '../../core/settings.ts'
import { abbreviate, PREFIXES, RDF, TYPE, XSD } from './namespaces.ts'

export interface Term {
  readonly kind: 'iri' | 'blank' | 'literal'
  /** An IRI, a label that starts with `_:`, or a literal's text. */
  readonly value: string
  readonly datatype?: string
  readonly language?: string
}

export interface Statement {
  readonly subject: string
  readonly predicate: string
  readonly object: Term
  readonly place: Place
  /** Where the characters of a literal stand. */
  readonly textRuns?: readonly TextRun[]
}

export interface ParsedFile {
  readonly statements: readonly Statement[]
  readonly prefixes: Readonly<Record<string, string>>
}

const BARE_LITERALS = ['integer', 'decimal', 'double', 'boolean'].map((name) => XSD + name)

function distinctStatements(files: readonly ParsedFile[]): Statement[] {
  const distinct = new Map<string, Statement>()
  for (const statement of files.flatMap((file) => file.statements)) {
    const { subject, predicate, object } = statement
    const identity = [subject, predicate, object.kind, object.datatype, object.language, object.value].join(
      ' ',
    )
    if (!distinct.has(identity)) distinct.set(identity, statement)
  }
  return [...distinct.values()]
}

/** Statements in the order they were written, each with its place. */
export class Graph {
  readonly statements: readonly Statement[]
  readonly prefixes: Readonly<Record<string, string>>
  private readonly bySubject = new Map<string, Statement[]>()

  /** Files that are known to repeat nothing may give their `statements` as they are. */
  constructor(files: readonly ParsedFile[], statements = distinctStatements(files)) {
    this.prefixes = Object.assign({}, PREFIXES, ...files.map((file) => file.prefixes), PREFIXES)
    this.statements = statements
    for (const statement of statements) {
      const own = this.bySubject.get(statement.subject)
      if (own) own.push(statement)
      else this.bySubject.set(statement.subject, [statement])
    }
  }

  subjects = (): string[] => [...this.bySubject.keys()]

  about = (subject: string): readonly Statement[] => this.bySubject.get(subject) ?? []

  objects = (subject: string, predicate: string): Term[] =>
    this.about(subject)
      .filter((statement) => statement.predicate === predicate)
      .map(({ object }) => object)

  values = (subject: string, predicate: string): string[] =>
    this.objects(subject, predicate).map((term) => term.value)

  /** The `rdf:first` statement of each member, or `undefined` if the term is not a well-formed list. */
  list(head: Term): Statement[] | undefined {
    const members = new Set<Statement>()
    for (let node: Term | undefined = head; node && node.kind !== 'literal'; ) {
      if (node.value === `${RDF}nil`) return [...members]
      const first = this.about(node.value).find(({ predicate }) => predicate === `${RDF}first`)
      if (!first || members.has(first)) break
      members.add(first)
      node = this.objects(node.value, `${RDF}rest`)[0]
    }
    return undefined
  }

  name = (iri: string): string => (iri === TYPE ? 'a' : abbreviate(iri, this.prefixes))

  /** A term for a message. What a blank node holds is left out. */
  show(term: Term, nested = false): string {
    if (term.kind === 'literal') {
      return BARE_LITERALS.includes(term.datatype ?? '') ? term.value : JSON.stringify(term.value)
    }
    const members = nested ? undefined : this.list(term)
    if (members) return `( ${members.map(({ object }) => `${this.show(object, true)} `).join('')})`
    if (term.kind === 'iri') return this.name(term.value)
    const [type] = this.values(term.value, TYPE)
    return type ? `[ a ${this.name(type)} … ]` : '[ … ]'
  }
}

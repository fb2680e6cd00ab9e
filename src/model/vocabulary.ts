import fs from 'node:fs'
import { Graph, type Statement, type Term } from './rdf/graph.ts'
import { localName, RDFS, SC, SH, TYPE } from './rdf/namespaces.ts'
import { readTermFiles } from './term-file.ts'

/** What a SHACL shape asks of one value. */
export interface ValueRule {
  /** The local name of a shape in `values.ttl`. */
  readonly kind?: string
  /** For a nested node, the class that it must be of. */
  readonly nodeClass?: string
  readonly choices?: readonly string[]
  readonly members?: ValueRule
  readonly pattern?: string
  readonly minInclusive?: number
  readonly minExclusive?: number
  readonly maxInclusive?: number
  /** Completes "sc:term must be …". */
  readonly expected?: string
}

export interface TermRule extends ValueRule {
  readonly iri: string
  readonly name: string
  readonly required: boolean
  readonly single: boolean
  readonly fallback?: Term
  readonly help: string
}

const ONTOLOGIES = new URL('../../ontologies/', import.meta.url)

const made = new Map<string, Vocabulary>()

/** A vocabulary never changes, so each is read once. */
export function vocabularyOf(extensions: readonly URL[]): Vocabulary {
  const vocabulary = made.get(extensions.join(' ')) ?? new Vocabulary(extensions)
  made.set(extensions.join(' '), vocabulary)
  return vocabulary
}

/** The ontology and its shapes: which terms there are, on which classes, with which values and defaults. */
export class Vocabulary {
  readonly graph: Graph
  /** All that it describes, and the terms that only a shape mentions. */
  readonly defined: ReadonlySet<string>
  private readonly subclassing: readonly Statement[]
  private readonly lineages = new Map<string, readonly string[]>()
  private readonly shapes = new Map<string, ReadonlyMap<string, Term>>()
  private readonly rules = new Map<string, readonly TermRule[]>()

  /** `extensions` are the term files of protocols and plugins. */
  constructor(extensions: readonly URL[]) {
    const own = fs.readdirSync(ONTOLOGIES).filter((name) => name.endsWith('.ttl'))
    const files = [...own.sort().map((name) => new URL(name, ONTOLOGIES)), ...extensions]
    const parsed = readTermFiles(files)
    this.graph = new Graph(
      parsed,
      parsed.flatMap(({ statements }) => statements),
    )
    const stating = (iri: string) => this.graph.statements.filter(({ predicate }) => predicate === iri)
    const paths = stating(`${SH}path`).map(({ object }) => object.value)
    this.defined = new Set([...this.graph.subjects(), ...paths])
    this.subclassing = stating(`${RDFS}subClassOf`)
  }

  defines = (iri: string): boolean => this.defined.has(iri)

  isClass = (iri: string): boolean => this.graph.values(iri, TYPE).includes(`${RDFS}Class`)

  classes = (): string[] => this.graph.subjects().filter(this.isClass)

  /** The class whose nodes are read with this `type`, whichever namespace it is in. */
  classNamed = (name: string): string | undefined =>
    this.isClass(SC + name) ? SC + name : this.classes().find((iri) => localName(iri) === name)

  /** The class itself, and then all above it. */
  lineage(iri: string): readonly string[] {
    let lineage = this.lineages.get(iri)
    if (!lineage) {
      const above = this.graph.values(iri, `${RDFS}subClassOf`).flatMap((parent) => this.lineage(parent))
      lineage = [...new Set([iri, ...above])]
      this.lineages.set(iri, lineage)
    }
    return lineage
  }

  /** The most specific classes under this one: those that a node can be read as. */
  kindsOf(iri: string): string[] {
    const below = this.subclassing.filter(({ object }) => object.value === iri)
    return below.length === 0 ? [iri] : [...new Set(below.flatMap(({ subject }) => this.kindsOf(subject)))]
  }

  /** How a user knows the class, such as `sc:Mqtt` for `sc:MqttSource`. */
  label = (iri: string): string => this.graph.values(iri, `${RDFS}label`)[0] ?? this.graph.name(iri)

  comment = (iri: string): string => this.graph.values(iri, `${RDFS}comment`)[0] ?? ''

  ownTermsOf = (iri: string): TermRule[] =>
    this.graph.values(iri, `${SH}property`).map((shape) => this.termRule(shape))

  /** The terms of the class and of those above it. The nearest class's rule for a term holds. */
  termsOf(iri: string): readonly TermRule[] {
    let rules = this.rules.get(iri)
    if (!rules) {
      const nearest = new Map<string, TermRule>()
      for (const rule of this.lineage(iri).flatMap(this.ownTermsOf))
        if (!nearest.has(rule.iri)) nearest.set(rule.iri, rule)
      rules = [...nearest.values()]
      this.rules.set(iri, rules)
    }
    return rules
  }

  /** The first value of each SHACL term of a shape, by its local name. */
  private shaclOf(shape: string): ReadonlyMap<string, Term> {
    const known = this.shapes.get(shape)
    if (known) return known
    const stated = new Map<string, Term>()
    for (const { predicate, object } of this.graph.about(shape).toReversed())
      if (predicate.startsWith(SH)) stated.set(predicate.slice(SH.length), object)
    this.shapes.set(shape, stated)
    return stated
  }

  private termRule(shape: string): TermRule {
    const stated = this.shaclOf(shape)
    const iri = stated.get('path')?.value as string
    return {
      ...this.valueRule(shape),
      iri,
      name: localName(iri),
      required: Number(stated.get('minCount')?.value) > 0,
      single: stated.get('maxCount')?.value === '1',
      fallback: stated.get('defaultValue'),
      help: stated.get('description')?.value ?? '',
    }
  }

  private valueRule(shape: string): ValueRule {
    const text = (term: string, of = shape) => this.shaclOf(of).get(term)?.value
    const number = (term: string) => (text(term) === undefined ? undefined : Number(text(term)))
    // With sh:or, a value is a literal of one kind or a node of one class.
    const others = this.graph.objects(shape, `${SH}or`).flatMap((list) => this.graph.list(list) ?? [])
    const either = (term: string) =>
      text(term) ?? others.map(({ object }) => text(term, object.value)).find(Boolean)
    const [node, members] = [either('node'), text('memberShape')]
    const choices = this.shaclOf(shape).get('in')
    return {
      kind: node && localName(node),
      nodeClass: either('class'),
      choices: choices && this.graph.list(choices)?.map(({ object }) => object.value),
      members: members ? this.valueRule(members) : undefined,
      pattern: text('pattern'),
      minInclusive: number('minInclusive'),
      minExclusive: number('minExclusive'),
      maxInclusive: number('maxInclusive'),
      expected: text('message') ?? (node && text('message', node)),
    }
  }
}

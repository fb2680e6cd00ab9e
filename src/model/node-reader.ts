import { MASK, mapCredentials, type Secret, secretsInUrl } from '../core/credentials.ts'
import { type Finding, type Place, Unusable } from '../core/errors.ts'
import type { Cause, Settings } from '../core/settings.ts'
import { nearest } from '../core/text.ts'
import { classify, type Knowledge } from './classify.ts'
import { type Environment, expandVariables, isOnlyVariable } from './environment.ts'
import type { SensorProperty } from './model.ts'
import { BROKEN } from './model.ts'
import { readQualities, withCapabilities } from './qualities.ts'
import type { Statement, Term } from './rdf/graph.ts'
import { localName, SC, TYPE } from './rdf/namespaces.ts'
import { expectation, readValue } from './values.ts'
import type { TermRule, ValueRule } from './vocabulary.ts'

/** The protocol or sink that a value stands in. Only there do variables apply. */
type End = string | undefined

const MOST_NESTING = 100

/** Reads nodes into settings as their shapes direct, and notes all that is wrong with them. */
export class NodeReader {
  readonly findings: Finding[] = []
  readonly secrets: Secret[] = []
  /** By the id of a protocol or sink. They count only if that end is used. */
  readonly unsetVariables = new Map<string, Finding[]>()
  /** The classes that each node has been read as. */
  readonly classesOf = new Map<string, string[]>()
  readonly usedStatements = new Set<Statement>()
  private readonly knowledge: Knowledge
  private readonly environment: Environment
  private readonly done = new Map<string, Settings>()
  private readonly unfinished = new Set<string>()

  constructor(knowledge: Knowledge, environment: Environment) {
    this.knowledge = knowledge
    this.environment = environment
  }

  /** A node that cannot be read comes back with the type `BROKEN`, so that checking can go on around it. */
  read(id: string, expected: string, mention: Place, end?: End): Settings {
    const { graph, vocabulary } = this.knowledge
    const isNamed = !id.startsWith('_:')
    const place = (isNamed && graph.about(id)[0]?.place) || mention
    const name = isNamed ? graph.name(id) : 'this'
    const broken = (at: Place, message?: string): Settings => {
      if (message) this.findings.push({ ...at, message })
      return { type: BROKEN, stated: { id, place, terms: {} } }
    }

    if (isNamed && graph.about(id).length === 0) {
      if (vocabulary.isClass(id)) return broken(mention, `write [ a ${name} ] here, in brackets`)
      const meant = nearest(
        id,
        graph.subjects().filter((subject) => !subject.startsWith('_:')),
      )
      const advice = meant ? `Did you mean ${graph.name(meant)}?` : 'Describe it, or add the file that does.'
      return broken(mention, `nothing describes ${name}. ${advice}`)
    }
    if (this.unfinished.has(id)) return broken(mention, `${name} leads back to itself. Break the cycle`)
    if (this.unfinished.size > MOST_NESTING)
      return broken(mention, `this is nested over ${MOST_NESTING} deep`)
    const isUnknown = (type: string) => type.startsWith(SC) && !vocabulary.defines(type)
    if (graph.values(id, TYPE).some(isUnknown)) return broken(place)
    const kind = classify(id, expected, this.knowledge)
    if (kind instanceof Unusable) return broken(mention, `${name} cannot be used: ${kind.why}`)

    let settings = this.done.get(`${kind} ${id}`)
    if (!settings) {
      this.unfinished.add(id)
      const isEnd = expected === `${SC}Protocol` || expected === `${SC}Sink`
      settings = this.readAs(kind, id, place, isEnd ? id : end)
      this.unfinished.delete(id)
      this.done.set(`${kind} ${id}`, settings)
    }
    return settings
  }

  private readAs(kind: string, id: string, place: Place, end: End): Settings {
    const { graph, vocabulary, inference } = this.knowledge
    this.classesOf.set(id, [...(this.classesOf.get(id) ?? []), kind])
    const fields: Record<string, unknown> = {}
    const terms: Record<string, Cause> = {}
    let isComplete = true

    for (const rule of vocabulary.termsOf(kind)) {
      const statements = inference.statements(id, rule.iri)
      for (const statement of statements) this.usedStatements.add(statement)
      if (statements.length > 0) terms[rule.name] = this.cause(statements, rule, end)
      if (rule.single && statements.length > 1) {
        const message = `${graph.name(rule.iri)} is stated ${statements.length} times. Keep one`
        this.findings.push({ ...statements[1].place, message })
      }
      const values = statements.flatMap((statement) => this.readStatement(statement, rule, end))
      if (values.length === 0 && rule.fallback) values.push(readValue(rule.fallback, rule, { graph, place }))
      fields[rule.name] = rule.single ? values[0] : values
      if (rule.required && values.length === 0) isComplete = false
      const isEmptyList = ({ object }: Statement) =>
        !rule.single && !rule.members && graph.list(object)?.length === 0
      if (rule.required && statements.every(isEmptyList)) {
        const message = `${vocabulary.label(kind)} needs ${graph.name(rule.iri)}. ${rule.help}`
        this.findings.push({ ...place, message })
      }
    }
    if (vocabulary.lineage(kind).includes(`${SC}EventProperty`)) {
      fields.qualities = readQualities(id, this.knowledge, this.findings)
    }
    if (kind === `${SC}VirtualSensor` && fields.schema)
      fields.schema = withCapabilities(id, fields.schema as SensorProperty[], this.knowledge, this.findings)
    return { ...fields, type: isComplete ? localName(kind) : BROKEN, stated: { id, place, terms } }
  }

  /** A term that takes several values takes them as `a, b` or as `( a b )`. */
  private readStatement(statement: Statement, rule: TermRule, end: End): unknown[] {
    const members = rule.single || rule.members ? undefined : this.knowledge.graph.list(statement.object)
    const values = (members ?? [statement]).map(({ object, place }) =>
      this.readTerm(object, rule, { ...statement, place }, end),
    )
    return values.filter((value) => value !== undefined)
  }

  private readTerm(stated: Term, rule: ValueRule, statement: Statement, end: End): unknown {
    const { graph, vocabulary } = this.knowledge
    const { place, predicate } = statement
    const term = end && stated.kind === 'literal' ? this.expand(stated, place, end) : stated
    if (!term) return undefined
    if (rule.nodeClass && term.kind !== 'literal') return this.read(term.value, rule.nodeClass, place, end)

    // What a fleet's rows fill in is checked row by row. It may be a number too, such as a port.
    const isTemplate = end !== undefined && /\{[^{}]+\}/.test(term.value) && this.isInFleet(end)
    if (isTemplate && rule.kind === 'IntegerValue' && /^\{[^{}]+\}$/.test(term.value)) return term.value
    const fitsOnceFilled =
      isTemplate && new RegExp(rule.pattern ?? '').test(term.value.replace(/\{[^{}]+\}/g, '1'))

    const value = rule.members
      ? this.readList(term, rule.members, statement, end)
      : rule.nodeClass && !rule.kind
        ? undefined
        : readValue(term, fitsOnceFilled ? { ...rule, pattern: undefined } : rule, { graph, place })
    if (typeof value === 'string') this.secrets.push(...secretsIn(value, rule))
    if (value !== undefined && !(value instanceof Unusable)) return value

    const isReportedAsUnknown = term.value.startsWith(SC) && !vocabulary.defines(term.value)
    const message =
      value instanceof Unusable
        ? value.why
        : `${graph.name(predicate)} must be ${expectation(rule, graph)}, not ${this.show(stated, rule)}`
    if (!isReportedAsUnknown) this.findings.push({ ...place, message })
    return undefined
  }

  private isInFleet(protocol: string): boolean {
    const { graph, inference } = this.knowledge
    const has = (raw: string, term: string) => inference.statements(raw, SC + term)
    return graph
      .subjects()
      .some((raw) => has(raw, 'forEach').length > 0 && has(raw, 'protocol')[0]?.object.value === protocol)
  }

  private readList(list: Term, rule: ValueRule, statement: Statement, end: End): unknown[] | undefined {
    return this.knowledge.graph
      .list(list)
      ?.map(({ object, place }) => this.readTerm(object, rule, { ...statement, place }, end))
      .filter((value) => value !== undefined)
  }

  private expand(term: Term, place: Place, end: string): Term | undefined {
    const { expanded, unset } = expandVariables(term.value, this.environment)
    if (unset.length === 0) return { ...term, value: expanded }
    const findings = unset.map((name) => ({
      ...place,
      message: `the environment variable ${name} is not set. Set it, or write \${${name}:-default}`,
    }))
    this.unsetVariables.set(end, [...(this.unsetVariables.get(end) ?? []), ...findings])
    return undefined
  }

  private cause(statements: readonly Statement[], rule: TermRule, end: End): Cause {
    const { kind, pattern, minInclusive, maxInclusive } = rule
    const objects = statements.map(({ object }) => this.show(object, rule)).join(', ')
    return {
      ...statements[0].place,
      text: `${this.knowledge.graph.name(statements[0].predicate)} ${objects}`,
      textRuns: statements[0].textRuns,
      ...(kind === 'SecretValue' && { isSecret: true }),
      ...(end && { template: { kind, pattern, minInclusive, maxInclusive } }),
    }
  }

  private show(term: Term, rule: ValueRule): string {
    return this.knowledge.graph.show({ ...term, value: masked(term.value, rule) })
  }
}

function secretsIn(text: string, { kind }: ValueRule): Secret[] {
  if (kind === 'UrlValue') return secretsInUrl(text)
  return kind === 'SecretValue' && text ? [{ text, isCertain: true }] : []
}

/** The name of a variable gives nothing away. */
const mask = (secret: string) => (secret === '' || isOnlyVariable(secret) ? secret : MASK)

function masked(text: string, { kind }: ValueRule): string {
  if (kind === 'UrlValue') return mapCredentials(text, mask)
  return kind === 'SecretValue' ? mask(text) : text
}

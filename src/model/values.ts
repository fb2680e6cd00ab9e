import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Place, Unusable } from '../core/errors.ts'
import type { Scalar } from '../core/schema.ts'
import { listOf } from '../core/text.ts'
import { parseDecimal } from '../scalars/casts.ts'
import { parseDuration, parsePeriod } from '../time/duration.ts'
import { parseIso } from '../time/iso.ts'
import { nearestUnit, unitOfIri } from '../units/spellings.ts'
import type { Graph, Term } from './rdf/graph.ts'
import { localName, SC, XSD } from './rdf/namespaces.ts'
import type { ValueRule } from './vocabulary.ts'

/** Gives the value, `undefined` if the term is not of the kind, or `Unusable` with a better message. */
type Reader = (term: Term, context: { graph: Graph; place: Place }) => unknown

const NUMERIC_TYPE =
  /#(integer|decimal|double|float|int|long|short|byte|non\w+Integer|\w+tiveInteger|unsigned\w+)$/

const text = ({ kind, value }: Term) => (kind === 'literal' ? value : undefined)

const number = (term: Term) => [parseDecimal(text(term) ?? '')].find(Number.isFinite)

function boolean({ kind, value }: Term): boolean | undefined {
  return kind === 'literal' && /^(true|false)$/.test(value) ? value === 'true' : undefined
}

function literal(term: Term): Scalar | undefined {
  if (term.datatype === `${XSD}boolean`) return boolean(term)
  if (!NUMERIC_TYPE.test(term.datatype ?? '')) return text(term)
  return /^[+-]?\d+$/.test(term.value) && !Number.isSafeInteger(number(term))
    ? BigInt(term.value)
    : number(term)
}

function unit(term: Term, { graph }: { graph: Graph }) {
  const known = term.kind === 'iri' ? unitOfIri(term.value) : undefined
  if (known || term.kind === 'blank') return known?.name
  const meant = nearestUnit(term.kind === 'iri' ? localName(term.value) : term.value)
  const advice = meant ? `Did you mean unit:${meant}?` : 'Find one with "streamconnect units search".'
  return new Unusable(`${graph.show(term)} is not a QUDT unit. ${advice}`)
}

function pathSteps(term: Term, { graph }: { graph: Graph }) {
  const steps =
    term.kind === 'literal' ? [term.value] : graph.list(term)?.map(({ object }) => literal(object))
  const isStep = (step: unknown) => typeof step === 'string' || (Number.isInteger(step) && Number(step) >= 0)
  return steps?.length && steps.every(isStep) ? steps : undefined
}

function file({ kind, value }: Term, { place }: { place: Place }) {
  if (kind === 'iri') return value.startsWith('file:') ? fileURLToPath(value) : undefined
  return kind === 'literal' && value ? path.resolve(path.dirname(place.file), value) : undefined
}

/** One reader for each shape in `ontologies/values.ttl`, but for lists. */
const READERS: Record<string, Reader> = {
  TextValue: text,
  SecretValue: text,
  NameValue: (term) => text(term) || undefined,
  UrlValue: ({ kind, value }) => (kind === 'blank' ? undefined : value),
  FileValue: file,
  LiteralValue: literal,
  BooleanValue: boolean,
  LevelValue: (term) => boolean(term) ?? (/^[1-9]\d{0,2}$/.test(term.value) ? number(term) : undefined),
  NumberValue: number,
  IntegerValue: (term) => (Number.isSafeInteger(number(term)) ? number(term) : undefined),
  DurationValue: (term) => parseDuration(text(term) ?? ''),
  PeriodValue: (term) => parsePeriod(text(term) ?? ''),
  RefreshValue: (term) =>
    term.value === `${SC}OnWindowChange` ? 'OnWindowChange' : parseDuration(text(term) ?? '') || undefined,
  TimeValue: (term) => [parseIso(text(term) ?? '')].find(Number.isFinite),
  PathValue: pathSteps,
  UnitValue: unit,
  IriValue: ({ kind, value }) => (kind === 'iri' ? value : undefined),
  NodeValue: ({ kind, value }) => (kind === 'literal' ? undefined : value),
}

export const isValueKind = (kind: string) => Object.hasOwn(READERS, kind)

/** The value of a term that is neither a list nor a nested node, or `undefined` if the rule refuses it. */
export function readValue(term: Term, rule: ValueRule, context: { graph: Graph; place: Place }): unknown {
  if (rule.choices) {
    if (!rule.choices.includes(term.value)) return undefined
    return term.kind === 'iri' ? localName(term.value) : literal(term)
  }
  const value = READERS[rule.kind ?? 'LiteralValue'](term, context)
  const { pattern, minInclusive = -Infinity, minExclusive = -Infinity, maxInclusive = Infinity } = rule
  if (pattern && !new RegExp(pattern).test(term.value)) return undefined
  const isOutside =
    typeof value === 'number' && (value < minInclusive || value <= minExclusive || value > maxInclusive)
  return isOutside ? undefined : value
}

/** What the rule asks for, in words that complete "sc:term must be …". */
export function expectation(rule: ValueRule, graph: Graph): string {
  if (rule.choices) {
    const names = rule.choices.map((choice) => (choice.includes(':') ? graph.name(choice) : choice))
    return listOf(names, 'or', Infinity)
  }
  if (rule.kind === 'DurationValue' || rule.kind === 'PeriodValue')
    return `${rule.expected}${rule.minInclusive || rule.minExclusive === 0 ? ', above zero' : ''}`
  const bounds = [
    rule.minExclusive === undefined ? [] : `above ${rule.minExclusive}`,
    rule.minInclusive === undefined ? [] : `at least ${rule.minInclusive}`,
    rule.maxInclusive === undefined ? [] : `at most ${rule.maxInclusive}`,
  ].flat()
  return [rule.expected ?? 'a description in [ … ], or the IRI of one', ...bounds].join(', ')
}

// Writes a guess as Turtle, with each doubt above the statement that it is about.
import { EACH } from '../core/format.ts'
import { printable } from '../core/text.ts'
import { publishedNames } from './names.ts'
import type { Concern, Hints, Property, Steps, Survey, Terms } from './survey.ts'

/** A statement that `guess` is unsure of, and that a person should check. */
export interface Doubt {
  /** Of the statement, counted from 1. */
  readonly line: number
  readonly message: string
  /** Only for a form: the hint that would settle it, if there is one. */
  readonly hint?: keyof Hints
}

/** A guessed model's text, and what is unsure in it. */
export interface Guess {
  readonly turtle: string
  readonly doubts: Doubt[]
}

export interface GuessedModel {
  readonly name: string
  readonly kind: 'DataSet' | 'DataStream'
  readonly protocol: string
  /** As Turtle, in place of the survey's. */
  readonly statedFormat?: string
  /** Its protocol yields typed records, so it has no format. */
  readonly isTyped?: boolean
  /** Its doubts are shown beside a form, whose fields stand for the flags. */
  readonly isForForm?: boolean
  readonly survey: Pick<Survey, 'format'> & Partial<Pick<Survey, 'type'>>
  readonly properties: readonly Property[]
  readonly sourceDoubts: readonly string[]
  readonly sensorDoubts: readonly string[]
}

const WIDTH = 110
const PREFIXED: Readonly<Record<string, string>> = {
  runtimeType: 'xsd:',
  unit: 'unit:',
  functionality: 'sc:',
  onInvalid: 'sc:',
}

export const literal = (value: unknown): string =>
  typeof value === 'string' ? printable(JSON.stringify(Buffer.from(value).toString())) : String(value)

const list = (items: readonly unknown[]): string => `( ${items.map(path).join(' ')} )`

const path = (steps: unknown): string =>
  !Array.isArray(steps) ? literal(steps) : steps.length === 1 ? literal(steps[0]) : list(steps)

function objectOf(term: string, value: NonNullable<Terms[string]>): string {
  if (Object.hasOwn(PREFIXED, term)) return PREFIXED[term] + value
  if (/^(step|elapsed)$/.test(term) && Array.isArray(value)) return `[ sc:from ${path(value)} ]`
  if (!Array.isArray(value)) return literal(value)
  if (term === 'missingValue') return value.map(literal).join(', ')
  return term === 'parts' || typeof value[0] === 'number' ? list(value) : path(value)
}

const clauses = (terms: Terms) =>
  Object.entries(terms).flatMap(([term, value]) =>
    value === undefined ? [] : `sc:${term} ${objectOf(term, value)}`,
  )

/** Joins pieces into lines that fit, where they can. */
function wrapped(pieces: readonly string[], first: string, next: string): string[] {
  const lines = [first + pieces[0]]
  for (const piece of pieces.slice(1)) {
    if (lines[lines.length - 1].length + piece.length < WIDTH) lines[lines.length - 1] += ` ${piece}`
    else lines.push(next + piece)
  }
  return lines
}

const oneLine = (text: string) => printable(text).replace(/\s+/g, ' ')

const withFlag = (concern: Concern) => (typeof concern === 'string' ? concern : concern.withFlag)

class Page {
  readonly lines: string[] = []
  readonly doubts: Doubt[] = []
  private readonly isForForm: boolean

  constructor(isForForm = false) {
    this.isForForm = isForForm
  }

  add(text: string): void {
    this.lines.push(...text.split('\n'))
  }

  /** Goes before the statement. */
  doubt(indent: string, concerns: readonly Concern[], subject?: string): void {
    for (const concern of concerns) {
      const words = `${oneLine(withFlag(concern))}.`.split(' ')
      this.lines.push(...wrapped(words, `${indent}# Check: `, `${indent}#   `))
    }
    const line = this.lines.length + 1
    const prefix = subject ? `${oneLine(subject).slice(0, 60)}: ` : ''
    for (const concern of concerns) {
      if (this.isForForm && typeof concern !== 'string')
        this.doubts.push({ line, message: prefix + oneLine(concern.inForm), hint: concern.hint })
      else this.doubts.push({ line, message: prefix + oneLine(withFlag(concern)) })
    }
  }

  node(indent: string, opening: string, parts: readonly string[], closing: string): void {
    const pieces = parts.map((part, i) => (i < parts.length - 1 ? `${part} ;` : `${part}${closing}`))
    this.lines.push(...wrapped(pieces, indent + opening, `${indent}  `))
  }
}

/** The properties whose paths agree up to `depth`, as one property for each next step. */
function writeRaw(page: Page, properties: readonly Property[], depth: number, indent: string): void {
  for (const step of new Set(properties.map(({ path }) => path[depth]))) {
    const inside = properties.filter(({ path }) => path[depth] === step)
    const [{ path: steps, terms, doubts, statements = [] }] = inside
    const own = clauses({ runtimeName: step ?? undefined, outer: depth === 0 ? terms.outer : undefined })
    const opening = step === EACH ? 'sc:items [ ' : '[ '
    if (steps.length === depth + 1) {
      page.doubt(indent, doubts, steps.filter((each) => each !== EACH).join('.'))
      const parts = [...own, ...statements, ...clauses({ ...terms, outer: undefined })]
      page.node(indent, opening, parts.length > 0 ? parts : ['sc:runtimeType xsd:string'], ' ]')
    } else if (steps[depth + 1] === EACH) {
      page.add(`${indent}${opening}${own.map((part) => `${part} ;`).join(' ')}`.trimEnd())
      writeRaw(page, inside, depth + 1, `${indent}  `)
      page.lines[page.lines.length - 1] += ' ]'
    } else {
      page.node(indent, opening, [...own, 'sc:schema ('], '')
      writeRaw(page, inside, depth + 1, `${indent}  `)
      page.add(`${indent}) ]`)
    }
  }
}

/** The sensor is flat, but for lists, which pass as they are. */
function writePublished(page: Page, properties: readonly Property[]): void {
  const sourceOf = ({ path }: Property): Steps =>
    path.includes(EACH) ? path.slice(0, path.indexOf(EACH)) : path
  const bySource = new Map(
    properties
      .filter(({ isHelper }) => !isHelper)
      .map((property) => [JSON.stringify(sourceOf(property)), property]),
  )
  const having = (functionality?: string) =>
    [...bySource.values()].filter((each) => each.functionality === functionality)
  const [times, others] = [having('Timestamp'), [...having('Key'), ...having(undefined)]]
  const names = [...times.map(() => 'timestamp'), ...publishedNames(others.map(sourceOf), ['timestamp'])]
  for (const [i, property] of [...times, ...others].entries()) {
    const source = sourceOf(property) as string[]
    const from = source.length === 1 && source[0] === names[i] ? undefined : source
    const { functionality, publishedUnit: unit } = property
    page.node('    ', '[ ', clauses({ runtimeName: names[i], from, functionality, unit }), ' ]')
  }
}

export function writeModel({
  name,
  kind,
  protocol,
  statedFormat,
  isTyped,
  isForForm,
  survey,
  properties,
  sourceDoubts,
  sensorDoubts,
}: GuessedModel): Guess {
  const page = new Page(isForForm)
  const { format } = survey
  page.add(`@prefix sc:   <urn:streamconnect:> .
@prefix unit: <http://qudt.org/vocab/unit/> .
@prefix xsd:  <http://www.w3.org/2001/XMLSchema#> .
@prefix :     <urn:example:${name}#> .

# What arrives.
:${name}-raw a sc:${kind} ;`)
  page.doubt('  ', sourceDoubts)
  page.add(`  sc:protocol ${protocol} ;`)
  page.doubt('  ', format.doubts)
  if (statedFormat) page.add(`  sc:format ${statedFormat} ;`)
  else if (!isTyped)
    page.node('  ', 'sc:format [ ', [`a sc:${survey.type}`, ...clauses(format.terms)], ' ] ;')
  page.add('  sc:schema (')
  writeRaw(page, properties, 0, '    ')
  page.add(
    '  ) .\n\n# What consumers are promised. Rename or remove a property here, or set the sc:unit to convert it to.',
  )
  page.doubt('', sensorDoubts)
  page.add(`:${name} a sc:VirtualSensor ;\n  sc:source :${name}-raw ;\n  sc:schema (`)
  writePublished(page, properties)
  page.add('  ) .\n')
  return { turtle: page.lines.join('\n'), doubts: page.doubts }
}

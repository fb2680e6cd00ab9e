import { createRequire } from 'node:module'
import type { Term as N3Term, Quad } from 'n3'
import { ModelError, type Place } from '../../core/errors.ts'
import type { TextRun } from '../../core/settings.ts'
import type { ParsedFile, Term } from './graph.ts'
import { PREFIXES, RDF } from './namespaces.ts'

// The package's index would also load its store, its writers and a copy of Node's streams.
const partOfN3 = (name: string) => createRequire(import.meta.url)(`n3/lib/N3${name}.js`).default
const Parser: typeof import('n3').Parser = partOfN3('Parser')
const DataFactory: typeof import('n3').DataFactory = partOfN3('DataFactory')

interface Token {
  readonly type: string
  readonly line: number
  readonly start: number
  readonly end: number
  readonly prefix?: string
}

/** The part of n3's parser that its type definitions leave out. */
interface TokenParser {
  parse(
    text: string,
    hooks: { onToken(token: Token): void; onPrefix(name: string, iri: N3Term): void },
  ): Quad[]
}

function toTerm(term: N3Term): Term {
  if (term.termType === 'Literal') {
    return { kind: 'literal', value: term.value, datatype: term.datatype.value, language: term.language }
  }
  return term.termType === 'BlankNode'
    ? { kind: 'blank', value: `_:${term.value}` }
    : { kind: 'iri', value: term.value }
}

/** Where the characters of a literal stand, given the offset and the place of its opening quote. */
function runsOf(value: string, text: string, offset: number, quote: Place): TextRun[] {
  const quotes = text.startsWith(text.charAt(offset).repeat(3), offset) ? 3 : 1
  let [from, line, column] = [offset + quotes, quote.line, quote.column + quotes]
  const runs = [{ at: 0, line, column }]
  for (let at = 0; at < value.length; at++) {
    const isBreak = text[from] === '\n'
    const width = text[from] !== '\\' ? 1 : ({ u: 6, U: 10 }[text[from + 1]] ?? 2)
    if (width === 10 && (value.codePointAt(at) as number) > 0xffff) at++
    from += width
    line += Number(isBreak)
    column = isBreak ? 1 : column + width
    if (isBreak || width > 1) runs.push({ at: at + 1, line, column })
  }
  return runs
}

export function parseTurtle(text: string, file: string, baseIri: string): ParsedFile {
  const prefixes: Record<string, string> = {}
  const tokens: Token[] = []
  const placeOf = (token?: Token): Place => ({
    file,
    line: token?.line ?? 1,
    column: (token?.start ?? 0) + 1,
  })

  // Quads carry no position, so each term is noted with the token that was being read when it was made.
  const tokenOf = new Map<unknown, Token | undefined>()
  const noting =
    <Args extends unknown[], Made>(make: (...args: Args) => Made, back = () => 1) =>
    (...args: Args) => {
      const term = make(...args)
      tokenOf.set(term, tokens.at(-back()))
      return term
    }
  const factory = {
    ...DataFactory,
    namedNode: noting(DataFactory.namedNode),
    blankNode: noting(DataFactory.blankNode),
    literal: noting(DataFactory.literal, () => (tokens.at(-1)?.type === 'literal' ? 1 : 2)),
  } as typeof DataFactory

  const lineStarts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)]

  function textRunsOf(object: N3Term): TextRun[] | undefined {
    const token = tokenOf.get(object)
    if (token?.type !== 'literal') return undefined
    return runsOf(object.value, text, lineStarts[token.line - 1] + token.start, placeOf(token))
  }

  try {
    const parser = new Parser({ format: 'text/turtle', baseIRI: baseIri, factory }) as unknown as TokenParser
    const quads = parser.parse(text, {
      onToken: (token) => tokens.push(token),
      onPrefix(name, iri) {
        prefixes[name] = iri.value
      },
    })
    const statements = quads.map(({ subject, predicate, object }) => ({
      subject: toTerm(subject).value,
      predicate: predicate.value,
      object: toTerm(object),
      place: placeOf(predicate.value.startsWith(RDF) ? tokenOf.get(object) : tokenOf.get(predicate)),
      textRuns: textRunsOf(object),
    }))
    return { statements, prefixes }
  } catch (error) {
    throw new ModelError([{ file, ...explainSyntax(error as ParseError, text, tokens) }])
  }
}

interface ParseError extends Error {
  readonly context?: { token?: Token; previousToken?: Token; line?: number }
}

function explainSyntax({ message, context }: ParseError, text: string, tokens: readonly Token[]) {
  const { token, line = 1 } = context ?? {}
  const previousToken = token ? tokens[tokens.lastIndexOf(token) - 1] : context?.previousToken
  const problem = message.replace(/ on line \d+\.?$/, '')
  const prefix = problem.match(/^Undefined prefix "(.*):"/)?.[1]
  if (prefix !== undefined) {
    const namespace = (PREFIXES as Record<string, string>)[prefix] ?? 'urn:example:'
    const advice = `the prefix ${prefix}: is not declared. Add "@prefix ${prefix}: <${namespace}> ." at the top`
    return { line, column: (token?.start ?? 0) + 1, message: advice }
  }
  if (!token) {
    const word = problem.match(/^Unexpected "(.*)"$/s)?.[1] ?? ''
    const from = previousToken?.line === line ? previousToken.end : 0
    const column = Math.max(0, text.split(/\r\n?|\n/)[line - 1]?.indexOf(word, from) ?? 0) + 1
    // The word is left out of the message, since it may be a password that lacks its quotes.
    return {
      line,
      column,
      message: 'this is not Turtle. Text needs straight "quotes", and a term its prefix',
    }
  }
  // After a ";" too many, the next subject and predicate pass for a predicate and its object.
  const recent = tokens.slice(0, tokens.lastIndexOf(token)).slice(-3)
  const at = recent.findLastIndex(({ type }) => type === ';')
  const [semicolon, subject] = [recent[at], recent[at + 1]]
  if (semicolon && subject?.start === 0 && token.start > 0) {
    const advice = `this ";" should be a ".", if line ${subject.line} starts a new description`
    return { line: semicolon.line, column: semicolon.start + 1, message: advice }
  }
  // What is missing is missing after the last good token, which may be lines above.
  if (previousToken && (token.type === 'eof' || problem.startsWith('Expected punctuation'))) {
    const advice =
      'something is missing here: ";" goes between statements, "." after the last, and each "[" and "(" is closed'
    return { line: previousToken.line, column: previousToken.end + 1, message: advice }
  }
  const advice = `this is not Turtle (${problem.replace(/"".*/s, '…')}). Check the punctuation just before it`
  return { line: token.line, column: token.start + 1, message: advice }
}

export const countComments = (turtle: string): number =>
  [
    ...turtle.matchAll(
      /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|<[^>\s]*>|\\.|#.*/g,
    ),
  ].filter(([token]) => token.startsWith('#')).length

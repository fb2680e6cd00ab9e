// Reads the text of a formula into a tree. It is never run as code.

import type { Scalar } from '../core/schema.ts'
import { show } from '../core/text.ts'

/** `at` counts characters from 0. */
export type Syntax = { readonly at: number } & (
  | { readonly literal: Scalar; readonly unit?: string }
  | { readonly name: string; readonly isQuoted?: boolean }
  | { readonly operator: string; readonly operands: readonly Syntax[] }
)

export type Name = Extract<Syntax, { name: string }>

export class FormulaError extends Error {
  readonly at: number

  constructor({ at }: { at: number }, message: string) {
    super(message)
    this.at = at
  }
}

const KINDS = ['number', 'name', 'quoted', 'text', 'unit'] as const

interface Token {
  readonly at: number
  readonly text: string
  readonly kind?: (typeof KINDS)[number]
}

const MOST_TOKENS = 1000
const TOKEN =
  /(?<number>0x[\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)|(?<name>[\p{L}_](?:[\p{L}\p{M}\p{N}_.]|\[\d+\])*)|(?<quoted>'[^']+'|`[^`]+`)|(?<text>"[^"]*(?:""[^"]*)*")|(?<unit>\[[^[\]]*\])|[<>=!]=|<>|\S/giu
const COMPARISONS = ['<', '<=', '>', '>=', '==', '!=']
/** What other languages write, and what this one does. */
const INSTEAD = new Map(
  Object.entries({ '=': '==', '<>': '!=', '&': 'and', '|': 'or', '!': 'not', '^': 'pow(a, b)' })
    .concat(['and', 'or', 'not'].map((word) => [word.toUpperCase(), word]))
    .concat([['?', 'if(test, then, else)']]),
)

function tokensOf(text: string): Token[] {
  const tokens: Token[] = []
  for (const { index: at, 0: found, groups } of text.matchAll(TOKEN)) {
    if (tokens.length === MOST_TOKENS)
      throw new FormulaError({ at }, `over ${MOST_TOKENS} parts. Move some into a hidden property`)
    tokens.push({ at, text: found, kind: KINDS.find((kind) => groups?.[kind]) })
  }
  return [...tokens, { at: text.length, text: '' }]
}

function unexpected(token: Token, wanted: string): FormulaError {
  if (token.text === '"') return new FormulaError(token, 'this text has no closing quote')
  if (token.kind === 'unit') return new FormulaError(token, 'only a number takes a unit, as in 80[DEG_F]')
  const found = token.text ? `not ${show(token.text)}` : 'but it ends'
  const advice = INSTEAD.has(token.text) ? `. Write ${INSTEAD.get(token.text)}` : ''
  return new FormulaError(token, `${wanted} should follow, ${found}${advice}`)
}

function numberIn(text: string): number | bigint {
  const number = Number(text)
  return /^(\d+|0x.*)$/i.test(text) && !Number.isSafeInteger(number) ? BigInt(text) : number
}

/** No word is reserved: one is an operator or a function only where a property's name could not stand. */
class Parser {
  private readonly tokens: Token[]

  constructor(text: string) {
    this.tokens = tokensOf(text)
  }

  whole(): Syntax {
    const syntax = this.either()
    this.expect('', 'an operator')
    return syntax
  }

  private take(...texts: string[]): Token | undefined {
    return texts.includes(this.tokens[0].text) ? this.tokens.shift() : undefined
  }

  private expect(text: string, wanted: string): void {
    if (!this.take(text)) throw unexpected(this.tokens[0], wanted)
  }

  private chain(operators: string[], operand: () => Syntax): Syntax {
    let left = operand()
    for (let token = this.take(...operators); token; token = this.take(...operators))
      left = { at: token.at, operator: token.text, operands: [left, operand()] }
    return left
  }

  private either = (): Syntax => this.chain(['or'], this.both)

  private both = (): Syntax => this.chain(['and'], this.negation)

  private negation = (): Syntax => {
    const [{ at, text }, next] = this.tokens
    const isOperator = text === 'not' && (next.text === '(' || (next.kind && !/^(and|or)$/.test(next.text)))
    if (!isOperator) return this.comparison()
    this.tokens.shift()
    return { at, operator: text, operands: [this.negation()] }
  }

  private comparison(): Syntax {
    const left = this.sum()
    const token = this.take(...COMPARISONS)
    if (!token) return left
    const operands = [left, this.sum()]
    const further = this.take(...COMPARISONS)
    if (further) throw new FormulaError(further, 'comparisons do not chain. Write a < b and b < c')
    return { at: token.at, operator: token.text, operands }
  }

  private sum = (): Syntax => this.chain(['+', '-'], this.product)

  private product = (): Syntax => this.chain(['*', '/', '%'], this.factor)

  private factor = (): Syntax => {
    const token = this.tokens.shift() as Token
    const { at, text, kind } = token
    if (kind === 'number') return { at, literal: numberIn(text), unit: this.unit() }
    if (kind === 'text') return { at, literal: text.slice(1, -1).replaceAll('""', '"') }
    if (kind === 'quoted') return { at, name: text.slice(1, -1), isQuoted: true }
    if (kind === 'name') return this.take('(') ? this.call(token) : { at, name: text }
    if (text === '+') return this.factor()
    if (text === '-') return this.negative(token)
    if (text !== '(') throw unexpected(token, 'a name, a number or "("')
    const inner = this.either()
    this.expect(')', '")" or an operator')
    return inner
  }

  private unit(): string | undefined {
    if (this.tokens[0].kind !== 'unit') return undefined
    return (this.tokens.shift() as Token).text
      .slice(1, -1)
      .trim()
      .replace(/^unit:/, '')
  }

  /** The sign belongs to a number: -5[DEG_C] is not the opposite of 278 K. */
  private negative({ at }: Token): Syntax {
    const operand = this.factor()
    if ('literal' in operand && typeof operand.literal !== 'string')
      return { ...operand, at, literal: -(operand.literal as number) }
    return { at, operator: '*', operands: [{ at, literal: -1 }, operand] }
  }

  private call({ at, text }: Token): Syntax {
    const operands = [this.either()]
    while (this.take(',')) operands.push(this.either())
    this.expect(')', '")" or an operator')
    return { at, operator: text, operands }
  }
}

/** Throws a `FormulaError`. */
export const parseFormula = (text: string): Syntax => new Parser(text).whole()

export const namesIn = (syntax: Syntax): Name[] =>
  'name' in syntax ? [syntax] : 'operands' in syntax ? syntax.operands.flatMap(namesIn) : []

/** Without the blanks that mean nothing. Saved state knows a formula by this. */
export const compacted = (text: string): string =>
  tokensOf(text)
    .map((token) => (token.kind === 'text' ? token.text : token.text.replace(/\s+/g, '')))
    .join('')

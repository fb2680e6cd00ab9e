// Reads the text of sc:compute into a tree. It is never run as code.

import { show } from '../../core/text.ts'
import type { Operator } from './agent.ts'

/** `at` counts characters from 0. */
export type Syntax = { readonly at: number } & (
  | { readonly number: number }
  | { readonly name: string }
  | { readonly operator: Operator; readonly operands: readonly Syntax[] }
)

export class ExpressionError extends Error {
  readonly at: number

  constructor({ at }: { at: number }, message: string) {
    super(message)
    this.at = at
  }
}

interface Token {
  readonly at: number
  readonly text: string
  readonly kind?: 'number' | 'name' | 'quoted'
}

const MOST_TOKENS = 1000
const TOKEN =
  /(?<number>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)|(?<name>[\p{L}_](?:[\p{L}\p{M}\p{N}_.]|\[\d+\])*)|(?<quoted>'[^']+'|`[^`]+`)|\S/giu
const FUNCTIONS = new Map<string, 'one value' | 'two or more values'>([
  ['abs', 'one value'],
  ['sqrt', 'one value'],
  ['min', 'two or more values'],
  ['max', 'two or more values'],
])

function tokensOf(text: string): Token[] {
  const tokens = [...text.matchAll(TOKEN)].map((match) => ({
    at: match.index,
    text: match[0],
    kind: (['number', 'name', 'quoted'] as const).find((kind) => match.groups?.[kind]),
  }))
  if (tokens.length > MOST_TOKENS)
    throw new ExpressionError(
      tokens[MOST_TOKENS],
      `over ${MOST_TOKENS} parts. Move some into a hidden property`,
    )
  return [...tokens, { at: text.length, text: '' }]
}

function unexpected(token: Token, wanted: string): ExpressionError {
  const found = token.text ? `not ${show(token.text)}` : 'but it ends'
  return new ExpressionError(token, `${wanted} should follow, ${found}`)
}

class Parser {
  private readonly tokens: Token[]

  constructor(text: string) {
    this.tokens = tokensOf(text)
  }

  whole(): Syntax {
    const syntax = this.sum()
    this.expect('', 'one of + - * /')
    return syntax
  }

  private take(...texts: string[]): Token | undefined {
    return texts.includes(this.tokens[0].text) ? this.tokens.shift() : undefined
  }

  private expect(text: string, wanted: string): void {
    if (!this.take(text)) throw unexpected(this.tokens[0], wanted)
  }

  private chain(operators: Operator[], operand: () => Syntax): Syntax {
    let left = operand()
    for (let token = this.take(...operators); token; token = this.take(...operators))
      left = { at: token.at, operator: token.text as Operator, operands: [left, operand()] }
    return left
  }

  private sum = (): Syntax => this.chain(['+', '-'], this.product)

  private product = (): Syntax => this.chain(['*', '/'], this.factor)

  private factor = (): Syntax => {
    const token = this.tokens.shift() as Token
    const { at, text, kind } = token
    if (kind === 'number') return { at, number: Number(text) }
    if (kind === 'quoted') return { at, name: text.slice(1, -1) }
    if (kind === 'name') return this.take('(') ? this.call(token) : { at, name: text }
    if (text === '+') return this.factor()
    if (text === '-') return { at, operator: '*', operands: [{ at, number: -1 }, this.factor()] }
    if (text !== '(') throw unexpected(token, 'a name, a number or "("')
    const inner = this.sum()
    this.expect(')', '")" or one of + - * /')
    return inner
  }

  private call(token: Token): Syntax {
    const { at, text } = token
    const takes = FUNCTIONS.get(text)
    if (!takes)
      throw new ExpressionError(token, `${show(text)} is no function. There are abs, min, max and sqrt`)
    const operands = [this.sum()]
    while (this.take(',')) operands.push(this.sum())
    this.expect(')', '")" or one of + - * /')
    if ((operands.length === 1) !== (takes === 'one value'))
      throw new ExpressionError(token, `${text} takes ${takes}`)
    const operator = text as Operator
    if (operands.length === 1) return { at, operator, operands }
    return operands.reduce((a, b) => ({ at, operator, operands: [a, b] }))
  }
}

/** Throws an `ExpressionError`. */
export const parseExpression = (text: string): Syntax => new Parser(text).whole()

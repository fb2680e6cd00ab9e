// What the steps that take a formula share: its operands, its facts, and findings at its characters.

import { Unusable } from '../../core/errors.ts'
import { type Fact, fact } from '../../core/facts.ts'
import type { Settings } from '../../core/settings.ts'
import { type Operands, takesMissing } from '../../formulas/check.ts'
import {
  compacted,
  FormulaError,
  type Name,
  namesIn,
  parseFormula,
  type Syntax,
} from '../../formulas/parse.ts'
import type { Binding } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import type { Read } from '../../plan/step.ts'
import { makeNumeric } from '../convert/index.ts'
import { nullInvalid } from '../filter/index.ts'

/** An operand has its finding already. */
class Unplanned extends Error {}

/** The formula that a term of a node states. */
export class StatedFormula {
  /** The sensor's values that it reads, once it has been planned. */
  readonly operands = new Set<Binding>()
  private readonly draft: Draft
  private readonly node: Settings
  private readonly term: string
  private readonly text: string

  constructor(draft: Draft, node: Settings, term: string) {
    this.draft = draft
    this.node = node
    this.term = term
    this.text = (node[term as keyof Settings] as string | undefined) ?? ''
  }

  get oneLine(): string {
    return this.text.trim().replace(/\s*\n\s*/g, ' ')
  }

  get facts(): Fact[] {
    return fact(this.term, compacted(this.text), this.node.stated.terms[this.term])
  }

  get reads(): Read[] {
    try {
      return namesIn(parseFormula(this.text)).map((name) => ({
        name: name.name,
        refuse: (why) => this.report(new FormulaError(name, why)),
      }))
    } catch (error) {
      // It is reported when the formula is planned.
      if (error instanceof FormulaError) return []
      throw error
    }
  }

  /** Gives what `check` makes of it, or notes why that cannot be. */
  parse<Result>(check: (syntax: Syntax) => Result): Result | undefined {
    try {
      return this.text ? check(parseFormula(this.text)) : undefined
    } catch (error) {
      if (error instanceof FormulaError) this.report(error)
      else if (!(error instanceof Unplanned)) throw error
      return undefined
    }
  }

  /** As `parse`, for a formula over the sensor's own values. */
  plan<Result>(check: (syntax: Syntax, operands: Operands) => Result): Result | undefined {
    const { draft } = this
    return this.parse((syntax) => {
      const result = check(syntax, {
        has: (name) => !(draft.findValue(name) instanceof Unusable),
        leafOf: (name) => this.operandNamed(name).leaf,
        makeNumeric: (name) => makeNumeric(draft, this.operandNamed(name)),
        warn: (message) => draft.problems.warn(this.node, this.term, message),
      })
      if (takesMissing(syntax)) nullInvalid(draft, [...this.operands])
      return result
    })
  }

  private operandNamed(syntax: Name): Binding {
    const found = this.draft.findValue(syntax.name)
    if (!found) throw new Unplanned()
    if (found instanceof Unusable) throw whyUnknown(syntax, found.why)
    this.operands.add(found)
    return found
  }

  private report({ at, message }: FormulaError): void {
    const { draft, node, term } = this
    const cause = node.stated.terms[term]
    const run = cause?.textRuns?.findLast((each) => each.at <= at)
    if (cause && run)
      draft.problems.addAt(
        { ...cause, line: run.line, column: run.column + at - run.at },
        `sc:${term}: ${message}`,
      )
    else draft.problems.add(node, term, `sc:${term}, at character ${at + 1}: ${message}`)
  }
}

export const whyUnknown = (name: Name, why: string) =>
  new FormulaError(name, name.isQuoted ? `text goes in double quotes, and ${why}` : why)

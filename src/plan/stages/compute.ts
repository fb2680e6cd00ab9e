import { Unusable } from '../../core/errors.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import type { SensorProperty } from '../../model/model.ts'
import { ExpressionError, parseExpression, type Syntax } from '../compute/parse.ts'
import { isTemperatureDifference, operandOf, publishedIn, quantityOf } from '../compute/quantity.ts'
import { type Binding, comesLater, type Draft } from '../draft.ts'
import { AS_READ, planValuesOf } from './values.ts'

/** An operand has its finding already. */
class Unplanned extends Error {}

/** Plans each computed value after those that it takes. */
class ComputePlanner {
  private readonly states = new Map<Binding, 'begun' | 'planned' | 'failed'>()
  private readonly draft: Draft

  constructor(draft: Draft) {
    this.draft = draft
  }

  plan(binding: Binding): void {
    const { property } = binding
    if (property?.compute === undefined || this.states.has(binding)) return
    this.states.set(binding, 'begun')
    try {
      this.compute(binding, property, property.compute)
      this.states.set(binding, 'planned')
    } catch (error) {
      this.states.set(binding, 'failed')
      if (error instanceof ExpressionError) this.report(property, error)
      else if (!(error instanceof Unplanned)) throw error
    }
  }

  private compute(binding: Binding, property: SensorProperty, text: string): void {
    const { draft } = this
    const { name, column } = binding
    if (property.stated.terms.unit && !property.unit) throw new Unplanned()
    const result = quantityOf(parseExpression(text), (syntax) =>
      operandOf(this.operand(binding, syntax).leaf),
    )
    const difference = property.difference ?? (isTemperatureDifference(result) || undefined)
    const expression = publishedIn(result, property.unit, property.difference)
    binding.leaf = { ...binding.leaf, unit: property.unit, difference }
    draft.steps.push({ kind: 'compute', name, column, expression })
    const unit = property.unit ? `, in unit:${property.unit}` : ''
    draft.note('compute', `${name} = ${text.replace(/\s+/g, ' ')}${unit}`, causesOf(property, 'compute'))
    planValuesOf(draft, [binding], property.delta && AS_READ)
  }

  private operand(of: Binding, syntax: Syntax & { name: string }): Binding {
    const { draft } = this
    const refuse = (why: string) => new ExpressionError(syntax, `${show(syntax.name)} ${why}`)
    const found = draft.findValue(syntax.name)
    if (!found) throw new Unplanned()
    if (found instanceof Unusable) throw new ExpressionError(syntax, found.why)
    if (this.states.get(found) === 'begun') throw refuse('would be computed from itself')
    if (comesLater(found))
      throw refuse('is known only after values are computed. Compute with it in a second sensor')
    this.plan(found)
    if (this.states.get(found) === 'failed') throw new Unplanned()

    const { name, column, leaf } = found
    if (leaf.type === 'string') throw refuse('is text. Give it a numeric sc:runtimeType')
    if (leaf.type === 'any') {
      draft.steps.push({ kind: 'cast', casts: [{ name, column, from: 'any', to: 'double' }] })
      found.leaf = { ...leaf, type: 'double' }
    }
    of.operands = [...new Set([...(of.operands ?? []), found, ...(found.operands ?? [])])]
    return found
  }

  private report(property: SensorProperty, { at, message }: ExpressionError): void {
    const { problems } = this.draft
    const start = property.stated.terms.compute?.textStart
    if (start) problems.addAt({ ...start, column: start.column + at }, `sc:compute: ${message}`)
    else problems.add(property, 'compute', `sc:compute, at character ${at + 1}: ${message}`)
  }
}

export function planComputed(draft: Draft): void {
  const planner = new ComputePlanner(draft)
  for (const binding of draft.bindings) {
    planner.plan(binding)
    if (binding.property?.functionality === 'Timestamp')
      draft.problems.noEffect(binding.property, ['compute'], 'on a timestamp, which must come from the data')
  }
}

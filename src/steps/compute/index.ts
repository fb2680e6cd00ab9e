import { Unusable } from '../../core/errors.ts'
import { fact, termFacts } from '../../core/facts.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import type { SensorProperty } from '../../model/model.ts'
import type { Binding, Described } from '../../plan/binding.ts'
import { giveUp } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { valueFacts, withFacts } from '../../plan/identity.ts'
import type { Read, StepDefinition } from '../../plan/step.ts'
import { AS_READ, planValuesOf } from '../convert/index.ts'
import { testValues } from '../filter/index.ts'
import type { ComputeStep } from './agent.ts'
import { createComputeAgent } from './agent.ts'
import { ExpressionError, parseExpression, type Syntax } from './parse.ts'
import {
  isTemperatureDifference,
  isTemperatureScaledInKelvin,
  operandOf,
  publishedIn,
  quantityOf,
} from './quantity.ts'

declare module '../../model/model.ts' {
  interface SensorProperty {
    readonly compute?: string
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    compute: ComputeStep
  }
}

/** An operand has its finding already. */
class Unplanned extends Error {}

function report({ problems }: Draft, property: SensorProperty, { at, message }: ExpressionError): void {
  const start = property.stated.terms.compute?.textStart
  if (start) problems.addAt({ ...start, column: start.column + at }, `sc:compute: ${message}`)
  else problems.add(property, 'compute', `sc:compute, at character ${at + 1}: ${message}`)
}

const namesIn = (syntax: Syntax): (Syntax & { name: string })[] =>
  'name' in syntax ? [syntax] : 'operands' in syntax ? syntax.operands.flatMap(namesIn) : []

function readsOfFormula(draft: Draft, property: SensorProperty): Read[] {
  try {
    return namesIn(parseExpression(property.compute ?? '')).map((syntax) => ({
      name: syntax.name,
      refuse: (why) => report(draft, property, new ExpressionError(syntax, why)),
    }))
  } catch (error) {
    // It is reported when the value is planned.
    if (error instanceof ExpressionError) return []
    throw error
  }
}

function operandNamed(draft: Draft, syntax: Syntax & { name: string }): Binding {
  const found = draft.findValue(syntax.name)
  if (!found) throw new Unplanned()
  if (found instanceof Unusable) throw new ExpressionError(syntax, found.why)
  const { name, column, leaf } = found
  if (leaf.type === 'string')
    throw new ExpressionError(syntax, `${show(syntax.name)} is text. Give it a numeric sc:runtimeType`)
  if (leaf.type === 'any') {
    draft.steps.push({
      kind: 'cast',
      casts: [{ name, column, from: 'any', to: 'double', takesTruth: true, isRequired: leaf.required }],
    })
    found.leaf = { ...leaf, type: 'double' }
  }
  return found
}

function planFormula(draft: Draft, binding: Described): void {
  const { name, column, property } = binding
  const { compute: text, unit, stated } = property
  if (text === undefined || (stated.terms.unit && !unit)) throw new Unplanned()
  const operands = new Set<Binding>()
  const result = quantityOf(parseExpression(text), (syntax) => {
    const operand = operandNamed(draft, syntax)
    operands.add(operand)
    return operandOf(operand.leaf)
  })
  const difference = property.difference ?? (isTemperatureDifference(result) || undefined)
  const expression = publishedIn(result, unit, property.difference)
  if (isTemperatureScaledInKelvin(result)) {
    const message = `${name} multiplies an absolute temperature, which is taken in kelvin: 20 °C times 1.02 gives 25.9 °C. For a gain on the reading, use sc:scale on the raw property`
    draft.problems.warn(property, 'compute', message)
  }
  binding.operands = [...new Set([...operands].flatMap((operand) => [operand, ...(operand.operands ?? [])]))]
  binding.leaf = withFacts(
    { ...binding.leaf, unit, difference },
    fact('compute', text.replace(/\s+/g, ''), stated.terms.compute),
    termFacts(property, 'unit'),
    ...[...operands].map(valueFacts),
  )
  draft.steps.push({ kind: 'compute', name, column, expression })
  const inUnit = unit ? `, in unit:${unit}` : ''
  draft.note('compute', `${name} = ${text.replace(/\s+/g, ' ')}${inUnit}`, causesOf(property, 'compute'))
  planValuesOf(draft, [binding], property.delta && AS_READ)
  testValues(draft, [binding])
}

function planFormulas(draft: Draft, ready: readonly Described[]): void {
  for (const binding of ready) {
    if (binding.property.functionality === 'Timestamp')
      draft.problems.noEffect(binding.property, ['compute'], 'on a timestamp, which must come from the data')
    try {
      planFormula(draft, binding)
    } catch (error) {
      giveUp(binding)
      if (error instanceof ExpressionError) report(draft, binding.property, error)
      else if (!(error instanceof Unplanned)) throw error
    }
  }
}

export const computeStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  values: {
    term: 'compute',
    placeholder: () => ({ depth: 0, type: 'double' }),
    reads: readsOfFormula,
    plan: planFormulas,
  },
  operators: { compute: { create: createComputeAgent } },
}

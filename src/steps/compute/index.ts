import { termFacts } from '../../core/facts.ts'
import { isNumeric } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { checkValue } from '../../formulas/check.ts'
import { isTemperatureDifference, isTemperatureScaledInKelvin } from '../../formulas/quantity.ts'
import type { Described } from '../../plan/binding.ts'
import { giveUp } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import { valueFacts, withFacts } from '../../plan/identity.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { AS_READ, planValuesOf } from '../convert/index.ts'
import { testValues } from '../filter/index.ts'
import type { ComputeStep } from './agent.ts'
import { createComputeAgent } from './agent.ts'
import { StatedFormula } from './formula.ts'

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

function planFormula(draft: Draft, binding: Described): void {
  const { name, column, property } = binding
  const { unit, stated } = property
  const { problems } = draft
  if (property.functionality === 'Timestamp')
    problems.noEffect(property, ['compute'], 'on a timestamp, which must come from the data')
  const source = new StatedFormula(draft, property, 'compute')
  const isReadable = unit || !stated.terms.unit
  const checked = isReadable && source.plan((syntax, operands) => checkValue(syntax, operands, property))
  if (!checked) {
    giveUp(binding)
    return
  }
  const { formula, measure } = checked
  const difference = property.difference ?? (isTemperatureDifference(measure) || undefined)
  if (isTemperatureScaledInKelvin(measure)) {
    const message = `${name} multiplies an absolute temperature, which is taken in kelvin: 20 °C times 1.02 gives 25.9 °C. For a gain on the reading, use sc:scale on its property`
    problems.warn(property, 'compute', message)
  }
  if (property.delta && !isNumeric(formula.type))
    problems.add(property, 'delta', `sc:delta takes a number, and this formula gives an xsd:${formula.type}`)
  const operands = [...source.operands]
  binding.operands = [...new Set(operands.flatMap((operand) => [operand, ...(operand.operands ?? [])]))]
  binding.leaf = withFacts(
    { ...binding.leaf, type: formula.type, unit, difference },
    source.facts,
    termFacts(property, 'unit'),
    ...operands.map(valueFacts),
  )
  draft.steps.push({ kind: 'compute', name, column, formula })
  const typed = unit ? `, in unit:${unit}` : formula.type === 'double' ? '' : `, an xsd:${formula.type}`
  draft.note('compute', `${name} = ${source.oneLine}${typed}`, causesOf(property, 'compute'), name)
  planValuesOf(draft, [binding], property.delta && AS_READ)
  testValues(draft, [binding])
}

export const computeStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  values: {
    term: 'compute',
    placeholder: () => ({ depth: 0, type: 'double' }),
    reads: (draft, property) => new StatedFormula(draft, property, 'compute').reads,
    plan(draft, ready) {
      for (const binding of ready) planFormula(draft, binding)
    },
  },
  operators: { compute: { create: createComputeAgent } },
}

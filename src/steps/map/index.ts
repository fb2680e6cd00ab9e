import { Unusable } from '../../core/errors.ts'
import { termFacts } from '../../core/facts.ts'
import type { Scalar, ValueType } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { plural, show } from '../../core/text.ts'
import type { SensorProperty } from '../../model/model.ts'
import type { Binding } from '../../plan/binding.ts'
import type { Draft } from '../../plan/draft.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { CASTS } from '../../scalars/casts.ts'
import { typeOfConstant } from '../structure/binding.ts'
import type { MapStep } from './agent.ts'
import { createMapAgent } from './agent.ts'

declare module '../../model/model.ts' {
  interface SensorProperty {
    readonly map?: readonly Scalar[][]
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    map: MapStep
  }
}

function typeOfWords(words: readonly Scalar[]): ValueType {
  if (words.every((word) => typeof word === 'bigint' || Number.isInteger(word))) return 'integer'
  const [type, ...others] = new Set(words.map(typeOfConstant))
  return others.length === 0 ? type : 'any'
}

function planMap(draft: Draft, binding: Binding, property: SensorProperty, pairs: readonly Scalar[][]): void {
  const { problems } = draft
  const { name, column, leaf } = binding
  if (pairs.length === 0 || pairs.some((pair) => pair.length !== 2)) {
    problems.add(property, 'map', 'sc:map takes pairs of a code and a word, as in ( ( 0 "off" ) ( 1 "on" ) )')
    return
  }
  const typed = (value: Scalar, type: ValueType, term: string) => {
    const cast = CASTS[type](value)
    if (!(cast instanceof Unusable)) return cast
    return problems.add(property, term, `in sc:${term}, ${show(value)} ${cast.why}`) ?? value
  }
  const words = [
    ...pairs.map(([, word]) => word),
    ...(property.default === undefined ? [] : [property.default]),
  ]
  const type = property.runtimeType ?? typeOfWords(words)
  const entries = pairs.map(
    ([code, word]) => [typed(code, leaf.type, 'map'), typed(word, type, 'map')] as const,
  )
  const codes = new Set<string>()
  for (const [code] of entries) {
    if (codes.has(`${code}`))
      problems.add(property, 'map', `the code ${show(code)} is in sc:map twice. Keep one`)
    codes.add(`${code}`)
  }
  const otherwise = property.default === undefined ? null : typed(property.default, type, 'default')
  const facts = [...(leaf.facts ?? []), ...termFacts(property, 'map', 'default')]
  binding.leaf = { kind: 'leaf', column, depth: leaf.depth, type, facts }
  draft.steps.push({ kind: 'map', name, column, entries, otherwise })
  const text = `${name}: ${plural(entries.length, 'code')}, and any other gives ${show(otherwise)}`
  draft.note('map', text, causesOf(property, 'map', 'default'), name)
}

function planMaps(draft: Draft): void {
  for (const binding of draft.bindings) {
    const { property, from } = binding
    if (!property?.map) continue
    if (from && property.functionality !== 'Timestamp') planMap(draft, binding, property, property.map)
    else draft.problems.noEffect(property, ['map'], 'here: it takes a code that is read from the source')
  }
}

export const mapStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  leafTerms: ['map'],
  read: planMaps,
  operators: { map: { create: (step, { outcomes }) => createMapAgent(step, outcomes) } },
}

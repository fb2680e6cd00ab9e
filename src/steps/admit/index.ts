import { Unusable } from '../../core/errors.ts'
import type { Path } from '../../core/schema.ts'
import { formatPath, leavesOf } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { isSound, type Specified } from '../../model/model.ts'
import type { Draft } from '../../plan/draft.ts'
import {
  describeSpecification,
  refuseReferredBounds,
  SPECIFICATION_TERMS,
  specificationOf,
} from '../../plan/specifications.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { follow, rootOf } from '../structure/matching.ts'
import type { AdmitStep, Condition, RequireStep } from './agent.ts'
import { createAdmitAgent, createRequireAgent } from './agent.ts'
import { formulaCondition, selectSeries } from './selection.ts'

export interface Selection extends Specified {
  readonly from?: Path
  readonly when?: string
  readonly required?: boolean
}

declare module '../../model/model.ts' {
  interface Sensor {
    readonly where: readonly Selection[]
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    admit: AdmitStep
    require: RequireStep
  }
}

function conditionOf(draft: Draft, where: Selection): Condition | undefined {
  const { upstream, problems } = draft
  if (where.stated.terms.when) {
    problems.noEffect(
      where,
      ['from', 'required', ...SPECIFICATION_TERMS],
      'beside sc:when. Give it a sc:where of its own',
    )
    return formulaCondition(draft, where)
  }
  if (!where.from) {
    if (problems.isMisread(where)) return undefined
    return problems.add(
      where,
      undefined,
      'sc:where needs sc:from, the source property to test, or a formula in sc:when',
    )
  }
  const found = follow(rootOf(upstream.shape), where.from)
  if (found instanceof Unusable) return problems.add(where, 'from', found.why)
  const { shape, picks } = found
  const leaves = leavesOf(shape)
  const hasSpecification = SPECIFICATION_TERMS.some((term) => where.stated.terms[term])
  if (shape.kind !== 'leaf' && hasSpecification)
    return problems.add(where, 'from', 'of a structure or a list, sc:where can only ask sc:required true')
  if (!hasSpecification && !where.required && !problems.isMisread(where))
    problems.add(where, undefined, 'sc:where needs a condition, such as sc:oneOf or sc:required true')
  refuseReferredBounds(where, problems)
  const [rule] = specificationOf(where, leaves[0], problems)
  const specification = rule?.specification ?? {}
  const text = `only records whose ${formatPath(where.from)} ${describeSpecification(specification, leaves[0])}`
  draft.note('where', text, rule?.because ?? causesOf(where, 'required'))
  if (specification.oneOf?.length === 1)
    selectSeries(draft, found, specification.oneOf[0], where.stated.terms.oneOf)
  return { sources: leaves.map(({ column }) => ({ from: column, picks })), specification }
}

/** Calibration, `sc:where`, and the rejection of records that the decoder found flawed. */
function planAdmission(draft: Draft): void {
  const { sensor, upstream } = draft
  const calibrations = upstream.raw?.calibrations ?? []
  if (calibrations.length > 0) {
    draft.steps.push({ kind: 'unit', adjustments: calibrations.map(({ adjustment }) => adjustment) })
    draft.notes.push(...calibrations.map(({ note }) => note))
  }

  const conditions = sensor.where.filter(isSound).flatMap((where) => conditionOf(draft, where) ?? [])
  draft.steps.push({ kind: 'admit', conditions })
}

export const admitStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  read: planAdmission,
  operators: {
    admit: { create: (step, { outcomes }) => createAdmitAgent(step, outcomes) },
    require: { create: (step, { outcomes }) => createRequireAgent(step, outcomes) },
  },
}

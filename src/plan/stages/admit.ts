import type { Condition } from '../../agents/admission.ts'
import { Unusable } from '../../core/errors.ts'
import { formatPath, leavesOf } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { isSound, type Sensor } from '../../model/model.ts'
import type { Draft } from '../draft.ts'
import { describeSpecification, SPECIFICATION_TERMS, specificationOf } from '../specifications.ts'
import { follow, rootOf } from '../structure/matching.ts'

function conditionOf(draft: Draft, where: Sensor['where'][number]): Condition | undefined {
  const { upstream, problems } = draft
  const found = follow(rootOf(upstream.shape), where.from)
  if (found instanceof Unusable) return problems.add(where, 'from', found.why)
  const { shape, picks } = found
  const leaves = leavesOf(shape)
  const hasSpecification = SPECIFICATION_TERMS.some((term) => where.stated.terms[term])
  if (shape.kind !== 'leaf' && hasSpecification)
    return problems.add(where, 'from', 'of a structure or a list, sc:where can only ask sc:required true')
  if (!hasSpecification && !where.required && !problems.isMisread(where))
    problems.add(where, undefined, 'sc:where needs a condition, such as sc:oneOf or sc:required true')
  const [rule] = specificationOf(where, leaves[0], problems)
  const specification = rule?.specification ?? {}
  const text = `only records whose ${formatPath(where.from)} ${describeSpecification(specification, leaves[0])}`
  draft.note('where', text, rule?.because ?? causesOf(where, 'required'))
  return { sources: leaves.map(({ column }) => ({ from: column, picks })), specification }
}

/** Calibration, `sc:where`, and the rejection of records that the decoder found flawed. */
export function planAdmission(draft: Draft): void {
  const { sensor, upstream } = draft
  const calibrations = upstream.raw?.calibrations ?? []
  if (calibrations.length > 0) {
    draft.steps.push({ kind: 'unit', adjustments: calibrations.map(({ adjustment }) => adjustment) })
    draft.notes.push(...calibrations.map(({ note }) => note))
  }

  const conditions = sensor.where.filter(isSound).flatMap((where) => conditionOf(draft, where) ?? [])
  draft.steps.push({ kind: 'admit', conditions })
}

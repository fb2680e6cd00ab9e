import { Unusable } from '../../core/errors.ts'
import { formatPath } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { isSound } from '../../model/model.ts'
import type { Draft } from '../draft.ts'
import { follow } from '../matching.ts'
import { describeSpecification, specificationOf } from '../specifications.ts'

/** Calibration, `sc:where`, and the rejection of records that the decoder found flawed. */
export function planAdmission(draft: Draft): void {
  const { sensor, upstream, problems } = draft
  const calibrations = upstream.raw?.calibrations ?? []
  if (calibrations.length > 0) {
    draft.steps.push({ kind: 'unit', adjustments: calibrations.map(({ adjustment }) => adjustment) })
    draft.notes.push(...calibrations.map(({ note }) => note))
  }

  const conditions = sensor.where.filter(isSound).flatMap((where) => {
    const found = follow({ shape: upstream.shape, path: [], picks: [] }, where.from)
    if (found instanceof Unusable) return problems.add(where, 'from', found.why) ?? []
    const { shape, picks } = found
    if (shape.kind !== 'leaf')
      return problems.add(where, 'from', 'sc:where tests one value, not a structure or list') ?? []
    const [rule] = specificationOf(where, shape, problems)
    if (!rule && !where.required)
      problems.add(where, undefined, 'sc:where needs a condition, such as sc:oneOf or sc:required true')
    const specification = rule?.specification ?? {}
    const text = `only records whose ${formatPath(where.from)} ${describeSpecification(specification, shape)}`
    draft.note('where', text, rule?.because ?? causesOf(where, 'required'))
    return { source: { from: shape.column, picks }, specification }
  })
  draft.steps.push({ kind: 'admit', conditions })
}

// A formula over the source's properties, as the condition of sc:where.

import { Unusable } from '../../core/errors.ts'
import { fact } from '../../core/facts.ts'
import { formatPath, type Leaf, leavesByPath, leavesOf, parsePath, type Scalar } from '../../core/schema.ts'
import { type Cause, causesOf, type Settings } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import { checkCondition } from '../../formulas/check.ts'
import { FormulaError, type Name, type Syntax } from '../../formulas/parse.ts'
import { findByName } from '../../plan/binding.ts'
import type { ColumnSource } from '../../plan/columns.ts'
import type { Draft } from '../../plan/draft.ts'
import { StatedFormula, whyUnknown } from '../compute/formula.ts'
import { depthOf, type Found, follow, rootOf } from '../structure/matching.ts'
import type { Condition } from './agent.ts'

/** Notes that the sensor takes one series out of its source's, so that its state is not used for another. */
export function selectSeries(
  draft: Draft,
  { shape, path, picks }: Found,
  value: Scalar,
  cause?: Cause,
): void {
  if (picks.length === 0) draft.seriesColumns.push(leavesOf(shape)[0].column)
  draft.selectors.push({ name: formatPath(path), facts: fact('is', value, cause) })
}

/** By its name in full, by a nested name that is unique, or by a path such as `position[2]`. */
function find({ upstream: { shape } }: Draft, name: string): Found | Unusable {
  const all = leavesByPath(shape).map(([, path]) => ({ name: formatPath(path), path }))
  return follow(rootOf(shape), findByName(all, name)?.path ?? parsePath(name) ?? [name])
}

function valueNamed(draft: Draft, syntax: Name): Found & { shape: Leaf } {
  const found = find(draft, syntax.name)
  if (found instanceof Unusable) throw whyUnknown(syntax, found.why)
  const { shape, picks } = found
  if (shape.kind !== 'leaf' || depthOf(picks) > 0)
    throw new FormulaError(syntax, `${show(syntax.name)} is no single value`)
  if (draft.upstream.raw?.unitColumns.has(shape.column)) {
    const advice = 'Select in a sensor that reads this one'
    throw new FormulaError(syntax, `the unit of ${show(syntax.name)} comes with each record. ${advice}`)
  }
  return { ...found, shape }
}

/** The parts such as `line == "a"` that must hold for the whole to. */
function equalitiesIn(syntax: Syntax): [Name, Scalar][] {
  if (!('operator' in syntax)) return []
  if (syntax.operator === 'and') return syntax.operands.flatMap(equalitiesIn)
  const name = syntax.operands.find((each) => 'name' in each)
  const value = syntax.operands.find((each) => 'literal' in each)
  return syntax.operator === '==' && name && value ? [[name, value.literal]] : []
}

export function formulaCondition(draft: Draft, where: Settings): Condition | undefined {
  const stated = new StatedFormula(draft, where, 'when')
  const sources: ColumnSource[] = []
  const has = (name: string) => !(find(draft, name) instanceof Unusable)
  function leafOf(name: Name): Leaf {
    const { shape, picks } = valueNamed(draft, name)
    return { ...shape, column: sources.push({ from: shape.column, picks }) - 1 }
  }
  return stated.parse((syntax) => {
    const formula = checkCondition(syntax, { has, leafOf })
    const because = causesOf(where, 'when')
    for (const [name, value] of equalitiesIn(syntax))
      if (has(name.name)) selectSeries(draft, valueNamed(draft, name), value, because[0])
    draft.note('where', `only records for which ${stated.oneLine}`, because, stated.oneLine)
    return { sources, formula, text: stated.oneLine }
  })
}

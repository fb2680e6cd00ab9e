import { fact } from '../../core/facts.ts'
import {
  type Field,
  formatPath,
  isNumeric,
  type Leaf,
  leavesByPath,
  leavesOf,
  mapLeaves,
  type Path,
  pruneFields,
  type Shape,
} from '../../core/schema.ts'
import type { Settings } from '../../core/settings.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf, show } from '../../core/text.ts'
import { isSound } from '../../model/model.ts'
import { findByName } from '../../plan/binding.ts'
import { commonCalibration } from '../../plan/calibration.ts'
import type { Draft } from '../../plan/draft.ts'
import type { Slot } from '../../plan/identity.ts'
import { valueFacts } from '../../plan/identity.ts'
import type { StepDefinition } from '../../plan/step.ts'
import type { UnpivotStep } from './agent.ts'
import { createUnpivotAgent } from './agent.ts'

export interface Unpivot extends Settings {
  readonly on: readonly string[]
  readonly keyName: string
  readonly valueName: string
}

declare module '../../model/model.ts' {
  interface Sensor {
    readonly unpivot?: Unpivot
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    unpivot: UnpivotStep
  }
}

interface Part {
  readonly name: string
  readonly field: Field
}

/** Every property outside lists, by its name in full. */
const partsOf = (fields: readonly Field[], prefix = ''): Part[] =>
  fields.flatMap((field) => {
    const name = prefix + field.name
    return [
      { name, field },
      ...(field.shape.kind === 'structure' ? partsOf(field.shape.fields, `${name}.`) : []),
    ]
  })

function partNamed(draft: Draft, unpivot: Unpivot, name: string): Part | undefined {
  const { problems, timeColumn, keyColumns } = draft
  const parts = partsOf(draft.event.fields.filter(({ node }) => node))
  const field = findByName(parts, name)?.field
  if (!field) return void draft.valueNamed(name, unpivot, 'on')
  const isIdentity = leavesOf(field.shape).some(
    ({ column }) => column === timeColumn || keyColumns.includes(column),
  )
  return isIdentity
    ? problems.add(unpivot, 'on', `${show(name)} is a timestamp or a key, which every event keeps`)
    : { name, field }
}

/** A shape with all but its structure taken out. A time mixes with nothing else, since it is written differently. */
const skeletonOf = (shape: Shape) =>
  JSON.stringify(shape, (term, value) =>
    value?.kind === 'leaf'
      ? [value.depth, value.type === 'dateTime' && [value.epoch]]
      : ['node', 'domainProperty', 'hidden'].includes(term)
        ? undefined
        : value,
  )

/** What all of them can promise. */
function commonLeaf(leaves: readonly Leaf[], path: Path, column: number): Leaf {
  const [first] = leaves
  const shared = <Term extends keyof Leaf>(term: Term) =>
    leaves.every((leaf) => leaf[term] === first[term]) ? first[term] : undefined
  const type = shared('type') ?? (leaves.every((leaf) => isNumeric(leaf.type)) ? 'double' : 'any')
  const { depth, epoch } = first
  return {
    kind: 'leaf',
    column,
    depth,
    type,
    epoch,
    unit: shared('unit'),
    difference: shared('difference'),
    resolution: shared('resolution'),
    calibration: commonCalibration(leaves),
    facts: fact('unpivoted', path),
  }
}

/** Each part is a series of its own, so later state outlasts a part that comes or goes, but not one that changes. */
const seriesOf = ({ name, field }: Part): Slot[] =>
  leavesByPath(field.shape).map(([leaf, path]) => ({
    name: formatPath([name, ...path]),
    facts: [...fact('part', [name, path]), ...valueFacts({ leaf })],
  }))

/** It comes last, so that a window's aggregates can be made long too. */
function planUnpivot(draft: Draft): void {
  const { sensor, problems, steps } = draft
  const { unpivot } = sensor
  if (!unpivot || !isSound(unpivot)) return
  const parts = unpivot.on.flatMap((name) => partNamed(draft, unpivot, name) ?? [])
  if (parts.length < unpivot.on.length) return
  const twice = parts.find(({ field }, i) => parts.findIndex((part) => part.field === field) < i)
  if (twice) problems.add(unpivot, 'on', `${show(twice.name)} is in sc:on twice. Keep one`)
  const odd = parts.find(({ field }) => skeletonOf(field.shape) !== skeletonOf(parts[0].field.shape))
  if (odd) {
    problems.add(
      unpivot,
      'on',
      `${show(parts[0].name)} and ${show(odd.name)} differ in structure, so they cannot be one property`,
    )
    return
  }

  const width = draft.columns.length
  const leaves = parts.map(({ field }) => leavesOf(field.shape))
  const paths = leavesByPath(parts[0].field.shape).map(([, path]) => path)
  let index = 0
  const value = mapLeaves(parts[0].field.shape, () =>
    commonLeaf(
      leaves.map((each) => each[index]),
      paths[index],
      width + ++index,
    ),
  )
  const name: Leaf = {
    kind: 'leaf',
    column: width,
    depth: 0,
    type: 'string',
    required: true,
    promised: { oneOf: unpivot.on },
    facts: fact('unpivot', true),
  }
  const others = pruneFields(draft.event.fields, (field) => parts.some((part) => part.field === field))
  const added = [
    { name: unpivot.keyName, shape: name },
    { name: unpivot.valueName, shape: value.kind === 'leaf' ? { ...value, required: true } : value },
  ]
  for (const [i, term] of (['keyName', 'valueName'] as const).entries()) {
    if ([...others, added[1 - i]].some((field) => field.name === unpivot[term]))
      problems.add(unpivot, term, `the name ${show(unpivot[term])} is taken. Choose another with sc:${term}`)
  }
  // The sensor's own additions, such as `window`, stay last.
  const end =
    others.findLastIndex(({ node, shape }) => node || leavesOf(shape)[0]?.column === draft.timeColumn) + 1
  draft.event = { kind: 'structure', fields: others.toSpliced(end, 0, ...added) }

  const columnsOf = (some: readonly Leaf[]) => some.map(({ column }) => column)
  const planned = parts.map(({ name }, i) => {
    // A count is there even where all values are missing.
    const optional = leaves[i].filter(({ required }) => !required)
    return {
      name,
      columns: columnsOf(leaves[i]),
      telling: columnsOf(optional.length > 0 ? optional : leaves[i]),
    }
  })
  draft.selectors.push(...parts.flatMap(seriesOf))
  steps.push({ kind: 'unpivot', parts: planned, isAfterWindow: draft.isCounted })
  draft.note('unpivot', `one event each for ${listOf(unpivot.on)}`, causesOf(unpivot, 'on'))
}

export const unpivotStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  stream: () => [{ plan: planUnpivot }],
  operators: {
    unpivot: { create: (step, { outcomes }) => createUnpivotAgent(step, outcomes), countsPassed: true },
  },
}

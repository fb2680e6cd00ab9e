import { fact, termFacts } from '../../core/facts.ts'
import {
  type Field,
  isInteger,
  isNumeric,
  type Leaf,
  leavesByPath,
  leavesOf,
  mapLeaves,
  type ValueType,
} from '../../core/schema.ts'
import type { Settings } from '../../core/settings.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf } from '../../core/text.ts'
import { movingEventsOut } from '../../driver/saved-state.ts'
import { isSound, type Sensor } from '../../model/model.ts'
import type { ColumnSource } from '../../plan/columns.ts'
import { copyOfColumn } from '../../plan/columns.ts'
import { type Context, Draft, type Upstream } from '../../plan/draft.ts'
import type { Step } from '../../plan/plan.ts'
import type { Phases, StepDefinition } from '../../plan/step.ts'
import { keyed } from '../../plan/step.ts'
import { formatDuration } from '../../time/duration.ts'
import { type JoinStep, join, SIDES } from './join.ts'
import { type LatestStep, latest, type Part } from './latest.ts'
import { SOURCE_COLUMN, TIME_COLUMN } from './layout.ts'

export type Combination = Settings &
  (
    | { readonly type: 'Latest'; readonly timeout?: number }
    | { readonly type: 'Join'; readonly within: number }
  )

declare module '../../model/model.ts' {
  interface Sensor {
    readonly combine?: Combination
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    latest: Stateful<LatestStep>
    join: Stateful<JoinStep>
  }
}

type SensorSource = Upstream & { time: Leaf; keys: readonly Leaf[] }

function whyNot({ type }: Combination, sources: readonly Upstream[]): string | undefined {
  if (sources.some(({ raw }) => raw))
    return 'sc:combine takes virtual sensors, whose timestamps and keys are known. Put one on each raw data model'
  if (type === 'Join' && sources.length !== 2) return 'sc:Join takes exactly two sources'
  if (sources.length < 2) return 'sc:combine takes two or more sources'
  const isKeyedAlike = sources.every(({ keys }) => keys?.length === sources[0].keys?.length)
  return isKeyedAlike
    ? undefined
    : `${listOf(sources.map(({ name }) => name))} must have the same number of keys`
}

function keyNamesOf({ shape, keys }: SensorSource): string[] {
  const names = new Map(leavesByPath(shape).map(([{ column }, path]) => [column, String(path.at(-1))]))
  return keys.map(({ column }) => names.get(column) ?? '')
}

/** The source with its keys in the model's order: those of the same name first, then the others as they come. */
function alignKeys(source: SensorSource, model: SensorSource): SensorSource {
  const names = keyNamesOf(source)
  const free = new Set(names.keys())
  const take = (index?: number) => (index !== undefined && free.delete(index) ? index : undefined)
  const namesakes = keyNamesOf(model).map((name) => take([...free].find((i) => names[i] === name)))
  return { ...source, keys: namesakes.map((index) => source.keys[index ?? (take([...free][0]) as number)]) }
}

/** A key that is a number in one source and a text in another is a text. */
function typeOfKey(sources: readonly SensorSource[], index: number): ValueType {
  const types = sources.map(({ keys }) => keys[index].type)
  if (types.every((type) => type === types[0])) return types[0]
  return types.every(isInteger) ? 'integer' : types.every(isNumeric) ? 'double' : 'string'
}

function castKeys({ keys: own }: SensorSource, keys: readonly Leaf[]): Step[] {
  const casts = keys
    .map(({ column, type }, i) => ({ name: 'the key', column, from: own[i].type, to: type }))
    .filter(({ from, to }) => from !== to && to === 'string')
  return casts.length > 0 ? [{ kind: 'cast', casts }] : []
}

/** Lays the sources side by side in one row, as `layout.ts` describes it. */
function layOut(sources: readonly SensorSource[]) {
  const keys = sources[0].keys.map((key, i) => ({
    ...key,
    column: SOURCE_COLUMN + 1 + i,
    type: typeOfKey(sources, i),
    facts: sources.flatMap(({ keys }) => keys[i].facts ?? []),
    constant: undefined,
  }))
  const own = sources.map(({ shape }) => leavesOf(shape).map(({ column }) => column))
  let width = SOURCE_COLUMN + 1 + keys.length
  const spans = own.map(({ length }) => {
    width += length
    return [width - length, width] as const
  })

  const fields = sources.map(({ name, shape, keys: ownKeys, selectors = [] }, i): Field => {
    // Two sources may read the same field, of other records.
    const side = [...fact('side', i), ...selectors.flatMap(({ facts }) => facts)]
    const moved = (leaf: Leaf) =>
      keys[ownKeys.findIndex(({ column }) => column === leaf.column)] ?? {
        ...leaf,
        facts: [...side, ...(leaf.facts ?? [])],
        column: spans[i][0] + own[i].indexOf(leaf.column),
        constant: undefined,
      }
    return { name, shape: mapLeaves(shape, moved) }
  })
  const columnsFor = ({ time, keys: ownKeys }: SensorSource, index: number): ColumnSource[] => {
    // A source's keys are read from the shared columns.
    const isRead = (column: number) => ownKeys.every((key) => key.column !== column)
    const parts = own.flatMap((columns, i) =>
      columns.map((column) => (i === index && isRead(column) ? copyOfColumn(column) : { constant: null })),
    )
    return [
      copyOfColumn(time.column),
      { constant: index },
      ...ownKeys.map(({ column }) => copyOfColumn(column)),
      ...parts,
    ]
  }
  return { keys, spans, fields, layouts: sources.map(columnsFor) }
}

/** A draft that has combined its sources, and whose other steps see them as one source. */
function draftCombination(
  sensor: Sensor,
  upstreams: readonly Upstream[],
  context: Context,
  phases: Phases,
): Draft | undefined {
  const combine = sensor.combine
  if (!combine || !isSound(combine)) return undefined
  const refusal = whyNot(combine, upstreams)
  if (refusal) return context.problems.add(sensor, 'combine', refusal)

  const sources = (upstreams as readonly SensorSource[]).map((each, _, [first]) => alignKeys(each, first))
  const { keys, spans, fields, layouts } = layOut(sources)
  const facts = sources.flatMap(({ time }) => time.facts ?? [])
  const time = { ...sources[0].time, column: TIME_COLUMN, facts }
  const shape = { kind: 'structure', fields } as const
  const draft = new Draft(
    sensor,
    { name: 'its sources', shape, time, keys, isCombined: true, isInOrder: false },
    context,
  )
  draft.inputs = sources.map((source, i) => ({
    steps: [{ kind: 'structure', columns: layouts[i] }, ...castKeys(source, keys)],
    time: source.time.column,
    keys: [],
    watched: { keys: source.keys.map(({ column }) => copyOfColumn(column)), values: [] },
  }))
  draft.streams = sources.length
  draft.heldBackStreams = sources.flatMap(({ holdsKeysBack }, i) => (holdsKeysBack ? i : []))
  draft.columns = layouts[0]
  draft.keyColumns = keys.map(({ column }) => column)
  draft.selectors = sources.flatMap(({ selectors = [] }) => selectors)
  draft.sourceColumn = SOURCE_COLUMN
  phases.merge(draft)
  draft.sourceColumn = undefined

  const names = listOf(sources.map(({ name }) => name))
  const row = draft.rowSlots()
  const slots = Object.fromEntries(spans.map((span, i) => [`source ${i}`, row.slice(...span)]))
  if (combine.type === 'Join') {
    draft.canBeLate = true
    draft.addStateful(
      { kind: 'join', spans, within: combine.within },
      { watermark: draft.watermark(), facts: termFacts(combine, 'within'), slots },
    )
    draft.note(
      'combine',
      `pairs of ${names} at most ${formatDuration(combine.within)} apart`,
      causesOf(combine, 'within'),
    )
  } else {
    draft.addStateful({ kind: 'latest', spans, timeout: combine.timeout }, { slots })
    const until = combine.timeout === undefined ? '' : `, for up to ${formatDuration(combine.timeout)}`
    draft.note('combine', `the latest of ${names}${until}`, causesOf(sensor, 'combine'))
  }
  draft.columns = []
  draft.layout = 'source'
  return phases.derive(phases.read(draft))
}

const whyNoRetry = 'combines sources, and would publish the other pairs again'

export const combineStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  statefulTerms: ['combine'],
  merging: { term: 'combine', draft: draftCombination },
  operators: {
    latest: keyed({
      agent: latest,
      version: 1,
      carryOver: (parts, remap) =>
        parts.map((part, i) => part && { ...part, cells: remap(`source ${i}`, part.cells) }),
      whyNoRetry,
    }),
    join: keyed({
      agent: (step, { outcomes }) => join(step, (records) => outcomes.count('read', records)),
      version: 2,
      upgrade: movingEventsOut<Part[][]>((sides, hold) => {
        for (const [i, side] of sides.entries())
          for (const { time, cells, ...flags } of side) hold(SIDES[i], time, { values: cells, ...flags })
      }),
      whyNoRetry,
    }),
  },
}

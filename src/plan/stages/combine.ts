import type { ColumnSource } from '../../agents/structural.ts'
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
import { causesOf } from '../../core/settings.ts'
import { listOf } from '../../core/text.ts'
import { type Combination, isSound, type Sensor } from '../../model/model.ts'
import { formatDuration } from '../../time/duration.ts'
import { SOURCE_COLUMN, TIME_COLUMN } from '../../windows/combine.ts'
import { type Context, Draft, type Upstream } from '../draft.ts'
import type { Step } from '../plan.ts'
import { planClockGuard, planSort } from './order.ts'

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

/** Lays the sources side by side in one row, as `windows/combine.ts` describes it. */
function layOut(sources: readonly SensorSource[]) {
  const keys = sources[0].keys.map((key, i) => ({
    ...key,
    column: SOURCE_COLUMN + 1 + i,
    type: typeOfKey(sources, i),
    constant: undefined,
  }))
  const own = sources.map(({ shape }) => leavesOf(shape).map(({ column }) => column))
  let width = SOURCE_COLUMN + 1 + keys.length
  const spans = own.map(({ length }) => {
    width += length
    return [width - length, width] as const
  })

  const fields = sources.map(({ name, shape, keys: ownKeys }, i): Field => {
    const moved = (leaf: Leaf) =>
      keys[ownKeys.findIndex(({ column }) => column === leaf.column)] ?? {
        ...leaf,
        column: spans[i][0] + own[i].indexOf(leaf.column),
        constant: undefined,
      }
    return { name, shape: mapLeaves(shape, moved) }
  })
  const columnsFor = ({ time, keys: ownKeys }: SensorSource, index: number): ColumnSource[] => {
    const taken = (from: number) => ({ from, picks: [] })
    const parts = own.flatMap((columns, i) =>
      columns.map((column): ColumnSource => (i === index ? taken(column) : { constant: null })),
    )
    return [taken(time.column), { constant: index }, ...ownKeys.map(({ column }) => taken(column)), ...parts]
  }
  return { keys, spans, fields, layouts: sources.map(columnsFor) }
}

/** A draft that has combined its sources, and whose other stages see them as one source. */
export function draftCombination(
  sensor: Sensor,
  upstreams: readonly Upstream[],
  context: Context,
): Draft | undefined {
  const combine = sensor.combine as Combination
  if (!isSound(combine)) return undefined
  const refusal = whyNot(combine, upstreams)
  if (refusal) return context.problems.add(sensor, 'combine', refusal)

  const sources = (upstreams as readonly SensorSource[]).map((each, _, [first]) => alignKeys(each, first))
  const { keys, spans, fields, layouts } = layOut(sources)
  const time = { ...sources[0].time, column: TIME_COLUMN }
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
  }))
  draft.streams = sources.length
  draft.columns = layouts[0]
  draft.keyColumns = keys.map(({ column }) => column)
  planClockGuard(draft)
  planSort(draft)

  const names = listOf(sources.map(({ name }) => name))
  if (combine.type === 'Join') {
    draft.addStateful({ kind: 'join', spans, within: combine.within }, draft.watermark())
    draft.note(
      'combine',
      `pairs of ${names} at most ${formatDuration(combine.within)} apart`,
      causesOf(combine, 'within'),
    )
  } else {
    draft.addStateful({ kind: 'latest', spans, timeout: combine.timeout }, draft.forgetfulWatermark())
    const until = combine.timeout === undefined ? '' : `, for up to ${formatDuration(combine.timeout)}`
    draft.note('combine', `the latest of ${names}${until}`, causesOf(sensor, 'combine'))
  }
  draft.columns = []
  return draft
}

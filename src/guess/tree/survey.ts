// Chooses the records of a JSON or XML document, and gathers what stands around them.
import { UsageError } from '../../core/errors.ts'
import { formatPath, type Path } from '../../core/schema.ts'
import { listOf, show } from '../../core/text.ts'
import { ANY_NAME, childOf, isObject, type Tree } from '../../formats/tree/values.ts'
import { identityRank, isIdentifier } from '../keys.ts'
import { unusedName, wordsOf } from '../names.ts'
import { type Column, type Concern, type Hints, isInList, question, type Survey } from '../survey.ts'
import { best, distinct, spread } from '../tally.ts'
import { timesIn } from '../time/choice.ts'
import { textsOf } from '../time/reading.ts'
import { holdsSteps } from '../time/starts.ts'
import { isNumberText } from '../values/numbers.ts'
import { namesUnits, VALUE_NAME } from '../values/sibling-units.ts'
import { unitOf } from '../values/units.ts'
import { columnsOf, scalarOf } from './columns.ts'
import { isInstant, type Place, placesIn } from './places.ts'
import { labelsAmong, outerColumns, underAnyName } from './series.ts'

export interface Root {
  readonly value: unknown
  readonly origin: number
}

/** Arrays take their names from a list beside them, or one with commas, that is as long as they are. */
function columnsOfRows({ records, path }: Place): Column[] {
  const { value, scopes } = records[0]
  const { length } = value as unknown[]
  const nameOf = (item: unknown) =>
    isObject(item) ? (item.name ?? item.text ?? item.label ?? item.id) : item
  const names = scopes
    .flatMap((scope) => Object.entries(scope).flatMap(([key, list]) => (path.includes(key) ? [] : [list])))
    .map((list) => (typeof list === 'string' ? list.split(/ *[,;] */) : list))
    .map((list) => (Array.isArray(list) && list.length === length ? list.map(nameOf) : []))
    .findLast(
      (list) => list.every((name) => name && typeof name === 'string') && distinct(list).length === length,
    )
  return Array.from({ length: Math.min(length, 500) }, (_, index) => ({
    path: [String(names?.[index] ?? `column_${index + 1}`)],
    label: String(names?.[index] ?? ''),
    values: records.map((record) => scalarOf(childOf(record.value, index))),
    index,
    reference: [index],
  }))
}

function ownColumns(place: Place, isMarkup: boolean): Column[] {
  const { shape, records } = place
  const columns =
    shape === 'rows'
      ? columnsOfRows(place)
      : columnsOf(
          records.map(({ value }) => value),
          isMarkup,
        )
  if (records[0].key === undefined) return columns
  const name = unusedName('key', (each) => columns.some(({ path }) => path[0] === each))
  return [
    { path: [name], label: '', values: records.map(({ key }) => key ?? null), isRecordKey: true },
    ...columns,
  ]
}

const MINUTE = 60_000

/** A series is what a reply is asked for, whatever its envelope holds. The gateways that heard one message are none. */
const WEIGHTS = { series: 40, record: 12, timedList: 4, list: 0.5, arrays: 0.05 }

/** The place with the most numbers wins, above all if each of its records has a time. */
function judge(place: Place, isMarkup: boolean) {
  const { shape, path } = place
  const records = spread(place.records, 50)
  const flat = ownColumns({ ...place, records }, isMarkup).filter(
    (column) => !isInList(column) && !column.path.some((step) => isInstant(String(step))),
  )
  const time = timesIn(flat, {}).find(({ coverage, rank }) => coverage > 0.7 && rank >= 0)
  const texts = time ? textsOf(time).filter((_, i) => records[i].origin === records[0].origin) : []
  const times = texts.flatMap((text) => time?.reading.parse(text ?? '')?.local ?? [])
  const isSeries = Math.max(...times) - Math.min(...times) >= MINUTE
  const numbers = flat.filter(({ values }) => values.some((value) => isNumberText(String(value))))
  const isRoot = path.length === (isMarkup ? 1 : 0)
  // An inner object is a part of its root's record, unless the root has nothing else to offer.
  const isPart = shape === 'single' && !isRoot && !isMarkup
  const timed = isSeries
    ? 'series'
    : (isRoot && shape === 'single') || shape === 'keyed'
      ? 'record'
      : 'timedList'
  const kind = time ? timed : shape === 'rows' || shape === 'columnar' ? 'arrays' : 'list'
  const size = isPart ? 0 : (numbers.length + 0.01) * place.records.length
  return {
    place,
    isTimed: time !== undefined,
    hasOwnNumbers: numbers.some((column) => !time?.parts.includes(column) && !isIdentifier(column)),
    hasValue: numbers.some(({ label }) => VALUE_NAME.test(wordsOf(label))),
    names: flat.map(({ path }) => path.join('.')).join(),
    size,
    score: size * WEIGHTS[kind],
  }
}

type Judged = ReturnType<typeof judge>

/**
 * A list with no time of its own, within the items of a list that has one, is a part of those items. If they hold
 * no other readings, its values are the records.
 */
function besideItsReading(inner: Judged, all: readonly Judged[]): Judged[] {
  const { path, fork } = inner.place
  const reading =
    !inner.isTimed &&
    path.length > (fork?.depth ?? Infinity) &&
    all.find(
      ({ place: outer, isTimed }) =>
        isTimed &&
        outer.shape === 'list' &&
        outer.path.length === fork?.depth &&
        outer.path.every((step, i) => step === path[i]),
    )
  if (!reading) return [inner]
  const isRecords = !reading.hasOwnNumbers && inner.hasValue && inner.place.shape === 'list'
  return isRecords
    ? [{ ...inner, place: { ...inner.place, fork: undefined }, score: inner.size * WEIGHTS.series }]
    : []
}

/** An object of units that lies beside the records and has their keys. */
function withUnits(column: Column, { path, records: [{ scopes, key }] }: Place): Column {
  const tables = scopes
    .flatMap((scope) => Object.entries(scope))
    .filter(
      ([key, value]) => /units?$/i.test(key) && typeof childOf(value, String(column.path[0])) === 'string',
    )
  const table = best(tables, ([key]) => Number(key.startsWith(String(path.at(-1)))))?.[1] as Tree | undefined
  // The bare values of an object go by its name, such as watts.
  if (!table && key !== undefined && column.label === 'value')
    return { ...column, unit: unitOf({ label: String(path.at(-1)) }).unit }
  return table ? { ...column, captions: [table[column.path[0] as string] as string] } : column
}

const shown = (path: Path) => (path.length > 0 ? show(formatPath(path)) : 'the root')

export function surveyTree(type: 'Json' | 'Xml', roots: readonly Root[], hints: Hints): Survey {
  const isMarkup = type === 'Xml'
  const nodes = roots.map((root) => ({ ...root, scopes: [] }))
  const all = [...placesIn(nodes, isMarkup)]
  const wanted = hints.records?.filter((step) => !/^\d+$/.test(String(step))).join('\n')
  const judged = all
    .filter(({ path }) => wanted === undefined || path.filter((step) => step !== 0).join('\n') === wanted)
    .map((place) => judge(place, isMarkup))
  const whole = isMarkup ? judged : judged.flatMap((each) => besideItsReading(each, judged))
  const chosen = best(whole, ({ score }) => score)
  if (!chosen) {
    const known = listOf(distinct(all.map(({ path }) => shown(path))))
    throw new UsageError(
      hints.records && known
        ? `there are no records at ${shown(hints.records)}. Try ${known}`
        : 'the sample holds no records',
    )
  }

  const alike = judged.filter(
    (each) => each.isTimed && each.names === chosen.names && each.place.shape === chosen.place.shape,
  )
  const place =
    (!isMarkup &&
      underAnyName(
        chosen.place,
        alike.map((each) => each.place),
      )) ||
    chosen.place
  const { path, shape, records, fork } = place
  const own = ownColumns(place, isMarkup).map((column) => withUnits(column, place))
  const outer = outerColumns(place, own, isMarkup)
  const times = timesIn(own, {}).some(({ rank }) => rank >= 0)
    ? []
    : timesIn(outer, {}).flatMap(({ parts }) => parts)
  const areNamed = own.some((column) => identityRank(column) > 0 && distinct(column.values).length > 1)
  const isMerged = fork && path[fork.depth] !== 0
  const labels = isMerged && !areNamed ? labelsAmong(outer, fork.size) : []
  const kept = outer.filter(
    (column) =>
      times.includes(column) ||
      labels.includes(column) ||
      (identityRank(column) > 1 && column.path.length <= (isMarkup ? 3 : 2)) ||
      (times.length > 0 && holdsSteps(column)) ||
      (/^units?$/i.test(column.label) && column.path.length <= 3) ||
      (namesUnits(column) && distinct(column.values).length > 1),
  )

  const doubts: Concern[] = []
  const rivals = judged.filter(
    ({ place: other, isTimed }) =>
      isTimed &&
      other.shape !== 'single' &&
      path.length > 0 &&
      !other.path.every((step, i) => [step, ANY_NAME].includes(path[i])) &&
      !path.every((step, i) => [other.path[i], ANY_NAME].includes(step)),
  )
  if (rivals.length > 0) {
    const others = listOf(distinct(rivals.map((rival) => shown(rival.place.path))))
    doubts.push(
      question('records', `the records at ${shown(path)} are read, and not those at ${others}`, {
        withFlag: '. Choose with --records',
        inForm: '. Give the path to the records that you want',
      }),
    )
  }
  let stated = hints.records ?? path
  if (fork && !hints.records && labels.length === 0) {
    const where = `${shown(path.slice(0, fork.depth))} holds ${fork.size} series`
    if (isMerged && !areNamed && !isMarkup) stated = path.toSpliced(fork.depth, 0, 0)
    if (!isMerged || stated !== path)
      doubts.push(`${where}, and only the first is read. Change the 0 in sc:records for another`)
    else if (!areNamed)
      doubts.push(`${where}. All are read, and nothing in a record says which it belongs to`)
  }

  const isRoot = path.length === (isMarkup ? 1 : 0) && !(fork && stated !== path)
  const keyName = own.find(({ isRecordKey }) => isRecordKey)?.path[0] ?? undefined
  const terms = { records: isRoot ? undefined : stated, keyName, columnar: shape === 'columnar' || undefined }
  const around = records[0].scopes.flatMap((scope) => Object.entries(scope))
  const remarks = [
    ...around
      .filter(([key, value]) => scalarOf(value) !== null && !/unit/i.test(key))
      .map(([key, value]) => `${key}: ${scalarOf(value)}`),
    ...outer.flatMap((column) => {
      const { label, path, values } = column
      if (!namesUnits(column)) return `${label}: ${values[0]}`
      return distinct(values).length === 1 ? `${path.join(' ')}: ${values[0]}` : []
    }),
  ]
  return {
    type,
    format: { terms, doubts },
    columns: [
      ...own,
      ...kept.map((column) => (labels.includes(column) ? { ...column, isRecordKey: true } : column)),
    ],
    remarks,
    origins: records.map(({ origin }) => origin),
  }
}

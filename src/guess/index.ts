// From a sample to a model: survey the records, find the time, type the rest, try the result, and write it.
import type { Discovery } from '../core/discovery.ts'
import { UsageError } from '../core/errors.ts'
import type { SourceDefinition } from '../core/source.ts'
import { listOf, plural, show } from '../core/text.ts'
import type { SampledDocument } from '../runtime/sample.ts'
import { surveyOf } from './format.ts'
import { countApart, isIdentifier, keysAmong, lastKeysAmong, quantityKeyAmong } from './keys.ts'
import { sensorName } from './names.ts'
import { withSupplied } from './supplied.ts'
import type { Column, Hints, Property } from './survey.ts'
import { distinct } from './tally.ts'
import { isClock } from './time/candidates.ts'
import { eventTimeOf } from './time/choice.ts'
import { doubtLists } from './time/lists.ts'
import { startInTitles } from './time/starts.ts'
import { tryOut } from './trial.ts'
import { type Guess, type GuessedModel, writeModel } from './turtle.ts'
import { doubtFactors } from './values/legends.ts'
import { settleNotation } from './values/numbers.ts'
import { propertiesOf } from './values/properties.ts'
import { holdsUnits } from './values/sibling-units.ts'
import { namesQuantity } from './values/unit-texts.ts'

export type { Hints } from './survey.ts'
export type { Doubt, Guess } from './turtle.ts'

export interface Subject
  extends Hints,
    Pick<GuessedModel, 'name' | 'kind' | 'protocol' | 'statedFormat' | 'isForForm'> {
  /** The sample has as many documents as it may, so there may be more. */
  readonly isFull?: boolean
  readonly sourceDoubts?: readonly string[]
  /** Guesses again with the date in the file's name as a value, if it has one. */
  readonly withDateInName?: () => Promise<Guess>
  readonly integers?: Discovery['integers']
  readonly source?: Pick<SourceDefinition, 'typed' | 'eventTime' | 'sampling'>
}

/** `values` has the property of each column. */
function markKeys(columns: Column[], values: Property[], times?: readonly (number | null)[]): Column[] {
  const propertyOf = (column: Column) => values[columns.indexOf(column)]
  const names = columns.filter(
    (column) =>
      (!propertyOf(column).isHelper &&
        /^(string|long)$/.test(String(propertyOf(column).terms.runtimeType))) ||
      (!column.label && column.values.every((value) => /^\d+$/.test(String(value)))),
  )
  const keys = keysAmong(names, times)
  const mixed = names.find((column) => holdsUnits(column) && distinct(column.values).length > 1)
  const isConverted = values.some(({ terms }) => terms.unitFrom)
  const quantity = mixed && !isConverted && !quantityKeyAmong(keys, mixed) && quantityKeyAmong(names, mixed)
  if (quantity) keys.push(quantity)

  const isCode = (column: Column) => {
    const { unit, unitFrom } = propertyOf(column).terms
    return !unit && !unitFrom && (isIdentifier(column) || !namesQuantity(column.label))
  }
  for (const last of times ? lastKeysAmong(columns, keys, times, isCode) : []) {
    const { terms, doubts } = propertyOf(last)
    if (terms.runtimeType === 'double' && last.values.every((value) => /^-?\d+$/.test(String(value))))
      terms.runtimeType = 'long'
    doubts.push('it is taken for a key, since it tells apart records that share their time')
    keys.push(last)
  }
  for (const key of keys) propertyOf(key).functionality = 'Key'
  return keys
}

/** Beside a value that was converted, the unit that it came in would be false. */
function hideConvertedUnits(values: readonly Property[]): void {
  for (const { path, terms } of values) {
    const from = terms.unitFrom as string[] | undefined
    if (!from) continue
    const places = path.map((_, depth) => `${[...path.slice(0, depth), ...from]}`)
    for (const unit of values)
      if (!unit.functionality && places.includes(`${unit.path}`)) unit.isHelper = true
  }
}

/** A doubt that several properties share stands at the first, since people stop reading a long list. */
function sayOnce(properties: readonly Property[]): void {
  for (const doubt of distinct(properties.flatMap(({ doubts }) => doubts))) {
    const [first, ...others] = properties.filter(({ doubts }) => doubts.includes(doubt))
    if (others.length === 0 || typeof doubt !== 'string') continue
    for (const { doubts } of others) doubts.splice(doubts.indexOf(doubt), 1)
    const names = others.map(({ path }) => show(path.filter(Boolean).join('.')))
    first.doubts[first.doubts.indexOf(doubt)] = `${doubt}. The same goes for ${listOf(names, 'and', 6)}`
  }
}

/** Throws a `UsageError` if nothing can be made of the sample. */
export async function guessFromSample(given: readonly SampledDocument[], subject: Subject): Promise<Guess> {
  const sample = given.filter(({ bytes, flaw }) => bytes.length > 0 && !flaw)
  if (sample.length === 0)
    throw new UsageError(
      given.find(({ flaw }) => flaw)?.flaw ?? 'the sample is empty, so there is nothing to guess from',
    )
  const { typed, eventTime, sampling } = subject.source ?? {}
  // A typed source and a plugin's format give their records themselves.
  const hints = typed || subject.statedFormat ? { ...subject, records: [] } : subject
  const survey = withSupplied(await surveyOf(sample, hints), sample, sampling?.key)
  if (survey.columns.every(({ isSupplied }) => isSupplied))
    throw new UsageError('the records of the sample hold no values')
  const { terms, doubts } = survey.format
  if (!['Xlsx', 'Avro', 'Parquet'].includes(survey.type)) terms.encoding ??= subject.encoding
  // A file that is still being written has no last lines.
  if (subject.kind === 'DataStream' && 'file' in sample[0].document.position) terms.skipFooter = undefined

  const time = eventTimeOf(survey, subject)
  const clock = !time && survey.titles && survey.columns.find(isClock)
  if (clock && subject.withDateInName) return subject.withDateInName()
  const columns = survey.columns
    .filter((column) => !time?.parts.includes(column))
    .map((column) => (column === time?.seconds ? { ...column, unit: 'SEC' } : column))
  const readNumber = settleNotation({ ...survey, columns }, subject)
  const values = propertiesOf(columns, { ...survey, columns }, readNumber)
  const date = values.find(({ isSupplied, path }) => isSupplied && path === time?.parts[0].path)
  if (date) date.isHelper = true
  const keys = markKeys(columns, values, time?.times)
  hideConvertedUnits(values)
  for (const { path, terms: own } of values)
    own.runtimeType = subject.integers?.get(`${path}`) ?? own.runtimeType
  const count = time?.times.length ?? 0
  const shared = count - countApart(count, keys, time?.times)
  if (shared > 0)
    time?.property.doubts.push(
      `${shared < count / 2 ? (shared > 1 ? shared : 'two') : 'many'} records share their time, and no key tells them apart. A part of the time or a key may be missing`,
    )
  time?.property.doubts.push(...doubtLists(survey, time.parts))
  doubts.push(...doubtFactors(survey))
  const properties = [time?.property ?? [], time?.helpers ?? [], values].flat()
  sayOnce(values)
  // Two names show the delimiter, so the model also reads the same log saved with another.
  const named = survey.columns.filter(({ index, isSupplied }) => index === undefined && !isSupplied)
  if (terms.header !== false && named.length > 1 && /^[,;|\t]$/.test(String(terms.delimiter)))
    terms.delimiter = undefined
  doubts.push(...(await tryOut(sample, survey, properties)))

  const size = sample.reduce((sum, { bytes }) => sum + bytes.length, 0)
  const isCut = sample.some(({ isWhole }) => !isWhole)
  const part = survey.isPartial
    ? plural(survey.origins.length, 'record')
    : isCut
      ? `${(size / 1e6).toFixed(1)} MB`
      : subject.isFull && plural(given.length, typed ? 'record' : 'file')
  const sourceDoubts =
    subject.kind === 'DataSet' && part
      ? [`only the first ${part} were looked at. A sentinel or a footer after that is not known`]
      : []
  const hasRecordTime = eventTime && sample.every(({ document }) => document.values?.get(eventTime))
  const [start] = time ? [] : startInTitles(survey)
  const advice = clock
    ? `${show(clock.label)} lacks a date. If the file's name has it, guess again with {date} in its place, as in 'log-{date}.csv'`
    : start
      ? `To count from ${show(start.values[0])} above the table, read it with sc:preamble, and add sc:step or sc:elapsed`
      : 'If a property holds the time, give it sc:timeFormat, and sc:functionality sc:Timestamp here'
  const sensorDoubts = time
    ? []
    : [
        `no date and time were found, so events are stamped ${hasRecordTime ? `by ${eventTime}` : 'as they arrive'}. ${advice}`,
      ]
  return writeModel({
    ...subject,
    isTyped: typed,
    name: sensorName(subject.name),
    survey,
    properties,
    sourceDoubts: [...(subject.sourceDoubts ?? []), ...sourceDoubts],
    sensorDoubts,
  })
}

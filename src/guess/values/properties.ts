// Gives each column its type, unit and sentinels.
import type { Scalar } from '../../core/schema.ts'
import { escapeRegExp, listOf, show } from '../../core/text.ts'
import { isIdentifier } from '../keys.ts'
import { type Column, type Property, propertyFor, type Survey } from '../survey.ts'
import { distinct, tally } from '../tally.ts'
import { createLegend } from './legends.ts'
import { isAlwaysMissing, isMissingWord, partsOf } from './numbers.ts'
import { isBlatant, sentinelsIn, sentinelsStatedIn } from './sentinels.ts'
import { holdsUnits, unitBeside } from './sibling-units.ts'
import { unitCalled } from './spellings.ts'
import { namesQuantity, type UnitGuess, unitIn } from './unit-texts.ts'
import { unitOf } from './units.ts'
import { unsureUnitOf } from './unsure-units.ts'

type NumberReader = (text: string) => number
type Legend = ReturnType<typeof createLegend>

const MOST_WORDS = 8
const MOST_MARKERS = 3
const NUMBER = '([-+]?[0-9.,]*[0-9])'

const examples = (texts: readonly string[]) => listOf(texts.map(show), 'and', 4)

/** A pattern for numbers that come with one unit or name, or with a flag now and then. */
function affixesOf(texts: readonly string[], hasBareNumbers: boolean, label: string) {
  const parts = texts.map(partsOf).flatMap((each) => (each?.before || each?.after ? each : []))
  const [befores, afters] = [
    distinct(parts.map(({ before }) => before)),
    distinct(parts.map(({ after }) => after)),
  ]
  if (parts.length === 0 || befores.length > 1 || (befores[0] && hasBareNumbers)) return undefined
  const [before, after] = [befores[0], afters[0]]
  const isFlag = (text: string) => /^[*#?!&@A-Za-z]{1,2}$/.test(text) && (hasBareNumbers || /^\W/.test(text))
  // In 12A or 4406826C the letter may be a flag, or the end of a code.
  const isLetter =
    /^[a-z]$/i.test(after) &&
    (hasBareNumbers || !(namesQuantity(label) || texts.some((text) => /[ .]/.test(text))))
  const isBearing = /^[NW]$/.test(after) && /\b(lat|lon)/i.test(label)
  const isUnit = afters.length === 1 && unitCalled(after) && !isLetter && !isBearing
  if (isUnit || (before && afters.length === 1))
    return {
      pattern: `^${escapeRegExp(before)}${NUMBER}${after && ` ?(?:${escapeRegExp(after)})?`}$`,
      unitText: after,
    }
  if (!afters.every(isFlag) || afters.some((text) => text.length > 1 && unitCalled(text))) return undefined
  const doubt = `the mark after a number such as ${show(texts.find(partsOf))} is dropped. It may say that the value is an estimate`
  return { pattern: `^${NUMBER} ?(?:${afters.map(escapeRegExp).join('|')})?$`, doubt }
}

/** Sorts a column's values into numbers, words that stand in for one, and anything else. */
function numbersIn({ values, label }: Column, read: NumberReader, isMeasured: boolean) {
  const counts = tally(values)
  const numberOf = (value: Scalar) => (typeof value === 'number' ? value : read(String(value)))
  const texts = [...counts.keys()].filter((value) => Number.isNaN(numberOf(value))).map(String)
  const affixes = affixesOf(texts, texts.length < counts.size, label)
  const hasFractions = [...counts.keys()].some((value) => numberOf(value) % 1)
  // A code such as #-1 or E03 may stand for no value. Many different ones are rather names, and <0.1 says something.
  const codes = texts.filter((text) => /^[^\p{Nd}<>≤≥+.,-].{0,11}$/u.test(text) && /\d/.test(text))
  const markers = codes.length <= MOST_MARKERS && (isMeasured || hasFractions) ? codes : []
  const numbers = new Map<number, number>()
  const words: string[] = []
  const others: string[] = []
  const sizes = { numbers: 0, words: 0, others: 0 }
  for (const [value, count] of counts) {
    const text = String(value)
    const number = numberOf(affixes ? (partsOf(text)?.number ?? value) : value)
    if (Number.isFinite(number)) {
      numbers.set(number, (numbers.get(number) ?? 0) + count)
      sizes.numbers += count
    } else if (!/\p{Nd}/u.test(text) || isMissingWord(text) || text === '#DIV/0!' || markers.includes(text)) {
      if (!isAlwaysMissing(text)) words.push(text)
      if (!isMissingWord(text)) sizes.words += count
    } else {
      others.push(text)
      sizes.others += count
    }
  }
  return { numbers, words, others, sizes, affixes }
}

function propertyOf(column: Column, survey: Survey, read: NumberReader, legend: Legend) {
  const present = distinct(column.values)
  const texts = present.map(String)
  const plain = (runtimeType?: string, ...doubts: string[]) => ({
    property: propertyFor(column, { runtimeType }, doubts),
  })
  if (column.isSupplied || column.isRecordKey || holdsUnits(column)) return plain('string')
  if (texts.length > 0 && texts.every((text) => /^(true|false)$/i.test(text))) return plain('boolean')
  if (column.type === 'string' || column.type === 'boolean') return plain(column.type)
  const declared = column.unit === undefined ? undefined : { unit: column.unit }
  const named = unitOf(column, survey.columns)
  const stated =
    declared ??
    unitBeside(column, survey.columns) ??
    (named.unit || named.doubt ? named : legend.statedFor(column))
  const unsure = stated || isIdentifier(column) ? undefined : unsureUnitOf(column, survey.columns)
  const unit: UnitGuess = stated ?? unsure ?? legend.offeredFor(column) ?? {}
  const isMeasured = Boolean(unit.unit) || namesQuantity(column.label)
  if (present.length === 0 && !unit.unit) return plain(column.type, ...(unsure?.doubt ? [unsure.doubt] : []))

  const isWhole = texts.every((text) => /^-?\d+$/.test(text))
  if (isIdentifier(column) && !unit.unit && !texts.some((text) => /^-?\d*[.,]\d+$/.test(text)))
    return plain(column.type ?? (present.every(Number.isSafeInteger) ? 'long' : 'string'))
  if (column.type !== 'double' && isWhole && texts.some((text) => !Number.isSafeInteger(Number(text))))
    return plain(
      texts.every((text) => !/^0/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text))
        ? 'long'
        : 'string',
    )
  const isHex = texts.every((text) => /^[\dA-F]+$/.test(text) && text.length === texts[0].length)
  if (isHex && !isMeasured && texts.some((text) => /\d[A-F]|[A-F]\d/.test(text))) return plain('string')
  const padded = texts.every((text) => /^\d+$/.test(text)) && texts.find((text) => /^0\d/.test(text))
  if (padded && !isMeasured && padded.length > 6) return plain('string')
  if (padded && !isMeasured)
    return plain(
      'string',
      `${show(padded)} keeps its leading zero as text. If it is a number, set xsd:double`,
    )

  const { numbers, words, others, sizes, affixes } = numbersIn(column, read, isMeasured)
  const isQuantity = (text: string) => unitCalled(partsOf(text)?.after ?? '') && text.includes(' ')
  if (others.length > 1 && others.every(isQuantity))
    return plain(
      'string',
      `its unit differs from value to value (${examples(others)}), so it is kept as text`,
    )
  // However often it comes, one marker leaves a column of readings what it is.
  const hasOneMarker =
    words.length === 1 &&
    (sizes.numbers > 0
      ? isMeasured || [...numbers.keys()].some((each) => each % 1)
      : unit.unit && /^\W/.test(words[0]))
  if (hasOneMarker) sizes.words = 0
  if (sizes.numbers === 0 && sizes.words + sizes.others > 0) return plain('string')
  if (sizes.numbers === 0 && words.length > 0 && !isMeasured && !/^-?1.#/.test(words[0]))
    return plain('string')
  const unknown = words.filter((word) => !isMissingWord(word))
  if (
    words.length > MOST_WORDS ||
    sizes.others > sizes.numbers / 20 + (isMeasured ? 1 : 0) ||
    sizes.words > sizes.numbers * (isMeasured ? 20 : 1)
  ) {
    const isMostlyNumbers = sizes.numbers >= sizes.others + sizes.words
    const doubt = `it holds numbers, but also ${examples([...others, ...unknown])}, so it is kept as text`
    return isMostlyNumbers ? plain('string', doubt) : plain('string')
  }

  const found: typeof unit & { unitFrom?: string[] } =
    (affixes?.unitText && unitIn(affixes.unitText, column.label)) || unit
  const doubts = [found.doubt, affixes?.doubt].filter((doubt) => doubt !== undefined)
  const factor = /(?<=[ _])(x ?10+|10{3,})(?=[ _]|$)/i.exec(column.label)?.[0]
  if (factor && found.unit)
    doubts.push(`if the ${show(factor)} of its name is a factor of its unit, add sc:scale`)
  const bracketed = texts.find((text) => /^\(.*\)$/.test(text) && read(text) < 0)
  if (bracketed)
    doubts.push(
      `${show(bracketed)} is read as a negative number. If the brackets mean something else, add a sc:pattern`,
    )
  if (unknown.length > 0) doubts.push(`${examples(unknown)} among its numbers is taken to mean "no value"`)
  const terms = {
    // Whole numbers in a sample may be followed by decimals.
    runtimeType: found.unit ? undefined : (column.type ?? 'double'),
    ...(found.unitFrom ? { unitFrom: found.unitFrom } : { unit: found.unit }),
    pattern: affixes?.pattern,
    missingValue: words.length > 0 ? words : undefined,
  }
  const property: Property = {
    ...propertyFor(column, terms, doubts),
    publishedUnit: found.unitFrom && found.unit,
  }
  return { property, numbers, about: `${column.label} ${found.unit}` }
}

export function propertiesOf(columns: readonly Column[], survey: Survey, read: NumberReader): Property[] {
  const legend = createLegend(survey)
  const typed = columns.map((column) => ({
    numbers: new Map<number, number>(),
    about: '',
    ...propertyOf(column, survey, read, legend),
  }))
  const stated = sentinelsStatedIn(survey.remarks).filter((value) =>
    typed.some(({ numbers }) => numbers.has(value)),
  )
  for (const { numbers } of typed) for (const value of stated) numbers.delete(value)
  const suspects = tally(typed.flatMap(({ numbers, about }) => sentinelsIn(numbers, about).values))
  const known = [...suspects.keys()]
  for (const { property, numbers, about } of typed) {
    const { values, doubts } = sentinelsIn(numbers, about, suspects)
    // A logger that writes -9999 in one column will do so in the others when their turn comes.
    const likely = known.filter(
      (value) =>
        about &&
        isBlatant(value) &&
        [...numbers.keys()].every(
          (number) => Math.abs(number) < Math.abs(value) / 2 || (number >= 0 && value < 0),
        ),
    )
    const all = distinct([
      ...values,
      ...likely,
      ...(about ? stated : []),
      ...((property.terms.missingValue as string[] | undefined) ?? []),
    ])
    if (all.length > 0) property.terms.missingValue = all
    property.doubts.push(...doubts)
  }
  return typed.map(({ property }) => property)
}

// Units that a record states beside its values.
import { listOf, show } from '../../core/text.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible } from '../../units/convert.ts'
import { unitsSpelled } from '../../units/spellings.ts'
import { isIdentifier } from '../keys.ts'
import { wordsOf } from '../names.ts'
import { type Column, isInList } from '../survey.ts'
import { best, commonest, distinct, shareOf, spread } from '../tally.ts'
import { isMissingWord, isNumberText } from './numbers.ts'
import { isEveryday, unitCalled } from './spellings.ts'
import { type UnitGuess, unitIn, unknownUnit } from './unit-texts.ts'
import { unitOf } from './units.ts'

const UNITS =
  'units?|uom|einheit(en)?|eenheid|unités?|unidade?|unità|enhet|enhed|yksikkö|jednostka|jednotka|単位|单位'
export const UNIT_WORD = new RegExp(
  `(?<!\\p{L})(${UNITS}) ?(code|name|symbol|label|of measure(ment)?)?(?!\\p{L})`,
  'gu',
)
const UNIT_NAME = new RegExp(`^(.*?) ?(?<!\\p{L})(u|${UNITS})( code| name| symbol| of measure(ment)?)?$`, 'u')
export const VALUE_NAME =
  /^(v|val|text|state|reading|data|quantity|valeur|valor|(.* )?(value|measurement|result|mean)|(mess)?wert|(numerieke ?)?waarde)$/

const nameOf = ({ path }: Column) => wordsOf(path.findLast((step) => step !== null) ?? '')

export const namesUnits = (column: Column) => UNIT_NAME.test(nameOf(column).replace(/ \d+$/, ''))

/** The records' own columns of numbers, but for identifiers. */
export const measuredAmong = (columns: readonly Column[]) =>
  columns.filter(
    (column) =>
      !column.outer &&
      !isIdentifier(column) &&
      spread(column.values, 200).some((value) => isNumberText(String(value))),
  )

/** Whatever it is called, most of what it holds are units. A single capital is as often a flag. */
export function holdsUnits(column: Column): boolean {
  const texts = distinct(spread(column.values, 200)).map(String)
  const isFlag = (text: string) => /^[A-Z]$/.test(text) && (texts.length > 1 || /[ALN]/.test(text))
  const isUnit = (text: string) => !isFlag(text) && !isNumberText(text) && unitCalled(text)
  if (texts.length > 20) return false
  if (!column.label && texts.length === 1)
    return (
      /^(m|V|W|.{2,})$/.test(texts[0]) && !/^[A-Z]{2,}$/.test(texts[0]) && isEveryday(unitCalled(texts[0]))
    )
  return namesUnits(column)
    ? shareOf(texts, isUnit) >= 0.4
    : shareOf(texts, isUnit) > 0.5 &&
        texts.some((text) => /[°/%]|^[kM]?Wh?$|^m[3³]$|^.Pa$|^pp[mb]$/.test(text) && isUnit(text))
}

/** How many of the objects around the two are the same. */
function depthInCommon(a: Column, b: Column): number {
  const parting = a.path.slice(0, -1).findIndex((step, i) => step !== b.path[i] || i === b.path.length - 1)
  return parting < 0 ? a.path.length - 1 : parting
}

function describes(other: Column, column: Column): boolean {
  if (other === column || other.values.length !== column.values.length) return false
  const name = nameOf(column)
  if (/units?$/i.test(other.path.at(-2) ?? '') && nameOf(other) === name) return true
  const stem = UNIT_NAME.exec(nameOf(other))?.[1]
  if (stem === undefined || (stem && / u$/.test(nameOf(other)))) return false
  const depth = depthInCommon(column, other)
  if (stem)
    return (
      depth === other.path.length - 1 &&
      (name.startsWith(stem) ||
        name.endsWith(` ${stem}`) ||
        (VALUE_NAME.test(name) && /^(measure|result|value|standard)/.test(stem)))
    )
  return VALUE_NAME.test(name) && depth === column.path.length - 1 && other.path.length - depth <= 2
}

const known = new WeakMap<readonly Column[], { sources: Column[]; named: Column[]; measured: Column[] }>()

/** A wide table is asked about each of its columns. */
function partsOf(columns: readonly Column[]) {
  const isBare = (column: Column) => !UNIT_NAME.exec(nameOf(column))?.[1] && holdsUnits(column)
  const isNamed = (column: Column) =>
    UNIT_NAME.test(nameOf(column)) || /units?$/i.test(column.path.at(-2) ?? '')
  const parts = known.get(columns) ?? {
    sources: columns.filter(isBare),
    named: columns.filter(isNamed),
    measured: measuredAmong(columns),
  }
  known.set(columns, parts)
  return parts
}

/** A column of units that is not named for another speaks of the column before it, or of the only one with numbers. */
function bareUnitFor(column: Column, columns: readonly Column[]): Column | undefined {
  const { sources, measured } = partsOf(columns)
  if (!measured.includes(column) || sources[0]?.values.length !== column.values.length) return undefined
  if (measured.length === 1) return unitOf(column).unit ? undefined : sources[0]
  // With no names to go by, a unit that comes before all the numbers with fractions speaks of the first of them.
  const fractional = measured.filter(({ values }) => values.some((value) => /\d[.,]\d/.test(String(value))))
  if (!column.label && sources.length === 1 && columns.indexOf(sources[0]) < columns.indexOf(fractional[0]))
    return column === fractional[0] ? sources[0] : undefined
  const isClaimed = (source: Column) =>
    measured.some((other) => describes(source, other)) ||
    columns.indexOf(sources[0]) < columns.indexOf(measured[0])
  return sources.find(
    (source) =>
      !source.outer &&
      source === columns[columns.indexOf(column) + 1] &&
      source.path.length === column.path.length &&
      !isClaimed(source),
  )
}

/** `unitFrom` is given if each record can be trusted to say the unit, so that a later change of unit is converted. */
export function unitBeside(
  column: Column,
  columns: readonly Column[],
): (UnitGuess & { unitFrom?: string[] }) | undefined {
  const source =
    best(
      partsOf(columns).named.filter((other) => describes(other, column)),
      (other) => depthInCommon(column, other) - other.path.length / 100,
    ) ?? bareUnitFor(column, columns)
  if (!source) return undefined
  const stated = source.values.filter(
    (_, i) => column.values[i] !== null && !isMissingWord(String(column.values[i])),
  )
  const texts = distinct(stated.some(Boolean) ? stated : source.values).map(String)
  if (texts.every(isNumberText)) return undefined
  const usual = unitIn(String(commonest(stated) ?? texts[0]), column.label)
  const target = usual?.unit ? knownUnit(usual.unit) : undefined
  const converts = (text: string) => target && unitsSpelled(text).some((unit) => areConvertible(unit, target))
  const isTable = source.captions !== undefined
  const canRefer =
    (isTable || (source.index === undefined && column.index === undefined)) &&
    (source.outer === column.outer || (!column.outer && texts.length > 1))
  if (texts.every(converts) && canRefer && !isInList(column) && !stated.includes(null)) {
    const doubt =
      texts.length > 1
        ? `it comes in ${listOf(texts.map(show))}, and all are converted to unit:${target?.name}`
        : usual?.doubt
    return {
      unit: target?.name,
      doubt,
      unitFrom: source.path.slice(depthInCommon(column, source)) as string[],
    }
  }
  if (texts.length === 1)
    return usual ?? (/\p{L}/u.test(texts[0]) && !isMissingWord(texts[0]) ? unknownUnit(texts[0]) : undefined)
  return {
    doubt: `its unit differs from record to record (${listOf(texts.map(show), 'and', 5)}), so it has none in the model`,
  }
}

// Units that a record states beside its values.
import { listOf, show } from '../../core/text.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible } from '../../units/convert.ts'
import { unitsSpelled } from '../../units/spellings.ts'
import { isIdentifier } from '../keys.ts'
import { wordsOf } from '../names.ts'
import { type Column, isInList } from '../survey.ts'
import { best, commonest, distinct } from '../tally.ts'
import { isNumberText } from './numbers.ts'
import { type UnitGuess, unitCalled, unitIn, unitOf } from './units.ts'

const UNIT_NAME = /^(.*?) ?\b(u|units?|uom|einheit)( code| name| of measure(ment)?)?$/
const VALUE_NAME = /^(v|val|text|state|reading|wert|(.* )?(value|measurement|result|mean))$/

const nameOf = ({ path }: Column) => wordsOf(path.findLast((step) => step !== null) ?? '')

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
      (name.startsWith(stem) || (VALUE_NAME.test(name) && /^(measure|result|value|standard)/.test(stem)))
    )
  return VALUE_NAME.test(name) && depth === column.path.length - 1 && other.path.length - depth <= 2
}

/** A column that is just called "unit" speaks of the column before it, or of the only one with numbers. */
function bareUnitFor(column: Column, columns: readonly Column[]): Column | undefined {
  const holdsNumbers = ({ values, outer }: Column) =>
    !outer && values.slice(0, 200).some((value) => isNumberText(String(value)))
  const isUnit = (value: unknown) => !/^[A-Z]$/.test(String(value)) && unitCalled(String(value))
  const sources = columns.filter(
    (other) =>
      UNIT_NAME.exec(nameOf(other).replace(/ \d+$/, ''))?.[1] === '' &&
      other.values.length === column.values.length &&
      distinct(other.values).every(isUnit) &&
      other.values.some(Boolean),
  )
  if (sources.length === 0 || !holdsNumbers(column) || isIdentifier(column) || unitOf(column, []).unit)
    return undefined
  const measured = columns.filter((other) => holdsNumbers(other) && !isIdentifier(other))
  if (measured.length === 1) return sources[0]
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
      columns.filter((other) => describes(other, column)),
      (other) => depthInCommon(column, other) - other.path.length / 100,
    ) ?? bareUnitFor(column, columns)
  if (!source) return undefined
  const stated = source.values.filter((_, i) => column.values[i] !== null)
  const texts = distinct(stated.some(Boolean) ? stated : source.values).map(String)
  if (texts.every(isNumberText)) return undefined
  const usual = unitIn(String(commonest(stated) ?? texts[0]), column.label)
  const target = usual?.unit ? knownUnit(usual.unit) : undefined
  const converts = (text: string) => target && unitsSpelled(text).some((unit) => areConvertible(unit, target))
  const canRefer =
    source.index === undefined &&
    column.index === undefined &&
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
  if (texts.length === 1) return usual
  return {
    doubt: `its unit differs from record to record (${listOf(texts.map(show), 'and', 5)}), so it has none in the model`,
  }
}

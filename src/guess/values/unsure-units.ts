// What seems to state a column's unit where none was found, so that no unit is left out in silence.
import { show } from '../../core/text.ts'
import type { Column } from '../survey.ts'
import { isNumberText } from './numbers.ts'
import { spelledOut, unitCalled } from './spellings.ts'
import { type UnitGuess, unitIn, unknownUnit } from './unit-texts.ts'
import { ABOUT_A_UNIT, bracketedIn, unitOf } from './units.ts'

/** A short symbol, or a quotient or a power of some. */
const SYMBOL = /^(?:[a-z]{2,4}|\p{L}{0,3}\p{Lu}\p{L}?[23]?|(?=.*\p{L})[^\s:]{0,12}[/^²³µμ°][^\s:]{0,12})$/u
/** Statistics, places and states, which stand where units do. */
const REMARK =
  /^(avg|ave|min|max|mean|sum|tot|std|sd|rms|abs|rel|raw|calc|corr?|est|net|smp|in|out|top|low|high|left|new|old|set|[ad]c|no|nr|id|rn|ts|text|int|code|flag|bool|none|utc|n\/a|on\/off|y\/n|(ch|l)\d|\p{Lu})$/iu
/** In everyday use, and either not in the catalogue or of several meanings. */
const UNLISTED = /^([NS]m[3³]h?|FNU|FTU|ppt|slpm|slm|sccm|scf[mh]|mWh)$/

/** An amount, money, a date's pattern, or a pair of words. */
const OTHER = /^\d[\d.]*\p{L}|[$€£¥]|EUR|USD|YY|^\p{Lu}\p{Ll}{3,}\/\p{Lu}/u

export const seemsUnit = (text: string) =>
  SYMBOL.test(text) && !REMARK.test(text) && !OTHER.test(text) && !unitCalled(text)

/** In a name, capitals in brackets are rather an abbreviation or a substance. */
export const seemsUnitInName = (text: string) =>
  UNLISTED.test(text) || (seemsUnit(text) && !/^[A-Z][A-Z\d]+x?$/.test(text))

/** The unit of a heading that may be merged over the column. */
function unitOfGroup({ label, groups = [] }: Column): UnitGuess | undefined {
  // Over names that are numbers, such as sizes or depths, the unit may be theirs.
  if (ABOUT_A_UNIT.test(label.toLowerCase()) || isNumberText(label)) return undefined
  for (const group of groups) {
    const found = unitIn(group, '') ?? unitOf({ label: group })
    const doubt = `${show(group)} is taken to be its heading too. If that is not its unit, remove sc:unit`
    if (found.unit) return { unit: found.unit, doubt }
  }
  return undefined
}

export function unsureUnitOf(column: Column, columns: readonly Column[]): UnitGuess | undefined {
  const name = spelledOut(column.label.slice(0, 300))
  const words = name.split(/[^\p{L}\p{N}]+/u)
  const hasRowOfUnits = columns.some(({ captions }) => unitCalled(captions?.[0] ?? ''))
  const captions = (column.captions ?? []).flatMap((text, i) =>
    i === 0 && hasRowOfUnits ? text.replace(/^[[(](.*)[\])]$/, '$1') : bracketedIn(text),
  )
  const unknown =
    captions.find((text) => seemsUnit(text) && text.toLowerCase() !== name.toLowerCase()) ??
    bracketedIn(name).find(seemsUnitInName) ??
    words.find((word) => UNLISTED.test(word))
  if (unknown) return unknownUnit(unknown)
  if (words.at(-1) === 'mw' && !/price|cost|per/i.test(name))
    return { doubt: '"mw" may be megawatts or milliwatts. Add sc:unit unit:MegaW or unit:MilliW' }
  return unitOfGroup(column)
}

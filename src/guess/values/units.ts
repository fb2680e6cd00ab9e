// Finds a column's unit in its name or in a row of units.
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible } from '../../units/convert.ts'
import { wordsOf } from '../names.ts'
import type { Column } from '../survey.ts'
import { unitAtEnd } from './endings.ts'
import { spelledOut } from './spellings.ts'
import { impliedUnit, type UnitGuess, unitIn } from './unit-texts.ts'

/** These are a unit wherever they stand in a name. */
const UNMISTAKABLE =
  /^([kM]?Wh|[kM]W|kVA[rR]?h?|kvarh?|kV|GJ|pp[mb]|[hk]Pa|mbar|psi|torr|rpm|Hz|m[VA]|deg[CF]|°[CF]|[kK]wh|kw|hpa)$/
/** What is so called is not in the unit that its name mentions. */
export const ABOUT_A_UNIT =
  /\b(per|price|prices|cost|costs|tariff|eur|usd|flags?|qc|status|quality|code|id|units?)\b/

/** What stands in brackets, the last first. */
export const bracketedIn = (text: string) =>
  [...text.matchAll(/[([{]((?:bar|psi)\([ag]\)|[^()[\]{}]+)[)\]}]/g)]
    .map((match) => match[1].trim())
    .reverse()

/** What stands in brackets, after a comma or a slash, or after "in", the last first. */
export function asidesOf(text: string): string[] {
  const bracketed = bracketedIn(text)
  const rest = text.replace(/[([{][^()[\]{}]*[)\]}]/g, '').trim()
  const trailing = [/[,:] *([^,:]+)$/, / \/ ?(.+)$/, / in (.+)$/, /[ _]?([°%].*|\S+\/\S+)$/].map(
    (each) => each.exec(rest)?.[1],
  )
  const explained = bracketed.map((each) => /(?: in |, *)([^,]+)$/.exec(each)?.[1])
  return [...bracketed, ...trailing, ...explained].flatMap((each) => each?.trim() ?? [])
}

/** The one unmistakable unit among the words of a name, as in `kWh.total` or `UsageKwh`. */
function unitAmongWords(label: string): UnitGuess | undefined {
  const words = label.split(
    /[^\p{L}\p{N}°/^]+|(?<=\p{Ll})(?=Kwh$|kWh)|(?<=\p{Ll}{2})(?=Wh\p{Lu})|(?<=Wh)(?=\p{Lu}\p{Ll})|(?<=[^\0-\u2fff])(?=\w)/u,
  )
  const units = words.filter((word) => UNMISTAKABLE.test(word) || /^(m[23²³]|h|hr|s|kg|k?Wp)$/.test(word))
  const isSure = units.length === 1 && UNMISTAKABLE.test(units[0]) && !ABOUT_A_UNIT.test(wordsOf(label))
  return isSure ? unitIn(units[0], label) : undefined
}

function unitInName(label: string, others: readonly string[]): UnitGuess | undefined {
  if (/\bdB ?\(A\)/.test(label)) return { unit: 'DeciB_A' }
  // A name such as 125 Hz or 0.5 (µm) is a band, and says nothing of the values.
  if (
    /^[<>≤≥ ]*\d[\d\s.,–-]*[([]?[^\d\s_]+$/.test(label) &&
    !/^\d\d? ?[([]?(k?Wh?|V|A|°.|%)[)\]]?$/.test(label)
  )
    return undefined
  const among = unitAmongWords(label)
  for (const aside of asidesOf(label)) {
    // In Gb(i), V(A) or Temp (S) a letter is an index as often as a unit.
    const isDays = aside === 'd' && /time|duration/i.test(label)
    const isIndex =
      /^[a-z]$/i.test(aside) &&
      !isDays &&
      !impliedUnit(aside, label) &&
      !/^[VWKCFALNgmshВА]$|^[мсчл]$/.test(aside)
    const isOther =
      aside.length === 1 && (among || (/[ACF]/.test(aside) && /volt|phase|power|energy/i.test(label)))
    const found = isIndex || isOther ? undefined : unitIn(aside, label)
    if (found) return found
  }
  return unitAtEnd(label, others) ?? among
}

const labelsOf = new WeakMap<readonly Column[], string[]>()

export function unitOf(
  { label, captions = [] }: Pick<Column, 'label' | 'captions'>,
  columns: readonly Column[] = [],
): UnitGuess {
  const name = spelledOut(label.slice(0, 300))
  // Rows after the first also say "Min" or "Avg", so a short word there counts only in brackets.
  const stated = captions
    .filter((text) => !/^(Min|\d+[a-z])$/.test(text))
    .filter((text, i) => i === 0 || !/^[A-Z][a-z]{2,}$|^(min|[A-Z]{3,})$/.test(text))
    .map((text) => unitIn(text, name))
  const others = labelsOf.get(columns) ?? columns.map((other) => other.label)
  labelsOf.set(columns, others)
  const [found, named] = [stated.find(Boolean), unitInName(name, others)]
  const isAtOdds =
    found?.unit &&
    named?.unit &&
    !named.doubt &&
    !areConvertible(knownUnit(found.unit), knownUnit(named.unit))
  const doubt = `it is stated to be in unit:${found?.unit}, but its name says unit:${named?.unit}`
  return isAtOdds ? { ...found, doubt } : (found ?? named ?? {})
}

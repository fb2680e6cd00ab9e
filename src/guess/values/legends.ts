// Units that the text around the records states.
import { show } from '../../core/text.ts'
import { headOf, wordsOf } from '../names.ts'
import type { Column, Survey } from '../survey.ts'
import { distinct } from '../tally.ts'
import { measuredAmong, UNIT_WORD, VALUE_NAME } from './sibling-units.ts'
import { asidesOf, type UnitGuess, unitIn, unitOf } from './units.ts'

const unmarked = (remark: string) =>
  remark.replace(/^[#%\s"]+(\d+[.):] *)?/, '').replace(/(?<![\s",;])[\s",;]+$/, '')

/** A line such as `T2m: air temperature (°C)`. */
function unitInLegend(label: string, lines: readonly string[]): UnitGuess | undefined {
  for (const line of lines) {
    const rest = line.slice(label.length)
    if (!label || !line.startsWith(label) || !/^\s*[:=]|^\s+- |^\. |^ {2,}\p{L}/u.test(rest)) continue
    const asides = [...asidesOf(rest), rest.replace(/^[\s:=-]+/, '')].filter(
      (aside) => !/^[a-z]$/.test(aside) || aside === 'm',
    )
    const found = asides.map((aside) => unitIn(aside, line)).find(Boolean)
    if (found) return found
  }
  return undefined
}

/** Lines such as `Unit: kWh` or `Dew point units = °C`, each with what it is about. A bare one may stand under a name. */
const unitFactsIn = (lines: readonly string[], names: readonly string[]) =>
  lines.flatMap((line, i) => {
    const [, name = '', text] =
      /^([^:=;,\t[]{1,80}?)"?\s*(?:[:=;,\t][\s,;"]*|(?=\[))([^\t;]+)$/.exec(line) ?? []
    const words = wordsOf(name)
    const rest = words.replace(UNIT_WORD, '').trim()
    if (rest === words) return []
    const above = lines.slice(Math.max(0, i - 2), i).map((each) => wordsOf(each.replace(/.*[:=]/, '')))
    const subject = rest || (above.findLast((each) => names.includes(each)) ?? '')
    const isOfClock = /\b(time|step|interval|x|resolution)\b/.test(subject)
    return !isOfClock && unitIn(text, subject) ? { subject, text } : []
  })

/** Gives the unit that the remarks state for a column. */
export function createLegend({ columns, remarks }: Survey): (column: Column) => UnitGuess | undefined {
  const lines = remarks.map(unmarked)
  const namesOf = (some: readonly Column[]) => some.map(({ label }) => wordsOf(headOf(label)))
  const facts = unitFactsIn(lines, namesOf(columns))
  const measured = facts.length > 0 ? measuredAmong(columns) : []
  const isAbout = (subject: string, name: string) => name !== '' && `${subject} `.startsWith(`${name} `)
  const general = facts.filter(({ subject }) => !namesOf(columns).some((name) => isAbout(subject, name)))
  const texts = distinct(general.map(({ text }) => text))

  return (column) => {
    const [name] = namesOf([column])
    const own = facts.filter(({ subject }) => isAbout(subject, name))
    const isAgreed = distinct(own.map(({ text }) => text)).length === 1
    const fact = own.find(({ subject }) => subject === name) ?? (isAgreed ? own[0] : undefined)
    const found = (fact && unitIn(fact.text, column.label)) ?? unitInLegend(column.label, lines)
    if (found || general.length === 0 || !measured.includes(column)) return found
    if (texts.length === 1 && (measured.length === 1 || VALUE_NAME.test(name))) return unitIn(texts[0], name)
    if (general.length === measured.length && !name)
      return {
        ...unitIn(general[measured.indexOf(column)].text, ''),
        doubt: 'the units above the table are taken to be those of the columns, in their order',
      }
    const isOpen = !measured.some((other) => VALUE_NAME.test(wordsOf(other.label)) || unitOf(other).unit)
    const unit = texts.length === 1 && isOpen && unitIn(texts[0], '')?.unit
    return unit
      ? {
          doubt: `the source names the unit ${show(texts[0])}. If that is its unit, add sc:unit unit:${unit}`,
        }
      : undefined
  }
}

// Units that the text around the records states.
import { listOf, show } from '../../core/text.ts'
import { isTimeUnit } from '../../units/catalogue.ts'
import { headOf, wordsOf } from '../names.ts'
import type { Column, Survey } from '../survey.ts'
import { distinct } from '../tally.ts'
import { measuredAmong, UNIT_WORD, VALUE_NAME } from './sibling-units.ts'
import { isEveryday, unitCalled } from './spellings.ts'
import { type UnitGuess, unitIn, unknownUnit } from './unit-texts.ts'
import { asidesOf, bracketedIn, unitOf } from './units.ts'
import { seemsUnit, seemsUnitInName } from './unsure-units.ts'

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
    const unknown = bracketedIn(rest).find(seemsUnitInName)
    if (unknown) return unknownUnit(unknown)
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
    // A unit with a number or a model is a device.
    if (rest === words || /^(no|nr|number|id|serial( \w+)?|model|address)$/.test(rest)) return []
    const above = lines.slice(Math.max(0, i - 2), i).map((each) => wordsOf(each.replace(/.*[:=]/, '')))
    const subject = rest || (above.findLast((each) => names.includes(each)) ?? '')
    const isOfClock = /\b(time|step|interval|x|resolution)\b/.test(subject)
    return !isOfClock && (unitIn(text, subject) || seemsUnit(text)) ? { subject, text } : []
  })

/** Units that end a title or a cell of one, as in `Flow in m³/s` or `[kWh]`. */
const unitsEnding = (line: string) =>
  (/(?: in ([^\s,;]+)|[([]([^()[\]]+)[)\]])$/.exec(line)?.slice(1) ?? []).filter(
    (text) => text?.length > 1 && (unitCalled(text) || (text.includes('/') && seemsUnit(text))),
  )

/** Everyday units after "in", as in `Levels are in m above the weir`. */
const unitsAfterIn = (line: string) =>
  [...line.matchAll(/(?<=\b(?:in|en|em) )(?=([^\s,;()]+(?: [^\s,;()]+){0,3}))/gi)].flatMap(([, rest]) => {
    const words = rest.replace(/[.:"]+(?= |$)/g, '').split(' ')
    const phrases = words.map((_, i) => words.slice(0, words.length - i).join(' '))
    return phrases.find((text) => isEveryday(unitCalled(text)) && !/^[^mVW%]$/.test(text)) ?? []
  })

/** Everyday units in brackets, and symbols that are no words. Next to a number they belong to that. */
const unitsWithin = (line: string) =>
  [
    ...bracketedIn(line.replace(/[)\]](?=[\s"]*[,;\t:=][\s"]*(-?\d|NA\b))/g, '')).filter((text) =>
      /^(m|%|..+)$/.test(text),
    ),
    ...line
      .split(/[\s,;:"]+/)
      .filter(
        (word, i, words) => /.\/.|[°²³]|^[kMG][WV]|^[hkM]Pa/.test(word) && !/\d$/.test(words[i - 1] ?? ''),
      )
      .map((word) => word.replace(/\.$/, '')),
  ].filter((text) => isEveryday(unitCalled(text)))

/** A sentence such as `Values in thousands` changes what every number means. */
export const doubtFactors = ({ remarks }: Survey) =>
  remarks
    .filter((line) =>
      /\bin (thousands?|millions?|tenths|hundredths|tausend|tsd)\b|\b(multipl|divid)\w+ by 10/i.test(line),
    )
    .slice(0, 1)
    .map(
      (line) =>
        `the source says ${show(unmarked(line))}, and numbers are kept as written. To convert, add sc:scale`,
    )

/** Gives the unit that the remarks state for a column, or as a doubt those that they only name. */
export function createLegend({ columns, remarks }: Survey) {
  const lines = remarks.map(unmarked)
  const nameOf = ({ label }: Column) => wordsOf(headOf(label))
  const names = columns.map(nameOf)
  const facts = unitFactsIn(lines, names)
  const isOfValues = (text: string) => !isTimeUnit(unitCalled(text) ?? '')
  const declared = lines.flatMap(unitsAfterIn).filter(isOfValues)
  const mentioned = [
    ...lines.flatMap(unitsEnding),
    ...declared,
    ...lines.flatMap(unitsWithin).filter(isOfValues),
  ]
  const measured = facts.length + mentioned.length > 0 ? measuredAmong(columns) : []
  const isAbout = (subject: string, name: string) => name !== '' && `${subject} `.startsWith(`${name} `)
  const general = facts.filter(({ subject }) => !names.some((name) => isAbout(subject, name)))
  const texts = distinct(general.map(({ text }) => text))
  const taken = measured.flatMap(
    (other) => unitOf(other).unit ?? unitInLegend(other.label, lines)?.unit ?? [],
  )
  const values = measured.filter(({ label }) => VALUE_NAME.test(wordsOf(label)))
  // Where other columns have units, only a sentence that names a further one is worth a doubt.
  const isFree = (text: string) => !taken.includes(unitCalled(text) ?? '')
  const named = distinct(taken.length > 0 ? declared.filter(isFree) : facts.length > 0 ? texts : mentioned)
  const offered = named.filter((text) => unitIn(text, '')?.unit)
  const stated = (text: string, name: string) => unitIn(text, name) ?? unknownUnit(text)

  function statedFor(column: Column): UnitGuess | undefined {
    const name = nameOf(column)
    const own = facts.filter(({ subject }) => isAbout(subject, name))
    const isAgreed = distinct(own.map(({ text }) => text)).length === 1
    const fact = own.find(({ subject }) => subject === name) ?? (isAgreed ? own[0] : undefined)
    const found = (fact && stated(fact.text, column.label)) ?? unitInLegend(column.label, lines)
    if (found || !measured.includes(column)) return found
    if (texts.length === 1 && (measured.length === 1 || VALUE_NAME.test(name))) return stated(texts[0], name)
    if (general.length === measured.length && !name)
      return {
        ...unitIn(general[measured.indexOf(column)].text, ''),
        doubt: 'the units above the table are taken to be those of the columns, in their order',
      }
    return undefined
  }

  function offeredFor(column: Column): UnitGuess | undefined {
    const isMeant = (values.length > 0 ? values : measured).includes(column)
    if (named.length === 0 || !isMeant) return undefined
    if (offered.length === 0) return unknownUnit(named[0])
    const units = distinct(offered.map((text) => `unit:${unitIn(text, '')?.unit}`))
    return {
      doubt: `the source names the unit ${listOf(offered.map(show), 'or', 4)}. If that is its unit, add sc:unit ${listOf(units, 'or', 4)}`,
    }
  }

  return { statedFor, offeredFor }
}

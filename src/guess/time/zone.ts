// The zone of times that state none themselves.
import { show } from '../../core/text.ts'
import { offsetNamed } from '../../time/names.ts'
import { zoneNamed } from '../../time/zone.ts'
import { wordsOf } from '../names.ts'
import { type Column, type Concern, question, type Survey } from '../survey.ts'
import { distinct } from '../tally.ts'
import { zoneOfPair, zoneOfWindows } from './zone-names.ts'

interface ZoneGuess {
  readonly timeZone?: string
  readonly doubt?: Concern
}

const MENTION =
  /[A-Z][a-z]+(?:\/[A-Z][\w-]+){1,2}|(?:UTC|GMT) ?[+−-]\d\d?(?::?\d\d)?(?![.\d])|[+−-]\d\d:\d\d|(?<![A-Za-z])(?:[A-Z]{3,4}|utc|gmt)(?![A-Za-z])/g

/** A title that starts with a zone, or names one as Windows does. */
const ZONE_ALONE = /^\W*((UTC|GMT)\b|[A-Z]{3,4}\/[A-Z]{3,4}\b|[A-Z][a-z]+\/[A-Z][\w-]+\W*$)|\((UTC|GMT)[+−-]/

const UTC_IN_NAME = /(?<=[a-z])(Utc|UTC|Gmt|GMT)|^(UTC|GMT)(?=[A-Z][a-z])|Universal [Tt]ime/g

const askForZone = (doubt: string) =>
  question('timeZone', doubt, {
    withFlag: ', give --zone, or set sc:timeZone, such as "Europe/Berlin"',
    inForm: ', give the time zone, such as "Europe/Berlin"',
  })

function asOffset(milliseconds: number): string {
  const minutes = Math.round(Math.abs(milliseconds) / 60_000)
  const digits = [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0'))
  return minutes === 0 ? 'UTC' : `${milliseconds < 0 ? '-' : '+'}${digits.join(':')}`
}

function zoneIn(text: string): ZoneGuess | undefined {
  const paired = zoneOfPair(text)
  if (paired) return { timeZone: paired }
  const named = zoneOfWindows(text)
  if (named)
    return {
      timeZone: named,
      doubt: askForZone(
        `${show(text.trim())} is taken for ${named}, with any summer time. If that is not so`,
      ),
    }
  for (const [mention] of text
    .replace(UTC_IN_NAME, (_all, _inner, leading) => (leading ? 'UTC ' : ' UTC'))
    .replace(/(?<=[a-z])(?=[A-Z]{3,4}$)/, ' ')
    .matchAll(MENTION)) {
    if (mention.includes('/') && zoneNamed(mention)) return { timeZone: mention }
    const offset = offsetNamed(mention)
    if (Number.isNaN(offset)) continue
    const timeZone = asOffset(offset)
    if (/UTC|GMT|\d/i.test(mention)) return { timeZone }
    return {
      timeZone,
      doubt: askForZone(`${mention} is taken for ${timeZone} all year. If the clock follows summer time`),
    }
  }
  return undefined
}

/** From `name: value`, where the name speaks of a zone or an offset. */
function zoneStated(remark: string): ZoneGuess | undefined {
  const [, name, value] = /^\W*([\w ()]{2,40}?)"?\s*[:=,;\t]\s*"?(.+)/.exec(remark) ?? []
  const words = wordsOf(name ?? '')
  if (!/time ?(zone|reference|standard)|zeitzone|(^| )tz( |$)|(utc|gmt) ?offset/.test(words)) return undefined
  const number = Number(/^[+-]?\d+(\.\d+)?(?=["\s,;]*$)/.exec(value)?.[0])
  if (Number.isNaN(number)) return zoneIn(value)
  const size = Math.abs(number)
  const seconds =
    /sec/.test(words) || size > 840 ? number : /min/.test(words) || size > 14 ? number * 60 : number * 3600
  if (Math.abs(seconds) > 14 * 3600 || seconds % 900 !== 0) return undefined
  const timeZone = asOffset(seconds * 1000)
  return {
    timeZone,
    doubt: seconds
      ? askForZone(`${show(remark)} is taken for ${timeZone} all year. If that is not so`)
      : undefined,
  }
}

export function zoneOf(parts: readonly Column[], { columns, remarks }: Survey, example: string): ZoneGuess {
  const constants = columns.flatMap(({ label, values }) => {
    const kinds = /zone|tz|offset/i.test(label) ? distinct(values) : []
    return kinds.length === 1 ? `${label}: ${kinds[0]}` : []
  })
  const named = parts
    .flatMap(({ label, captions = [] }) => [label, ...captions])
    .map(zoneIn)
    .find(Boolean)
  if (named) return named
  // A station's zone says nothing of times that were written in UTC, so it is an assumption.
  for (const remark of [...constants, ...remarks]) {
    const { timeZone, doubt } = zoneStated(remark) ?? {}
    const assumed = askForZone(
      `the times are taken to be in ${timeZone}, going by ${show(remark.trim())}. If they are not`,
    )
    if (timeZone) return { timeZone, doubt: doubt ?? (timeZone === 'UTC' ? undefined : assumed) }
  }
  const sentence = remarks.find(
    (remark) =>
      (/\b(times?|timestamps?|dates?)\b\D{0,30}\b(in|are|is)\b/i.test(remark) || ZONE_ALONE.test(remark)) &&
      !/\d:\d\d:\d\d/.test(remark) &&
      zoneIn(remark),
  )
  const timeZone = sentence && zoneIn(sentence)?.timeZone
  if (timeZone)
    return { timeZone, doubt: `the times are taken to be in ${timeZone}, going by ${show(sentence.trim())}` }
  return {
    doubt: askForZone(
      `no time zone is known for ${show(example)}, so it is read as UTC. If it is local time`,
    ),
  }
}

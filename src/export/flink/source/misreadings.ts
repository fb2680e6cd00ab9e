// Flink's formats pass over some things in silence. So the job also reads each message or line as plain text,
// and stops at one that they would read differently from `run`.
import type { RawField } from '../../../core/format.ts'
import { allOf, createTable, matches, type Options, quoted, stop } from '../sql.ts'

/** A condition on the column `message`. */
export interface Misreading {
  readonly when: string
  readonly why: string
}

const has = (pattern: string) => matches('message', pattern)

/** Flink's `IS JSON` looks no further than the first value, so the message is given a place that takes only one. */
const IS_NOT_WHOLE = `('{"":' || message || '}') IS NOT JSON`

/** What Java would write in another way than JavaScript, or is no text at all. */
const UNLIKE_TEXT = String.raw`([{\[]|(?!-?(?!0\.000)\d{1,7}\.\d{0,7}[1-9](?![\deE]))-?\d+[.eE])`

const IS_VALUE = '(message IS JSON OBJECT OR message IS JSON ARRAY)'

/** Flink makes U+FFFD of other bytes, where `run` reads them as Windows-1252. */
const ONLY_UTF8 = 'Flink reads only UTF-8'

export function jsonPathOf(names: RawField['path']): string {
  return quoted(`lax $${names.map((name) => `["${name}"]`).join('')}`)
}

function otherThanText({ path }: RawField): Misreading {
  const name = String(path.at(-1))
  // Any sign may be written as an escape. The pattern is quick, and the query sees which object the name is in.
  const mentions = has(String.raw`"${name.replace(/\W/gu, '.{1,12}?')}"\s*:\s*${UNLIKE_TEXT}`)
  const value = `JSON_QUERY(message, ${jsonPathOf(path)} WITH UNCONDITIONAL ARRAY WRAPPER)`
  const isThere = `(${has(String.raw`^\s*\[`)} OR ${matches(value, String.raw`^\[(?!"|null|true|false|-?\d+\])`)})`
  return {
    when: allOf(path.some((each) => /['"\\]/.test(`${each}`)) ? [mentions] : [mentions, isThere]),
    why: `${name} is described as text, and holds a fraction, an object or a list`,
  }
}

const FOLLOWS_A_VALUE = has(String.raw`[}\]]\s*[^\s,}\]]|[}\]]\s*,\s*[{\[]|\n[{\[]`)
const HAS_LATER_LINE = has(String.raw`\n[{\[].*[}\]]\s*(\n|$)`)
const CONTROL = String.raw`[\x00-\x1f]`
const [HIGH, LOW] = [String.raw`\\ud[89ab]\w\w`, String.raw`\\ud[c-f]\w\w`]

/** Each starts with a quick pattern, so that an ordinary message is not parsed again. */
const IN_JSON: readonly Misreading[] = [
  {
    when: `${FOLLOWS_A_VALUE} AND ${IS_NOT_WHOLE} AND (${IS_VALUE} OR ${HAS_LATER_LINE})`,
    why: 'Flink reads only the first JSON value of a message or line',
  },
  {
    when: `${has(String.raw`(?i)[:,\[]\s*-?(nan|infinity)\s*[,}\]]`)} AND message IS NOT JSON`,
    why: 'Flink would drop this record for its NaN or Infinity',
  },
  {
    when: `${has(CONTROL)} AND message IS NOT JSON AND REGEXP_REPLACE(message, '${CONTROL}', ' ') IS JSON OBJECT`,
    why: 'Flink has other rules for a control character',
  },
  { when: has(String.raw`^\s*\[\s*\[\s*\{`), why: 'Flink does not read a list of lists' },
  {
    when: `${has(String.raw`(?i)\ufffd|${HIGH}(?!${LOW})|(?<!${HIGH})${LOW}`)} AND ${IS_VALUE}`,
    why: ONLY_UTF8,
  },
]

const IN_JSON_FILE: Misreading = {
  when: has(String.raw`^\s*[{\[]\s*$`),
  why: 'Flink reads a JSON value only if it is on one line',
}

/** `texts` are the fields that are taken as text. */
export const jsonMisreadings = (texts: readonly RawField[], isFile: boolean): Misreading[] => [
  ...IN_JSON,
  ...(isFile ? [IN_JSON_FILE] : []),
  ...texts.map(otherThanText),
]

/** `texts` are the indexes of the cells that are taken as text. */
export function csvMisreadings(texts: readonly number[], delimiter: string): Misreading[] {
  const gap = `\\x${delimiter.charCodeAt(0).toString(16).padStart(2, '0')}`
  const inside = '[^"]*+(?:""[^"]*+)*+'
  const cell = String.raw`(?:"${inside}"|(?![ \t&&[^${gap}]]*=?")[^${gap}\r\n]*+)`
  const padded = (index: number) => String.raw`^(?:${cell}${gap}){${index}}"([ \t]|${inside}(?<=[ \t])")`
  return [
    {
      when: `NOT ${has(String.raw`^${cell}(?:${gap}${cell})*+[\r\n]*$`)}`,
      why: 'Flink reads one row from a message or line, with each quote at the edge of its cell',
    },
    { when: has(String.raw`\ufffd`), why: ONLY_UTF8 },
    ...texts.map((index) => ({
      when: has(padded(index)),
      why: 'Flink would drop the blanks inside these quotes',
    })),
  ]
}

/** The tables and the statement that stop the job. `options` read the same input as the job's own table. */
export function watching(misreadings: readonly Misreading[], options: Options) {
  const cases = misreadings.map(
    ({ when, why }) => `\n    WHEN ${when}\n      THEN ${stop(why, 'LEFT(message, 200)', 'INT')}`,
  )
  return {
    table: [
      createTable('messages', ['message STRING'], { ...options, format: 'raw' }),
      createTable('watch', ['nothing INT'], { connector: 'blackhole' }),
    ].join('\n\n'),
    insert: `INSERT INTO watch SELECT CASE${cases.join('')} END\n  FROM messages;`,
  }
}

// Times are read by arithmetic, since Flink's parsers roll 30 February over and go by the session's zone.

import { Unusable } from '../../../core/errors.ts'
import type { CellTerms } from '../../../core/format.ts'
import { DAY } from '../../../time/civil.ts'
import { lacksYear } from '../../../time/pattern.ts'
import { parseOffset } from '../../../time/zone.ts'
import { knownUnit } from '../../../units/catalogue.ts'
import { divide, fraction, toNumber } from '../../../units/fraction.ts'
import { matches, quoted, stop, whole } from '../sql.ts'

/** An expression, and for each of its groups the letter that stands for it in a time format. */
interface Spelling {
  readonly pattern: string
  readonly letters: string
}

const OFFSET = String.raw`Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?`
/** Each keeps the number that follows within what a clock shows. 24:00 is the day's end. */
const LIMITS: Readonly<Record<string, string | undefined>> = {
  H: String.raw`(?!2[5-9]|[3-9]\d|24(?!(?:\D?0+)*(?![:.,]?\d))|23:59:60[.,]0{0,2}[1-9])`,
  m: String.raw`(?![6-9]\d)`,
  s: String.raw`(?!6[1-9]|[7-9]\d)`,
}
const CLOCK = String.raw`${LIMITS.H}(\d\d?):([0-5]\d)(?::([0-5]\d|60)(?:[.,](\d+))?)?`
const ISO: Spelling = {
  pattern: String.raw`(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]${CLOCK} ?(${OFFSET})?)?`,
  letters: 'yMdHmsSX',
}
/** The rarer spellings that `run` reads too. They stop the job, so that no record is lost in silence. */
const RARE_ISO = String.raw`(?i)^\s*(\d{4}[-/.]\d\d?[-/.]\d\d?((T|_|,?\s+)${CLOCK}(\s?[AP]M)?)?|\d{8}T\d{4}(\d\d([.,]\d+)?)?)\s?(Z|UTC|GMT|(UTC|GMT)?[+\-−]\d\d?(:?\d\d)?)?( UTC|\[[\w/+-]+\])?\s*$`

const entirely = (pattern: string) => String.raw`(?i)^\s*${pattern}\s*$`

function spellingOf(format: string): Spelling | Unusable {
  const pieces: string[] = format.match(/([a-zA-Z])\1*|'(?:[^']|'')*'|[^a-zA-Z']+/g) ?? []
  const isNumber = (piece = '') => /^[yMdHmsS]/.test(piece)
  let [pattern, letters] = ['', '']
  for (const [i, piece] of pieces.entries()) {
    if (/^(yyyy|MM?|dd?|HH?|mm?|ss?|S+)$/.test(piece) && piece + pieces[i + 1] !== 'Hmm') {
      const isFixed = isNumber(pieces[i + 1]) || (isNumber(pieces[i - 1]) && piece[0] !== 'S')
      const most = piece[0] === 'S' ? 12 : 2
      const width = piece === 'yyyy' || (isFixed && piece.length > 1) ? piece.length : `1,${most}`
      pattern += String.raw`${LIMITS[piece[0]] ?? ''}(\d{${width}})`
      letters += piece[0]
    } else if (/^[a-zA-Z]|^[^']*[[\]]/.test(piece)) {
      return new Unusable(`the export reads yyyy, MM, dd, HH, mm, ss and S in a time, and not ${piece}`)
    } else {
      const plain = piece === "''" ? "'" : piece.replace(/^'|'$/g, '').replaceAll("''", "'")
      pattern += plain.replace(/\s+|[^\w]/gu, (sign) =>
        sign.trim() ? `\\x{${sign.codePointAt(0)?.toString(16)}}` : String.raw`\s+`,
      )
    }
  }
  return { pattern, letters }
}

function clockTime(cell: string, { pattern, letters }: Spelling, zone: number): string {
  const part = (letter: string) =>
    `REGEXP_EXTRACT(${cell}, ${quoted(entirely(pattern))}, ${letters.indexOf(letter) + 1})`
  const day = letters.includes('d') ? part('d') : "'1'"
  const date = `TRY_CAST(CONCAT_WS('-', ${part('y')},\n        ${part('M')},\n        ${day}) AS DATE)`
  // CONCAT_WS passes over a part that is absent.
  const number = (letter: string) => `CAST(CONCAT_WS('', '0', ${part(letter)}) AS INT)`
  const time = {
    H: `${number('H')} * 3600000`,
    m: `${number('m')} * 60000`,
    s: `${number('s')} * 1000`,
    S: `CAST(LEFT(CONCAT_WS('', ${part('S')}, '000'), 3) AS INT)`,
  }
  const local = [
    `CAST(TIMESTAMPDIFF(DAY, DATE '1970-01-01', ${date}) AS BIGINT) * ${DAY}`,
    ...Object.entries(time).flatMap(([letter, sql]) => (letters.includes(letter) ? sql : [])),
  ].join('\n      + ')
  if (!letters.includes('X')) return `${local} - ${whole(zone)}`
  const offset = (digits: string) => `REGEXP_EXTRACT(${cell}, ':.*${digits}', 1)`
  const hours = `CAST(${offset(String.raw`([+-]\d\d)`)} AS INT)`
  const minutes = `CAST(CONCAT_WS('', ${offset('([+-])')}, '0', ${offset(String.raw`[+-]\d\d:?(\d\d)`)}) AS INT)`
  return `${local}
      - CASE WHEN ${matches(cell, ':.*[+-]')} THEN ${hours} * 3600000 + ${minutes} * 60000
        WHEN ${matches(cell, '[Zz]')} THEN 0 ELSE ${whole(zone)} END`
}

export const isoTimeIn = (cell: string, zone = 0) =>
  `CASE WHEN ${matches(cell, entirely(ISO.pattern))}
      THEN ${clockTime(cell, ISO, zone)}
      WHEN ${matches(cell, RARE_ISO)}
      THEN ${stop('the export does not read this spelling of a time', cell, 'BIGINT')} END`

function countIn(cell: string, unit: string): string | Unusable {
  const factor = toNumber(divide(fraction(knownUnit(unit).multiplier), fraction('0.001'))).toFixed(6)
  if (Number(factor) === 0) return new Unusable('the export counts time in nanoseconds at the finest')
  // The first alternative is what a spreadsheet leaves of a long number.
  const pattern = String.raw`^\s*(?!\d[.,]\d{1,5}E\+\d\d\s*$)([+-]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})|\d{4,30},\d{0,30})([eE][+-]?\d\d?)?\s*$`
  const count = `TRY_CAST(REPLACE(TRIM(${cell}), ',', '.') AS DECIMAL(31, 12))`
  // A decimal that is too narrow is NULL, where a BIGINT would wrap around.
  return `CASE WHEN ${matches(cell, pattern)}
      THEN CAST(CAST(FLOOR(${count} * ${Number(factor)}) AS DECIMAL(16, 0)) AS BIGINT) END`
}

/** The cell as epoch milliseconds, or the term that stands in the way. */
export function timeIn(cell: string, { unit, timeFormat, timeZone = 'UTC' }: CellTerms) {
  const zone = parseOffset(timeZone.replace(/^Etc\/(?=UTC$)/, ''))
  const refusal = (term: string, { why }: Unusable) => ({ term, why })
  if (Number.isNaN(zone)) {
    const why =
      'Flink cannot tell the two readings of the hour that clocks repeat apart. An offset such as "+02:00" works'
    return { term: 'timeZone', why }
  }
  if (unit) {
    const count = countIn(cell, unit)
    return count instanceof Unusable ? refusal('unit', count) : count
  }
  if (!timeFormat) return isoTimeIn(cell, zone)
  if (lacksYear(timeFormat))
    return refusal('timeFormat', new Unusable('the export needs a year in each time'))
  const spelling = spellingOf(timeFormat)
  if (spelling instanceof Unusable) return refusal('timeFormat', spelling)
  return `CASE WHEN ${matches(cell, entirely(spelling.pattern))}\n      THEN ${clockTime(cell, spelling, zone)} END`
}

export const instantAt = (milliseconds: string) => `TO_TIMESTAMP_LTZ(${milliseconds}, 3)`

/** The export sets the session's zone to UTC, on which these two depend. */
export const isoTextOf = (milliseconds: string) =>
  `DATE_FORMAT(${instantAt(milliseconds)}, ${quoted("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'")})`

export const millisecondsOf = (timestamp: string) =>
  `(UNIX_TIMESTAMP(CAST(${timestamp} AS STRING)) * 1000 + CAST(RIGHT(CAST(${timestamp} AS STRING), 3) AS INT))`

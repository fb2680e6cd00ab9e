// Places and lengths count characters, so an emoji is one.

import type { Scalar } from '../../core/schema.ts'
import { isPure } from '../../units/dimension.ts'
import type { Operation, Operations } from '../operation.ts'
import { FormulaError } from '../parse.ts'
import { haveOneUnit, PLAIN } from '../quantity.ts'
import { putScalar, settled, wholeAt } from '../vector.ts'

/** A longer result is missing, since a few nested calls could fill any memory. */
const LONGEST = 1_000_000
/** What JavaScript trims. */
const BLANK = String.raw`[\s\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]`
const SURROGATES = /[\ud800-\udbff][\udc00-\udfff]/g

const lengthOf = (text: string) => text.length - (text.match(SURROGATES)?.length ?? 0)

const limited = (sql: string) => `CASE WHEN CHAR_LENGTH(${sql}) <= ${LONGEST} THEN ${sql} END`

/** The loop of a function of up to three texts. */
const onTexts =
  (apply: (a: string, b: string, c: string) => Scalar | null): Operation['loop'] =>
  (out, count, [first, second = first, third = first]) => {
    for (let i = 0; i < count; i++) {
      const [a, b, c] = [first.cells[i], second.cells[i], third.cells[i]] as (string | null)[]
      putScalar(out, i, a === null || b === null || c === null ? null : apply(a, b, c))
    }
  }

function replace(text: string, old: string, by: string): string | null {
  const pieces = old === '' ? [text] : text.split(old)
  const length = lengthOf(text) + (pieces.length - 1) * (lengthOf(by) - lengthOf(old))
  return length <= LONGEST ? pieces.join(by) : null
}

const isPlace = (value: unknown) => Number.isSafeInteger(value) && Number(value) >= 0

function substring(text: string, start: number, length: number): string {
  if (lengthOf(text) === text.length) return text.slice(start, start + length)
  return [...text].slice(start, start + length).join('')
}

const ONE_TEXT = { takes: ['text'], gives: 'text' } as const

export const TEXT: Operations = {
  concat: {
    takes: ['printed', 'printed'],
    repeats: true,
    gives: 'text',
    loop: onTexts((a, b) => (a.length + b.length <= LONGEST || lengthOf(a + b) <= LONGEST ? a + b : null)),
    sql: ([a, b]) => limited(`CONCAT(${a.value}, ${b.value})`),
  },
  lower: { ...ONE_TEXT, loop: onTexts((text) => text.toLowerCase()), sql: ([a]) => `LOWER(${a.value})` },
  upper: { ...ONE_TEXT, loop: onTexts((text) => text.toUpperCase()), sql: ([a]) => `UPPER(${a.value})` },
  trim: {
    ...ONE_TEXT,
    loop: onTexts((text) => text.trim()),
    sql: ([a]) => String.raw`REGEXP_REPLACE(${a.value}, '^${BLANK}+|${BLANK}+\z', '')`,
  },
  contains: {
    takes: ['text', 'text'],
    gives: 'boolean',
    loop: onTexts((text, part) => text.includes(part)),
    sql: ([a, b]) => `(POSITION(${b.value} IN ${a.value}) > 0)`,
  },
  replace: {
    takes: ['text', 'text', 'text'],
    gives: 'text',
    loop: onTexts(replace),
    // Java would put the new text between all characters in place of an empty one.
    sql: ([a, b, c]) =>
      limited(
        `REPLACE(${a.value}, ${b.value}, SUBSTRING(${c.value}, 1, CHAR_LENGTH(${c.value}) * SIGN(CHAR_LENGTH(${b.value}))))`,
      ),
  },
  substring: {
    takes: ['text', 'number', 'number'],
    gives: 'text',
    units(operands, call) {
      if (
        !operands
          .slice(1)
          .every(
            ({ constant = 0, measure }) =>
              isPlace(constant) && haveOneUnit(measure, PLAIN) && isPure(measure.dimension),
          )
      )
        throw new FormulaError(call, 'the start and the length of substring are whole numbers, from 0')
      return { measure: PLAIN, expression: call.of(operands.map(({ expression }) => expression)) }
    },
    loop(out, count, [{ cells }, starts, lengths]) {
      for (let i = 0; i < count; i++) {
        const [text, start, length] = [cells[i], wholeAt(starts, i), wholeAt(lengths, i)]
        const isSound = text !== null && isPlace(start) && isPlace(length)
        putScalar(out, i, isSound ? substring(text as string, start as number, length as number) : null)
      }
    },
    sql([text, ...places], { whole, bind }) {
      const [start, length] = places
        .map(whole)
        .map((place) =>
          bind(
            `CASE WHEN ${place} BETWEEN 0 AND ${Number.MAX_SAFE_INTEGER} THEN CAST(LEAST(${place}, ${2 ** 29}) AS INT) END`,
          ),
        )
      return `SUBSTRING(${text.value}, ${start} + 1, ${length})`
    },
  },
  ':print': {
    takes: ['number'],
    gives: 'text',
    loop(out, count, [a]) {
      for (let i = 0; i < count; i++)
        putScalar(out, i, Number.isNaN(a.values[i]) ? null : `${a.cells[i] ?? settled(a, i)}`)
    },
    sql: ([a], { whole, refuse }) =>
      a.isInteger
        ? `CAST(${whole(a)} AS STRING)`
        : refuse('Java writes a number with a fraction in another way'),
  },
}

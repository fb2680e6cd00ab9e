// Finds the bytes that can end a cell: a delimiter, a quote, a blank or a control character. It reads by words, and
// starts none after `last`.
import { QUOTE, SPACE } from '../bytes/ascii.ts'

const ONES = 0x01010101
const ABOVE_QUOTES = (QUOTE + 1) * ONES
const HIGH_BITS = 0x80808080 | 0

/** The delimiter in each byte of a word. */
export const delimitersOf = (delimiter: number) => Math.imul(delimiter, ONES)

export const NO_DELIMITERS = 0

/** The high bit of each byte that is a delimiter, or not above the quote. Only the first is sure to be right. */
function specialsIn(word: number, delimiters: number): number {
  return (((word ^ delimiters) - ONES) | (word - ABOVE_QUOTES)) & ~word & HIGH_BITS
}

const firstOf = (specials: number) => (31 - Math.clz32(specials & -specials)) >> 3

/** Gives -1 if there is none. */
export function findSpecial(view: DataView, from: number, last: number, delimiters: number): number {
  for (let at = from; at <= last; at += 8) {
    const low = specialsIn(view.getInt32(at, true), delimiters)
    if (low !== 0) return at + firstOf(low)
    const high = specialsIn(view.getInt32(at + 4, true), delimiters)
    if (high !== 0) return at + 4 + firstOf(high)
  }
  return -1
}

/** Goes on from a blank in a cell to the cell's end. It gives -1 for two in a row, and for one at the end. */
export function pastInnerBlanks(view: DataView, blank: number, last: number, delimiters: number): number {
  let at = blank
  while (at >= 0 && view.getUint8(at) === SPACE) {
    const next = findSpecial(view, at + 1, last, delimiters)
    at = next > at + 1 ? next : -1
  }
  return at
}

/** The quote that closes a text, or -1 unless that is the next special but for inner blanks. */
export function findClosingQuote(view: DataView, from: number, last: number): number {
  const special = findSpecial(view, from, last, NO_DELIMITERS)
  const end = special > from ? pastInnerBlanks(view, special, last, NO_DELIMITERS) : -1
  return end > 0 && view.getUint8(end) === QUOTE ? end : -1
}

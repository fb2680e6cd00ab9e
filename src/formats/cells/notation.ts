import { Unusable } from '../../core/errors.ts'
import type { FormatSettings, NumberNotation } from '../../core/format.ts'

export interface NotationSettings extends FormatSettings {
  readonly decimalChar?: string
  readonly groupChar?: string
}

/** What 1.234 is while no other number has shown the decimal mark. A function is called, and it is a decimal. */
export type LonePoint = 'decimal' | 'refuse' | (() => void)

const LONGEST = 400
const NO_MARK = -1
/** The mark could be the decimal one, or stand between thousands. */
export const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/
const SPACES = String.raw` \u00a0\u202f\u2009'\u2019`

function spelling(decimal: string, groups: string): RegExp {
  // Groups of three, or of two and then three as in India.
  const grouped = String.raw`[1-9]\d{0,2}(?:[${groups}]\d{3})+|[1-9]\d?(?:[${groups}]\d\d)+[${groups}]\d{3}`
  return new RegExp(String.raw`^([+-]?)(${grouped}|\d*)(?:[${decimal}](\d*))?([eE][+-]?\d+)?$`)
}

const WITH_POINT = spelling('.', `,${SPACES}`)
const WITH_COMMA = spelling(',', `.${SPACES}`)

/** In ASCII, with its sign in front: ledgers write `12.5-` and `(12.5)`, and East Asian programs `１２．５`. */
export function plainlySigned(text: string): string {
  if (!/[^\d.,]/.test(text)) return text
  return text
    .replace(/[（-９]/g, (wide) => wide.normalize('NFKC'))
    .replace('−', '-')
    .replace(/^\(([\d.,][^()]*)\)$|^((?:[\d.,][^-]*)?\d)-$/, '-$1$2')
}

function respell(text: string, expression: RegExp): string {
  const [, sign, whole, fraction, exponent = ''] = expression.exec(text) ?? []
  if (!whole && !fraction) return ''
  return `${sign}${whole.replace(/\D/g, '')}${fraction ? `.${fraction}` : ''}${exponent}`
}

/** How one document writes numbers: as stated, or as its numbers have shown so far. */
export class Notation implements NumberNotation {
  plainMark: number
  /** The decimal mark, if just one is known. */
  decimalChar?: string
  private readonly seen = new Set<string>()
  private readonly stated?: RegExp
  private readonly lonePoint: LonePoint

  constructor({ decimalChar, groupChar }: Partial<NotationSettings>, lonePoint: LonePoint) {
    const decimal = decimalChar ?? { '.': ',', ',': '.' }[groupChar ?? '']
    const groups = groupChar?.trim() ? `\\u${groupChar.charCodeAt(0).toString(16).padStart(4, '0')}` : SPACES
    if (decimal) {
      this.stated = groupChar ? spelling(decimal, groups) : decimal === '.' ? WITH_POINT : WITH_COMMA
      this.decimalChar = decimal
    }
    this.lonePoint = lonePoint
    this.plainMark = (decimal ?? (lonePoint === 'decimal' ? '.' : undefined))?.charCodeAt(0) ?? NO_MARK
  }

  /** Learns from a number that can be read in only one way. */
  observe(given: string): void {
    if (this.stated || given.length > LONGEST) return
    const text = plainlySigned(given)
    if (!/[.,]/.test(text) || AMBIGUOUS.test(text)) return
    const mark = respell(text, WITH_POINT) ? '.' : respell(text, WITH_COMMA) ? ',' : undefined
    if (!mark || this.seen.has(mark)) return
    this.decimalChar = this.seen.add(mark).size === 1 ? mark : undefined
    this.plainMark = this.decimalChar?.charCodeAt(0) ?? NO_MARK
  }

  normalise(given: string): string | Unusable {
    if (given.length > LONGEST) return given
    const text = plainlySigned(given)
    if (this.stated) {
      const why = `is not a number with the decimal mark "${this.decimalChar}"`
      return respell(text, this.stated) || new Unusable(/^[+-]?[\d.,]+$/.test(text) ? why : 'is not a number')
    }
    this.observe(text)
    if (!AMBIGUOUS.test(text)) return respell(text, WITH_POINT) || respell(text, WITH_COMMA) || given
    if (this.decimalChar) return respell(text, this.decimalChar === '.' ? WITH_POINT : WITH_COMMA)
    if (this.seen.size === 0 && text.includes('.') && this.lonePoint !== 'refuse') {
      if (this.lonePoint !== 'decimal') this.lonePoint()
      return text
    }
    const readings = `${text.replace(',', '.')} or ${text.replace(/[.,]/, '')}`
    return new Unusable(`is ambiguous: it could be ${readings}. Set sc:decimalChar on the format`)
  }
}

/** For asking whether text is a number at all, whichever one it is. */
export const ANY_NOTATION: NumberNotation = {
  plainMark: NO_MARK,
  normalise(given) {
    const text = given.length > LONGEST ? '' : plainlySigned(given)
    return respell(text, WITH_POINT) || respell(text, WITH_COMMA) || given
  },
}

import { partOf, slotsOf } from '../../core/event-schema.ts'
import type { Encoding } from '../../core/format.ts'
import { formatPath } from '../../core/schema.ts'
import { stringifyExactly } from '../json/exact.ts'
import type { CsvSettings } from './settings.ts'

/** Spreadsheets run a cell that starts so, even inside quotes. */
const FORMULA = /^([\t\r\n]|\s*[=+\-@＝＋－＠])/
const NEGATIVE_NUMBER = /^-\d+([.,]\d+)?([eE][+-]?\d+)?$/
/** Any usual delimiter, since a spreadsheet may split on another than ours. */
const NEEDS_QUOTES = /[",;\t\r\n]|^\s|\s$|^$/

export const csvEncoding: Encoding<CsvSettings> = {
  mediaType: 'text/csv',
  terms: ['delimiter', 'decimalChar', 'header'],

  check: ({ delimiter = ',', decimalChar = '.' }) =>
    /^[^\p{L}\d"'\r\n.+-]$/u.test(delimiter) && delimiter !== decimalChar
      ? []
      : [
          {
            term: delimiter === decimalChar ? 'decimalChar' : 'delimiter',
            message: 'sc:delimiter must be one character that no number holds, such as ";"',
          },
        ],

  async create({ delimiter = ',', decimalChar = '.', header }, { event }, medium) {
    function cellOf(value: unknown): string {
      if (value === null) return ''
      if (typeof value === 'object') return cellOf(stringifyExactly(value))
      if (typeof value !== 'string') return String(value).replace('.', decimalChar)
      const text = FORMULA.test(value) && !NEGATIVE_NUMBER.test(value) ? `'${value}` : value
      return NEEDS_QUOTES.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text
    }

    const paths = slotsOf(event).map(({ path }) => path)
    const names = header ? `${paths.map((path) => cellOf(formatPath(path))).join(delimiter)}\n` : ''
    const before = medium === 'messages' ? names : ''
    return {
      head: medium === 'file' && header ? Buffer.from(names) : undefined,
      encode: (values) =>
        Buffer.from(
          before + paths.map((path) => cellOf(path.reduce<unknown>(partOf, values))).join(delimiter),
        ),
    }
  },
}

import { type RowColumn, slotsOf, valueAt } from '../../core/event-schema.ts'
import type { Encoding } from '../../core/format.ts'
import { formatPath, type Leaf } from '../../core/schema.ts'
import { formatLocalIso } from '../../time/local-iso.ts'
import { POINT } from '../bytes/ascii.ts'
import { ByteWriter } from '../json/byte-writer.ts'
import { LONGEST_NUMBER, putDouble } from '../json/digits.ts'
import { stringifyExactly } from '../json/exact.ts'
import { isIsoTime } from '../json/stringify.ts'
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

    const slots = slotsOf(event)
    const times = slots.map(({ shape }) => (shape.kind === 'leaf' && isIsoTime(shape) ? shape : undefined))
    const names = header ? `${slots.map(({ path }) => cellOf(formatPath(path))).join(delimiter)}\n` : ''
    const [before, after] = medium === 'file' ? ['', '\n'] : [names, '']
    const mark = decimalChar.charCodeAt(0)
    const out = new ByteWriter()

    function putCell(at: number, column: RowColumn, row: number, time?: Leaf): number {
      if (time || !(column instanceof Float64Array)) {
        const value = valueAt(column, row)
        return out.text(
          at,
          cellOf(time && value !== null ? formatLocalIso(value as number, time.timeZone) : value),
        )
      }
      if (Number.isNaN(column[row])) return at
      out.reserve(at, LONGEST_NUMBER)
      const { view } = out
      const end = putDouble(view, at, column, row)
      if (mark !== POINT)
        for (let i = at; i < end; i++) if (view.getUint8(i) === POINT) view.setUint8(i, mark)
      return end
    }

    return {
      head: medium === 'file' && header ? Buffer.from(names) : undefined,
      encodeRows({ columns, count }) {
        const ends = new Uint32Array(count)
        let at = 0
        for (let row = 0; row < count; row++) {
          for (let i = 0; i < columns.length; i++)
            at = putCell(out.text(at, i ? delimiter : before), columns[i], row, times[i])
          at = out.text(at, after)
          ends[row] = at
        }
        return { bytes: Buffer.from(out.upTo(at)), ends }
      },
    }
  },
}

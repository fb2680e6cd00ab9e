// With no header, the first row that can be read settles the delimiter and the number of fields.
import type { RawField, RowWriter } from '../../core/format.ts'
import { indexesByPosition } from './header.ts'
import type { CsvSettings } from './settings.ts'
import { Table } from './table.ts'
import { INCOMPLETE, type Tokenizer } from './tokenizer.ts'

interface Trial {
  readonly delimiter: string
  /** Absent if the row does not have the described fields. `problem` then says so. */
  readonly table?: Table
  readonly problem?: string
  /** Its values are of their types. */
  readonly isSettled?: boolean
}

interface Context {
  readonly tokens: Tokenizer
  readonly rows: RowWriter
  readonly fields: readonly RawField[]
  readonly settings: CsvSettings
}

const ONE_OR_TWO = 'the row could be one number or two. Set sc:decimalChar or sc:delimiter'

/** `split` reads the row into `tokens`. */
export function tryFirstRow(
  delimiters: readonly string[],
  split: (delimiter: string) => number,
  { tokens, rows, fields, settings }: Context,
): Trial {
  const indexes = indexesByPosition(fields)
  const needed = Math.max(0, ...indexes.flat()) + 1
  let closest: Trial | undefined
  for (const delimiter of delimiters) {
    if (split(delimiter) === INCOMPLETE || (!tokens.problem && tokens.filled() === 0)) return { delimiter }
    if (tokens.count < (settings.shortRows ? Math.min(2, needed) : needed)) continue
    const header = { names: Array<string>(Math.max(needed, tokens.count)).fill(''), indexes, lacking: [] }
    const table = new Table(header, fields, tokens, rows)
    closest ??= { delimiter, table }
    // A row of one field may be so only because this is the wrong delimiter.
    const whole = tokens.count === 1 && delimiters.length > 1 ? tokens.text(0) : ''
    if (!settings.decimalChar && /^[+-]?\d+,\d+$/.test(whole)) return { delimiter, problem: ONE_OR_TWO }
    const holdsOther = /[\t;|]/.test(whole) || (whole.includes(',') && settings.decimalChar !== ',')
    if (!holdsOther && table.fits()) return { delimiter, table, isSettled: true }
  }
  const problem = `the row has fewer than the ${needed} fields that are described`
  return closest ?? { delimiter: delimiters[0], problem }
}

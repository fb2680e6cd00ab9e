import { decodeText } from '../../core/encoding.ts'
import { DEFAULT_LIMITS } from '../limits.ts'
import { fromBytes } from './decoder.ts'
import { inRecords } from './records.ts'
import { INCOMPLETE, Tokenizer } from './tokenizer.ts'

export interface SampleRow {
  /** Where it starts, counted from 1. */
  readonly line: number
  /** None if it is not well formed, or is blank under the delimiter " ". */
  readonly cells: readonly string[]
  readonly text: string
}

/** Every row of a sample as the decoder would split it: titles, comments and blank ones too. */
export function csvRows(sample: Buffer, dialect: { delimiter: string; encoding?: string }): SampleRow[] {
  const found: SampleRow[] = []
  const tokens = new Tokenizer(DEFAULT_LIMITS)
  function take(bytes: Buffer, from: number, line: number, isLast: boolean) {
    const next = tokens.read(bytes, from, dialect.delimiter.charCodeAt(0), isLast)
    if (next !== INCOMPLETE)
      found.push({ line, cells: tokens.cells(), text: decodeText(bytes, from, tokens.end) })
    return next
  }
  const reader = fromBytes(
    { ...DEFAULT_LIMITS, ...dialect },
    inRecords({ tokens, take, oversized() {}, end() {} }),
  )
  reader.write(sample)
  reader.end()
  return found
}

import type { Origin, Position } from '../../core/batch.ts'
import type { Framing, NumberNotation, PlainRun, RowWriter } from '../../core/format.ts'
import type { Document } from '../../core/source.ts'
import { decodeText } from '../bytes/encoding.ts'
import { digitsOf } from '../tree/values.ts'

type Writer = Pick<RowWriter, 'framing' | 'notation'>

/** For a record whose own text is a whole document. */
export const alone: Framing = (text) => ({ text })

/** Where each row of a batch came from. Its text is worked out only if a dead letter needs it. */
export class Origins {
  private readonly first: number
  /** Rows that share a document and a buffer share one entry. */
  private readonly runs: {
    firstRow: number
    document: Document
    raw: unknown
    framing?: Framing
    notation?: NumberNotation
  }[] = []
  /** For each row: its line, and the start and end of its bytes. */
  private spans: Float64Array
  private size = 0

  /** `first` is how many records the feed had before these. */
  constructor(first: number, capacity = 1) {
    this.spans = new Float64Array(3 * capacity)
    this.first = first
  }

  get next(): number {
    return this.first + this.size
  }

  add(document: Document, line: number, raw: unknown, from: number, to: number, writer: Writer): void {
    const at = this.extend(1, document, raw, writer)
    this.spans[at] = line
    this.spans[at + 1] = from
    this.spans[at + 2] = to
  }

  addRun(
    document: Document,
    { bytes, bounds, stride, count }: PlainRun,
    firstLine: number,
    writer: Writer,
  ): void {
    let at = this.extend(count, document, bytes, writer)
    const { spans } = this
    for (let row = 0; row < count; row++) {
      spans[at++] = firstLine + row
      spans[at++] = bounds[(row + 1) * stride - 2]
      spans[at++] = bounds[(row + 1) * stride - 1]
    }
  }

  /** Gives where the spans of the new rows start. */
  private extend(count: number, document: Document, raw: unknown, { framing, notation }: Writer): number {
    const last = this.runs[this.runs.length - 1]
    if (last?.raw !== raw || last?.document !== document || last.framing !== framing)
      this.runs.push({ firstRow: this.size, document, raw, framing, notation })
    const at = 3 * this.size
    this.size += count
    if (3 * this.size > this.spans.length) {
      const full = this.spans
      this.spans = new Float64Array(6 * this.size)
      this.spans.set(full)
    }
    return at
  }

  runOf(row: number) {
    let [low, high] = [0, this.runs.length - 1]
    while (low < high) {
      const middle = (low + high + 1) >> 1
      if (this.runs[middle].firstRow <= row) low = middle
      else high = middle - 1
    }
    return this.runs[low]
  }

  at(row: number): Origin {
    const { document, raw } = this.runOf(row)
    const [line, from, to] = [this.spans[3 * row], this.spans[3 * row + 1], this.spans[3 * row + 2]]
    const isMessage = line === 1 && !('file' in document.position)
    return {
      position: isMessage ? document.position : withLine(document.position, line),
      raw: from >= 0 ? decodeText(raw as Buffer, from, to) : asText(raw),
      order: this.first + row,
    }
  }
}

// A spread that adds a field takes ten times as long, which tells when every row is asked, as in sorting.
const withLine = (position: Position, line: number): Position =>
  'file' in position && Object.keys(position).length === 1
    ? { file: position.file, line }
    : { ...position, line }

const withDigits = (_: string, value: unknown) => digitsOf(value) ?? value

export const asText = (raw: unknown) =>
  typeof raw === 'string' ? raw : (JSON.stringify(raw, withDigits) ?? '')

import { asBuffer } from '../../core/buffer.ts'
import { decodeText } from '../../core/encoding.ts'
import type { Frame, PlainRun, RowWriter } from '../../core/format.ts'
import type { DecodedOrigins, KeptMessage, OriginRun } from '../../core/origins.ts'
import type { Chunk, Document } from '../../core/source.ts'
import { stringifyExactly } from '../json/exact.ts'
import { isRow, recordOf } from '../tree/row.ts'
import { digitsOf } from '../tree/values.ts'

type Writer = Pick<RowWriter, 'framing' | 'notation'>

/** For a feed whose dead letters can be retried: its name, and the rows that each chunk gave. */
export interface RetrySource {
  readonly feed: string
  readonly spans: readonly { chunk: Chunk; from: number; to: number; isWhole?: boolean }[]
}

/** For a record whose own text is a whole document. */
export const alone: Frame = { before: '', after: '' }

/** A message is kept whole for each of its records, unless that could come to more than this. */
const MOST_KEPT_OF_MESSAGE = 4 << 20

const keptMessages = ({ spans }: RetrySource) =>
  spans.flatMap(({ chunk: { wrapped, bytes }, from, to, isWhole }): KeptMessage[] =>
    (isWhole || wrapped) && bytes.length * (to - from) <= MOST_KEPT_OF_MESSAGE
      ? [{ from, to, bytes: wrapped ?? bytes, isWrapped: wrapped !== undefined }]
      : [],
  )

/** Notes where each row of a batch came from, while it is decoded. */
export class OriginsBuilder {
  private readonly first: number
  private readonly runs: (Writer & { firstRow: number; document: Document; raw: unknown })[] = []
  private spans: Float64Array
  private size = 0

  /** `first` is how many records the feed had before these. */
  constructor(first: number, capacity = 1) {
    this.spans = new Float64Array(3 * capacity)
    this.first = first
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

  build(retry?: RetrySource): DecodedOrigins {
    const { first, spans } = this
    const runs: OriginRun[] = []
    for (const [i, { firstRow, document, raw, framing, notation }] of this.runs.entries()) {
      const { position, values } = document
      const frame = typeof framing === 'function' ? undefined : framing
      const run = { firstRow, position, values, raw, frame, decimalChar: notation?.decimalChar }
      if (retry && typeof framing === 'function') {
        // A function cannot travel with the batch, so its results do.
        for (let row = firstRow; row < (this.runs[i + 1]?.firstRow ?? this.size); row++)
          runs.push({ ...run, firstRow: row, frame: framing(rawText(raw, spans, row)) })
      } else runs.push(run)
    }
    const messages = retry && runs.some(({ frame }) => !frame) ? keptMessages(retry) : []
    return { kind: 'decoded', first, runs, spans, retry: retry && { feed: retry.feed, messages } }
  }
}

export function rawText(raw: unknown, spans: Float64Array, row: number): string {
  const from = spans[3 * row + 1]
  return from >= 0 ? decodeText(asBuffer(raw as Uint8Array), from, spans[3 * row + 2]) : asText(raw)
}

const withDigits = (_: string, value: unknown) => digitsOf(value) ?? value

export function asText(raw: unknown): string {
  if (isRow(raw)) return asText(recordOf(raw))
  try {
    return typeof raw === 'string' ? raw : (JSON.stringify(raw, withDigits) ?? '')
  } catch {
    // A typed record with a bigint.
    return stringifyExactly(raw)
  }
}

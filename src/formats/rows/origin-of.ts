import { cellAt, type Origin, type Position, type RecordRetryData } from '../../core/batch.ts'
import type { Frame } from '../../core/format.ts'
import type { DecodedOrigins, EventOrigins, OriginRun, Origins } from '../../core/origins.ts'
import { enclosed } from '../json/framing.ts'
import { stringify } from '../json/stringify.ts'
import { rawText } from './origins.ts'
import { unpackOrigin } from './packed-rows.ts'

/** Where a row of a batch came from. */
export function originOf(origins: Origins, row: number): Origin {
  switch (origins.kind) {
    case 'decoded':
      return recordOrigin(origins, row)
    case 'packed':
      return unpackOrigin(origins, row)
    case 'events':
      return eventOrigin(origins, row)
    case 'sliced':
      return originOf(origins.from, origins.start + row)
    case 'listed':
      return origins.list[row]
    case 'picked':
      return originOf(origins.from[origins.parts?.[row] ?? 0], origins.rows[row])
  }
}

function runOf(runs: readonly OriginRun[], row: number): OriginRun {
  let [low, high] = [0, runs.length - 1]
  while (low < high) {
    const middle = (low + high + 1) >> 1
    if (runs[middle].firstRow <= row) low = middle
    else high = middle - 1
  }
  return runs[low]
}

// A spread that adds a field takes ten times as long, which tells when every row is asked, as in sorting.
const withLine = (position: Position, line: number): Position =>
  'file' in position && Object.keys(position).length === 1
    ? { file: position.file, line }
    : { ...position, line }

function recordOrigin({ first, runs, spans, retry }: DecodedOrigins, row: number): Origin {
  const run = runOf(runs, row)
  const line = spans[3 * row]
  const position = line === 1 && !('file' in run.position) ? run.position : withLine(run.position, line)
  const raw = rawText(run.raw, spans, row)
  const order = first + row
  return retry ? { position, raw, order, again: retryData(retry, run, row, raw) } : { position, raw, order }
}

function framed(frame: Frame, raw: string): Pick<Frame, 'format'> & { text: string | Uint8Array } {
  if ('text' in frame) return frame
  return 'scopes' in frame
    ? enclosed(raw, frame)
    : { text: frame.before + raw + frame.after, format: frame.format }
}

function retryData(
  { feed, messages }: NonNullable<DecodedOrigins['retry']>,
  run: OriginRun,
  row: number,
  raw: string,
): RecordRetryData | undefined {
  const values = [...(run.values ?? [])]
  if (run.frame) {
    const { text, format } = framed(run.frame, raw)
    const { decimalChar } = run
    return { feed, values, bytes: Buffer.from(text), format: { ...format, encoding: 'utf-8' }, decimalChar }
  }
  const message = messages.find(({ from, to }) => from <= row && row < to)
  if (!message) return undefined
  const { from, to, bytes, isWrapped } = message
  const place = to - from > 1 ? ([row - from, to - from] as const) : undefined
  return { feed, values, place, bytes, ...(isWrapped && { isWrapped }) }
}

/** An event that stands for many records is its own origin. */
function eventOrigin({ first, from, sensor, event, columns, layout }: EventOrigins, row: number): Origin {
  const origin = originOf(from, row)
  const again = layout ? { sensor, layout, cells: columns.map((column) => cellAt(column, row)) } : undefined
  if (origin.raw) return again ? { ...origin, again } : origin
  return { position: { sensor }, raw: stringify(event, columns, row, []), order: first + row, again }
}

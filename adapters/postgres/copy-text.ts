// Events as lines in the text format of COPY.
import {
  ByteWriter,
  pack,
  putPacked,
  type Rows,
  stringifyExactly,
  Unusable,
  valueAt,
} from '../../src/plugin.ts'
import type { Column } from './columns.ts'

const NULL = '\\N'
const SPECIAL = /[\\\t\n\r\0\p{Surrogate}]/u
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' }
const MINUTE = 60_000
/** Where the digits of `ss.SSSZ` are, counted from its end. */
const PLACES_OF_SECONDS = [2, 3, 4, 6, 7]

const [TAB, LINE_FEED, ZERO] = [9, 10, 48]

type Write = (value: unknown) => string | Unusable

/** An event that cannot be written has a line of no length. */
export interface Lines {
  readonly bytes: Buffer
  /** Where each line starts, and then where the last one ends. */
  readonly starts: Uint32Array
}

function writeText(text: string): string | Unusable {
  if (!SPECIAL.test(text)) return text
  if (text.includes('\0')) return new Unusable('holds a NUL, which PostgreSQL cannot store')
  if (/\p{Surrogate}/u.test(text))
    return new Unusable('holds half of a character, which PostgreSQL cannot store')
  return text.replace(/[\\\t\n\r]/g, (character) => ESCAPES[character])
}

/** Neighbouring events mostly share their minute, and a `Date` is slow to write. */
function createTimeWriter(out: ByteWriter): (at: number, time: number) => number {
  let [minute, prefix] = [Number.NaN, pack('')]
  return (start, time) => {
    if (!(time >= minute && time < minute + MINUTE)) {
      minute = Math.floor(time / MINUTE) * MINUTE
      prefix = pack(new Date(minute).toISOString())
    }
    out.reserve(start, prefix.length)
    const end = putPacked(out.view, start, prefix)
    let rest = (time - minute) | 0
    for (const place of PLACES_OF_SECONDS) {
      out.view.setUint8(end - place, ZERO + (rest % 10))
      rest = (rest / 10) | 0
    }
    return end
  }
}

function writerOf({ type }: Column): Write {
  if (type === 'jsonb') return (value) => writeText(stringifyExactly(value))
  return type === 'text' ? (value) => writeText(`${value}`) : (value) => `${value}`
}

export function linesOf(
  { count, columns: values }: Rows,
  columns: readonly Column[],
  refuse: (row: number, why: string) => void,
): Lines {
  const writers = columns.map(writerOf)
  const out = new ByteWriter(count * columns.length * 12)
  const timeWriters = columns.map(({ type }) => (type === 'timestamptz' ? createTimeWriter(out) : undefined))
  const doubles = values.map((each) => (each instanceof Float64Array ? each : undefined))
  const starts = new Uint32Array(count + 1)

  function putLine(start: number, row: number): number {
    let at = start
    for (let i = 0; i < columns.length; i++) {
      const numbers = doubles[i]
      const putTime = timeWriters[i]
      if (numbers ? Number.isNaN(numbers[row]) : valueAt(values[i], row) === null) at = out.text(at, NULL)
      else if (putTime) at = putTime(at, numbers ? numbers[row] : (values[i][row] as number))
      else if (numbers) at = out.double(at, numbers, row)
      else {
        const text = writers[i](values[i][row])
        if (typeof text !== 'string') {
          refuse(row, `${columns[i].name} ${text.why}`)
          return start
        }
        at = out.text(at, text)
      }
      at = out.byte(at, i + 1 < columns.length ? TAB : LINE_FEED)
    }
    return at
  }

  for (let row = 0; row < count; row++) starts[row + 1] = putLine(starts[row], row)
  return { bytes: out.upTo(starts[count]), starts }
}

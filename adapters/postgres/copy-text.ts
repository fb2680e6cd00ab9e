// Events as lines in the text format of COPY.
import { ByteWriter, type Rows, stringifyExactly, Unusable, valueAt } from '../../src/plugin.ts'
import type { Column } from './columns.ts'

const NULL = '\\N'
const SPECIAL = /[\\\t\n\r\0\p{Surrogate}]/u
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' }
const MINUTE = 60_000

const [TAB, LINE_FEED] = [9, 10]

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
function createTimeWriter(): Write {
  let [minute, prefix] = [Number.NaN, '']
  return (value) => {
    const time = value as number
    if (!(time >= minute && time < minute + MINUTE)) {
      minute = Math.floor(time / MINUTE) * MINUTE
      prefix = new Date(minute).toISOString().slice(0, -'00.000Z'.length)
    }
    const digits = `${100_000 + time - minute}`
    return `${prefix}${digits.slice(1, 3)}.${digits.slice(3)}Z`
  }
}

function writerOf({ type }: Column): Write {
  if (type === 'timestamptz') return createTimeWriter()
  if (type === 'jsonb') return (value) => writeText(stringifyExactly(value))
  return type === 'text' ? (value) => writeText(`${value}`) : (value) => `${value}`
}

export function linesOf(
  { count, columns: values }: Rows,
  columns: readonly Column[],
  refuse: (row: number, why: string) => void,
): Lines {
  const writers = columns.map(writerOf)
  const doubles = values.map((each, i) =>
    each instanceof Float64Array && columns[i].type !== 'timestamptz' ? each : undefined,
  )
  const out = new ByteWriter(count * columns.length * 12)
  const starts = new Uint32Array(count + 1)

  function putLine(start: number, row: number): number {
    let at = start
    for (let i = 0; i < columns.length; i++) {
      const numbers = doubles[i]
      if (numbers && !Number.isNaN(numbers[row])) at = out.double(at, numbers, row)
      else {
        const value = valueAt(values[i], row)
        const text = value === null ? NULL : writers[i](value)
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

// The fast path for JSON Lines that differ only in their values, as a program writes them. One record that the
// general reader has taken is the template. A line that departs from it in any other byte is left to that reader.
import { EACH, type PlainRun, type RawField, type RowWriter } from '../../core/format.ts'
import { BACKSLASH, LINE_FEED, MINUS, POINT, QUOTE, SPACE, ZERO } from '../bytes/ascii.ts'
import { alone } from '../rows/origins.ts'
import { emptyRun, hasRoom, type OpenRun } from '../rows/plain-run.ts'

type Kind = NonNullable<PlainRun['kinds']>[number]

/** A key with its colon, a value, or a bracket. */
const TOKEN = /"(?:[^"\\]|\\.)*"\s*:|"(?:[^"\\]|\\.)*"|[-\d][\d.eE+-]*|true|false|null|[{}[\]]/g
const [NULL, TRUE, FALSE] = ['null', 'true', 'false'].map((word) => Buffer.from(word))
/** The general reader keeps the digits of longer numbers, which a double would round. */
const [MOST_WHOLE_DIGITS, MOST_DIGITS_BEFORE_POINT] = [15, 8]

function isAt(bytes: Buffer, at: number, text: Buffer): boolean {
  if (at + text.length > bytes.length) return false
  for (let i = 0; i < text.length; i++) if (bytes[at + i] !== text[i]) return false
  return true
}

function endOfDigits(bytes: Buffer, from: number): number {
  let at = from
  while (at < bytes.length && bytes[at] >= ZERO && bytes[at] <= ZERO + 9) at++
  return at
}

/** This and the next two give where the value at `from` ends, or -1 if it is not plain. */
function endOfNumber(bytes: Buffer, from: number): number {
  const start = bytes[from] === MINUS ? from + 1 : from
  const point = endOfDigits(bytes, start)
  if (point === start || point === bytes.length || (point > start + 1 && bytes[start] === ZERO)) return -1
  if (bytes[point] !== POINT) return point - start <= MOST_WHOLE_DIGITS ? point : -1
  const end = endOfDigits(bytes, point + 1)
  return end > point + 1 && point - start <= MOST_DIGITS_BEFORE_POINT ? end : -1
}

/** An empty text is not plain, since an empty cell is a missing one. */
function endOfString(bytes: Buffer, from: number): number {
  if (bytes[from] !== QUOTE) return -1
  for (let at = from + 1; at < bytes.length; at++) {
    const byte = bytes[at]
    if (byte === QUOTE) return at > from + 1 ? at + 1 : -1
    if (byte < SPACE || byte === BACKSLASH) return -1
  }
  return -1
}

const endOfBoolean = (bytes: Buffer, from: number) =>
  isAt(bytes, from, TRUE) ? from + TRUE.length : isAt(bytes, from, FALSE) ? from + FALSE.length : -1

function kindOf(value: string): Kind {
  if (value === 'null') return undefined
  if (value === 'true' || value === 'false') return 'boolean'
  return value.startsWith('"') ? 'string' : 'number'
}

/** The text between the values of a record, and the path and kind of each value. */
function takeApart(line: string) {
  const [texts, paths, kinds]: [Buffer[], string[], (Kind | undefined)[]] = [[], [], []]
  const [keys, members]: [string[], Set<string>] = [[], new Set()]
  let from = 0
  for (const { 0: token, index } of line.matchAll(TOKEN)) {
    // A list varies in length, and the sign of -Infinity or -nan is no number.
    if (token === '[' || token === '-') return undefined
    if (token === '{') keys.push('')
    else if (token === '}') keys.pop()
    else if (token.endsWith(':')) {
      keys[keys.length - 1] = JSON.parse(token.slice(0, -1))
      // Of two members with one name, only the general reader knows which counts.
      if (members.has(JSON.stringify(keys))) return undefined
      members.add(JSON.stringify(keys))
    } else {
      texts.push(Buffer.from(line.slice(from, index)))
      paths.push(JSON.stringify(keys))
      kinds.push(kindOf(token))
      from = index + token.length
    }
  }
  return { texts, last: Buffer.from(line.slice(from)), paths, kinds, members }
}

export class PlainLines {
  private readonly run: OpenRun
  private readonly texts: readonly Buffer[]
  private readonly last: Buffer
  private readonly longest: number

  /** `line` is a whole object. There is no template if a described value is anything but one value, or absent. */
  static after(line: string, fields: readonly RawField[], longest: number): PlainLines | undefined {
    const parts = takeApart(line)
    if (!parts) return undefined
    const cells: number[] = []
    for (const { path, terms, supplied, isUnit } of fields) {
      const cell = supplied ? -1 : parts.paths.indexOf(JSON.stringify(path))
      const isAbsent = !parts.members.has(JSON.stringify(path.slice(0, 1)))
      const isSimple = !path.includes(EACH) && !isUnit && !terms.parts && terms.column === undefined
      if (!supplied && (!isSimple || (cell < 0 && !isAbsent))) return undefined
      cells.push(cell)
    }
    return new PlainLines(emptyRun(parts.kinds.length, cells, parts.kinds), parts.texts, parts.last, longest)
  }

  private constructor(run: OpenRun, texts: readonly Buffer[], last: Buffer, longest: number) {
    this.run = run
    this.texts = texts
    this.last = last
    this.longest = longest
  }

  /** Writes the lines from `from` on that fit, and gives how many they are and where the last one's line feed is. */
  read(bytes: Buffer, from: number, firstLine: number, rows: RowWriter) {
    const { run } = this
    let end = from - 1
    for (run.count = 0; hasRoom(run); run.count++) {
      const next = this.scan(bytes, end + 1)
      if (next < 0 || next === bytes.length || bytes[next] !== LINE_FEED) break
      end = next
    }
    rows.framing = alone
    if (run.count > 0) rows.addRun(Object.assign(run, { bytes }), firstLine)
    return { count: run.count, end }
  }

  /** Writes a message that is one such line with no line feed, or else gives false. */
  readMessage(bytes: Buffer, rows: RowWriter): boolean {
    const { run } = this
    run.count = 0
    if (this.scan(bytes, 0) !== bytes.length) return false
    run.count = 1
    run.bytes = bytes
    rows.framing = alone
    rows.addRun(run, 1)
    return true
  }

  /** Notes the bounds of the record at `from`, and gives where it ends, or -1 if it does not fit. */
  private scan(bytes: Buffer, from: number): number {
    const { texts, last } = this
    const { bounds, stride, count, kinds = [] } = this.run
    let next = count * stride
    let at = from
    for (let cell = 0; cell < texts.length; cell++) {
      const start = at + texts[cell].length
      if (start >= bytes.length || !isAt(bytes, at, texts[cell])) return -1
      const kind = kinds[cell]
      if (kind === 'number') at = endOfNumber(bytes, start)
      else at = kind === 'string' ? endOfString(bytes, start) : kind ? endOfBoolean(bytes, start) : -1
      const quotes = kind === 'string' ? 1 : 0
      bounds[next++] = start + quotes
      bounds[next++] = at < 0 ? start + quotes : at - quotes
      if (at < 0 && !isAt(bytes, start, NULL)) return -1
      if (at < 0) at = start + NULL.length
    }
    const end = at + last.length
    bounds[next++] = from
    bounds[next] = end
    return isAt(bytes, at, last) && end - from <= this.longest ? end : -1
  }
}

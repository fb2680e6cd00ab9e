const [QUOTE, BACKSLASH, MINUS, POINT, ZERO] = Buffer.from('"\\-.0')

/** A value with up to six decimals is written as integer digits, several times faster than `String`. */
const MILLION = 1e6
const LONGEST_NUMBER = 32
const ONE_DOUBLE = new Float64Array(1)

/** The digits of 000 to 999, each as the low three bytes of a word. */
const TRIPLES = Uint32Array.from({ length: 1000 }, (_, n) =>
  Buffer.from(`${n}`.padStart(3, '0')).readUIntLE(0, 3),
)

/** Text that recurs in every event, packed so that it is copied eight bytes at a time. UTF-8 never spells a NaN. */
export interface Packed {
  readonly words: Float64Array
  readonly length: number
}

export function pack(text: string): Packed {
  const bytes = Buffer.from(text + '\0'.repeat(7))
  const words = Float64Array.from({ length: bytes.length >> 3 }, (_, i) => bytes.readDoubleLE(8 * i))
  return { words, length: bytes.length - 7 }
}

export const NULL = pack('null')

const viewOf = (buffer: Buffer) => new DataView(buffer.buffer, buffer.byteOffset, buffer.length)

/**
 * Writes JSON values into a growing buffer, byte for byte as `JSON.stringify` would.
 * A whole word may be stored where less is meant; the next write covers the rest.
 */
export class ByteWriter {
  length = 0
  private buffer: Buffer
  private view: DataView

  constructor(capacity: number) {
    this.buffer = Buffer.allocUnsafe(capacity)
    this.view = viewOf(this.buffer)
  }

  written = (): Buffer => this.buffer.subarray(0, this.length)

  packed({ words, length }: Packed): void {
    this.reserve(length + 7)
    const { view, length: at } = this
    for (let i = 0; i < words.length; i++) view.setFloat64(at + 8 * i, words[i], true)
    this.length = at + length
  }

  text(text: string): void {
    this.length += this.reserve(3 * text.length).write(text, this.length)
  }

  string(text: string): void {
    const buffer = this.reserve(text.length + 2)
    let at = this.length
    buffer[at++] = QUOTE
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i)
      if (code < 32 || code > 126 || code === QUOTE || code === BACKSLASH) {
        this.text(JSON.stringify(text))
        return
      }
      buffer[at++] = code
    }
    buffer[at++] = QUOTE
    this.length = at
  }

  number(value: number): void {
    ONE_DOUBLE[0] = value
    this.doubleAt(ONE_DOUBLE, 0)
  }

  /** NaN is written as null. It takes the column, since a double that is passed alone gets boxed. */
  doubleAt(column: Float64Array, row: number): void {
    const value = column[row]
    const buffer = this.reserve(LONGEST_NUMBER)
    const { view } = this
    let at = this.length
    if (value < 0) buffer[at++] = MINUS
    const size = Math.abs(value)
    const whole = Math.floor(size)
    if (size < 1e9 && Math.floor(size * MILLION + 0.5) / MILLION === size) {
      at = putInteger(view, at, whole | 0)
      const millionths = ((size - whole) * MILLION + 0.5) | 0
      if (millionths > 0) {
        buffer[at] = POINT
        const thousandths = (millionths / 1000) | 0
        const rest = millionths - 1000 * thousandths
        at = putTriple(view, at + 1, thousandths)
        if (rest > 0) at = putTriple(view, at, rest)
        while (buffer[at - 1] === ZERO) at--
      }
    } else if (size === whole && size < 1e15) {
      const millions = Math.floor(size / MILLION) | 0
      const rest = (size - millions * MILLION) | 0
      at = putTriple(view, putInteger(view, at, millions), (rest / 1000) | 0)
      at = putTriple(view, at, rest % 1000)
    } else if (Number.isNaN(value)) {
      view.setFloat64(at, NULL.words[0], true)
      at += NULL.length
    } else at += buffer.write(`${size}`, at, 'latin1')
    this.length = at
  }

  private reserve(count: number): Buffer {
    if (this.length + count > this.buffer.length) this.grow(count)
    return this.buffer
  }

  private grow(count: number): void {
    const full = this.buffer
    this.buffer = Buffer.allocUnsafe(2 * (this.length + count))
    this.view = viewOf(this.buffer)
    full.copy(this.buffer, 0, 0, this.length)
  }
}

/** This and `putInteger` give the place after what they wrote. */
function putTriple(view: DataView, at: number, value: number): number {
  view.setUint32(at, TRIPLES[value], true)
  return at + 3
}

function putInteger(view: DataView, at: number, value: number): number {
  if (value >= 1000) return putTriple(view, putInteger(view, at, (value / 1000) | 0), value % 1000)
  const zeros = value < 10 ? 2 : value < 100 ? 1 : 0
  view.setUint32(at, TRIPLES[value] >>> (8 * zeros), true)
  return at + 3 - zeros
}

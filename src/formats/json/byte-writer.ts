const [QUOTE, BACKSLASH, MINUS, POINT, ZERO] = Buffer.from('"\\-.0')

/** A value with up to this many decimals is written as integer digits, several times faster than `String`. */
const DECIMALS = 6
const SCALE = 10 ** DECIMALS
const LONGEST_NUMBER = 32

/** Writes JSON values into a growing buffer, byte for byte as `JSON.stringify` would. */
export class ByteWriter {
  length = 0
  private buffer: Buffer

  constructor(capacity: number) {
    this.buffer = Buffer.allocUnsafe(capacity)
  }

  written = (): Buffer => this.buffer.subarray(0, this.length)

  bytes(bytes: Uint8Array): void {
    const buffer = this.reserve(bytes.length)
    let at = this.length
    for (let i = 0; i < bytes.length; i++) buffer[at++] = bytes[i]
    this.length = at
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
    const buffer = this.reserve(LONGEST_NUMBER)
    if (value < 0) buffer[this.length++] = MINUS
    const size = Math.abs(value)
    const whole = Math.floor(size)
    if (size < 1e9 && Math.round(size * SCALE) / SCALE === size) {
      this.digits(whole, digitCount(whole))
      if (size !== whole) this.decimals(Math.round((size - whole) * SCALE))
    } else if (size === whole && size >= 1e9 && size < 1e15) {
      const high = Math.floor(size / 1e9)
      this.digits(high, digitCount(high))
      this.digits(size - high * 1e9, 9)
    } else {
      const text = `${size}`
      for (let i = 0; i < text.length; i++) buffer[this.length++] = text.charCodeAt(i)
    }
  }

  private decimals(millionths: number): void {
    let digits = millionths | 0
    let count = DECIMALS
    for (; digits % 10 === 0; count--) digits = (digits / 10) | 0
    this.buffer[this.length++] = POINT
    this.digits(digits, count)
  }

  private digits(value: number, count: number): void {
    const { buffer, length } = this
    let rest = value | 0
    for (let at = length + count - 1; at >= length; at--) {
      const next = (rest / 10) | 0
      buffer[at] = ZERO + rest - next * 10
      rest = next
    }
    this.length = length + count
  }

  private reserve(count: number): Buffer {
    if (this.length + count > this.buffer.length) {
      const full = this.buffer
      this.buffer = Buffer.allocUnsafe(2 * (this.length + count))
      full.copy(this.buffer, 0, 0, this.length)
    }
    return this.buffer
  }
}

function digitCount(value: number): number {
  let count = 1
  for (let limit = 10; value >= limit; limit *= 10) count++
  return count
}

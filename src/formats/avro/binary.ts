// Avro's primitive values as bytes.
import { putText } from '../bytes/put-text.ts'

/** The bytes end before the value does. */
export class CutShort extends Error {
  constructor() {
    super('it ends too early')
  }
}

export class Input {
  readonly bytes: Buffer
  at = 0

  constructor(bytes: Buffer) {
    this.bytes = bytes
  }

  get left(): number {
    return this.bytes.length - this.at
  }

  /** Passes over so many bytes, and gives where they start. */
  skip(length: number): number {
    if (length < 0) throw new Error('it holds a negative length')
    if (length > this.left) throw new CutShort()
    this.at += length
    return this.at - length
  }

  /** A bigint only where a number would lose digits. */
  long(): number | bigint {
    let zigzag = 0
    for (let weight = 1; weight < 2 ** 49; weight *= 128) {
      const byte = this.bytes[this.skip(1)]
      zigzag += (byte & 127) * weight
      if (byte < 128) return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2
    }
    let wide = BigInt(zigzag)
    for (let shift = 49n; shift < 64n; shift += 7n) {
      const byte = this.bytes[this.skip(1)]
      wide |= BigInt(byte & 127) << shift
      if (byte >= 128 || wide >> 64n) continue
      const value = (wide >> 1n) ^ -(wide & 1n)
      return Number.isSafeInteger(Number(value)) ? Number(value) : value
    }
    throw new Error('it holds a number of more than 64 bits')
  }

  count(): number {
    return Number(this.long())
  }

  /** Without a length, as many as the bytes say. */
  take(length = this.count()): Buffer {
    return this.bytes.subarray(this.skip(length), this.at)
  }

  string(): string {
    return this.bytes.toString('utf8', this.skip(this.count()), this.at)
  }

  /** Calls `readItem` for each item of an array or a map. */
  items(readItem: () => void): void {
    for (let count = this.count(); count !== 0; count = this.count()) {
      // A negative count is followed by the size in bytes.
      if (count < 0) this.count()
      for (let i = Math.abs(count); i > 0; i--) readItem()
    }
  }
}

export class Output {
  /** Set it back to take back what was written. */
  length = 0
  private bytes = Buffer.allocUnsafe(256)

  long(value: number | bigint): this {
    if (typeof value === 'number' && Math.abs(value) < 2 ** 51) {
      let rest = value < 0 ? -2 * value - 1 : 2 * value
      for (; rest > 127; rest = Math.floor(rest / 128)) this.byte((rest & 127) + 128)
      return this.byte(rest)
    }
    let rest = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n)
    for (; rest > 127n; rest >>= 7n) this.byte(Number(rest & 127n) + 128)
    return this.byte(Number(rest))
  }

  byte(value: number): this {
    const at = this.reserve(1)
    this.bytes[at] = value
    return this
  }

  float(value: number, size: 4 | 8): this {
    const at = this.reserve(size)
    if (size === 4) this.bytes.writeFloatLE(value, at)
    else this.bytes.writeDoubleLE(value, at)
    return this
  }

  raw(bytes: Uint8Array): this {
    const at = this.reserve(bytes.length)
    this.bytes.set(bytes, at)
    return this
  }

  /** With its length before it. */
  sized(value: string | Uint8Array): this {
    if (typeof value !== 'string') return this.long(value.length).raw(value)
    const size = Buffer.byteLength(value)
    const at = this.long(size).reserve(size)
    putText(this.bytes, at, value)
    return this
  }

  /** A copy of what was written. It then starts afresh. */
  take(): Buffer {
    const written = Buffer.from(this.bytes.subarray(0, this.length))
    this.length = 0
    return written
  }

  private reserve(size: number): number {
    this.length += size
    if (this.length > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * this.length)
    return this.length - size
  }
}

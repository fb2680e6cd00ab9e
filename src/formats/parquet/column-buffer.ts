// The levels and plain values of one column, gathered until they are a page.
import { putText } from '../bytes/put-text.ts'
import { viewOf } from '../bytes/view.ts'

export class Bytes {
  buffer = Buffer.allocUnsafeSlow(256)
  view = viewOf(this.buffer)
  length = 0

  /** Gives the place of so many more bytes. Ask for it before taking `buffer` or `view`. */
  claim(count: number): number {
    const at = this.length
    this.length += count
    if (this.length > this.buffer.length) {
      const full = this.buffer
      this.buffer = Buffer.allocUnsafeSlow(2 * this.length)
      this.view = viewOf(this.buffer)
      full.copy(this.buffer, 0, 0, at)
    }
    return at
  }

  push(byte: number): void {
    const at = this.claim(1)
    this.buffer[at] = byte
  }

  append(bytes: Uint8Array): void {
    const at = this.claim(bytes.length)
    this.buffer.set(bytes, at)
  }

  get bytes(): Buffer {
    return this.buffer.subarray(0, this.length)
  }
}

function putLong(view: DataView, at: number, value: number): void {
  const high = Math.floor(value / 2 ** 32)
  view.setUint32(at, value - high * 2 ** 32, true)
  view.setInt32(at + 4, high, true)
}

/** Three lengths and the count of values, then the least and the greatest value. */
const HEADER = 4 * 4 + 2 * 8

export class ColumnBuffer {
  readonly definitions = new Bytes()
  /** Empty outside a list. */
  readonly repetitions = new Bytes()
  /** In Parquet's plain encoding, but that a truth value takes a byte. */
  readonly values = new Bytes()
  count = 0
  /** Not finite where they are not known. */
  min = Infinity
  max = -Infinity

  private get parts() {
    return [this.definitions, this.repetitions, this.values]
  }

  get size(): number {
    return this.definitions.length + this.repetitions.length + this.values.length
  }

  clear(): void {
    for (const part of this.parts) part.length = 0
    this.count = 0
    this.min = Infinity
    this.max = -Infinity
  }

  private note(value: number): void {
    this.count++
    if (value < this.min) this.min = value
    if (value > this.max) this.max = value
  }

  double(value: number): void {
    const at = this.values.claim(8)
    this.values.view.setFloat64(at, value, true)
    this.note(value)
  }

  int(value: number): void {
    const at = this.values.claim(4)
    this.values.view.setInt32(at, value, true)
    this.note(value)
  }

  long(value: number): void {
    const at = this.values.claim(8)
    putLong(this.values.view, at, value)
    this.note(value)
  }

  bigint(value: bigint): void {
    const at = this.values.claim(8)
    this.values.view.setBigInt64(at, value, true)
    this.note(Infinity)
  }

  boolean(value: boolean): void {
    this.values.push(Number(value))
    this.count++
  }

  text(value: string): void {
    const { values } = this
    const at = values.claim(4 + 3 * value.length)
    values.length = putText(values.buffer, at + 4, value)
    values.view.setUint32(at, values.length - at - 4, true)
    this.count++
  }

  /** A whole column outside any list, with its levels. NaN is a missing value. */
  addAll(column: Float64Array, asLongs: boolean): void {
    const levels = this.definitions.claim(column.length)
    const from = this.values.claim(8 * column.length)
    const [{ buffer }, { view }] = [this.definitions, this.values]
    let { min, max } = this
    let at = from
    for (let row = 0; row < column.length; row++) {
      const value = asLongs ? Math.floor(column[row]) : column[row]
      buffer[levels + row] = Number.isNaN(value) ? 0 : 1
      if (Number.isNaN(value)) continue
      if (asLongs) putLong(view, at, value)
      else view.setFloat64(at, value, true)
      at += 8
      if (value < min) min = value
      if (value > max) max = value
    }
    this.values.length = at
    this.count += (at - from) / 8
    this.min = min
    this.max = max
  }

  /** What `load` reads. It is good until the next change. */
  save(): Buffer[] {
    const header = Buffer.allocUnsafe(HEADER)
    for (const [i, { length }] of this.parts.entries()) header.writeUInt32LE(length, 4 * i)
    header.writeUInt32LE(this.count, 12)
    header.writeDoubleLE(this.min, 16)
    header.writeDoubleLE(this.max, 24)
    return [header, ...this.parts.map(({ bytes }) => bytes)]
  }

  /** Adds what was saved at this place, and gives its end. */
  load(saved: Buffer, from: number): number {
    let at = from + HEADER
    for (const [i, part] of this.parts.entries()) {
      const end = at + saved.readUInt32LE(from + 4 * i)
      part.append(saved.subarray(at, end))
      at = end
    }
    this.count += saved.readUInt32LE(from + 12)
    this.min = Math.min(this.min, saved.readDoubleLE(from + 16))
    this.max = Math.max(this.max, saved.readDoubleLE(from + 24))
    return at
  }
}

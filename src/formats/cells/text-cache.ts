import { NO_BYTES } from '../../core/encoding.ts'
import { viewOf } from '../bytes/view.ts'

/** A cache has room for two to this power of texts. One for keys grows, since all of them recur. */
const [FEWEST_BITS, MOST_BITS_FOR_KEYS] = [12, 18]
const WORDS_PER_TEXT = 8
const MOST_PROBES = 32
const HIGH_BITS = 0x80808080 | 0
/** Spreads a word's bits over the top of the product. */
const SCATTER = 0x9e3779b1 | 0

/**
 * Numbers short ASCII texts, so that one that recurs, as device names do, is not decoded again. It reads by words.
 * When it is full it starts again, so a code holds only until the next call.
 */
export class TextCache {
  /** By their code, which starts at 1. */
  texts: (string | undefined)[] = [undefined]
  private bits = 0
  private readonly mostBits: number
  /** A hash table of codes, with twice as many slots as there is room for texts. */
  private slots = new Int32Array(0)
  /** The bytes of each text, which compare faster than its characters. */
  private spellings = new Int32Array(0)
  private lengths = new Uint8Array(0)
  private lastCode = 0
  private bytes = NO_BYTES
  private view = viewOf(NO_BYTES)

  constructor(isKey = false) {
    this.mostBits = isKey ? MOST_BITS_FOR_KEYS : FEWEST_BITS
  }

  get(bytes: Buffer, from: number, to: number): string | undefined {
    const code = this.codeOf(bytes, from, to)
    return this.texts[code]
  }

  /** 0 for a text that is long or not ASCII. */
  codeOf(bytes: Buffer, from: number, to: number): number {
    const length = to - from
    if (length > 4 * WORDS_PER_TEXT || to < 4) return 0
    if (bytes !== this.bytes) [this.bytes, this.view] = [bytes, viewOf(bytes)]
    if (this.texts.length === 1 << this.bits) this.startAgain()
    const { texts, slots, spellings, view } = this
    const whole = (length - 1) >> 2
    // The word that ends the text, without the bytes that come before its own.
    const last = view.getInt32(to - 4, true) >> (8 * (-length & 3))
    // Devices mostly report in the same order each time. With many, that saves a search far off in memory.
    if (++this.lastCode < texts.length && this.spells(this.lastCode, from, length, last)) return this.lastCode
    let hash = Math.imul(last, SCATTER)
    for (let i = 0; i < whole; i++)
      hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(from + 4 * i, true), SCATTER)
    let slot = hash >>> (31 - this.bits)
    for (let probes = 0; slots[slot] > 0; slot = (slot + 1) & (slots.length - 1)) {
      this.lastCode = slots[slot]
      if (this.spells(this.lastCode, from, length, last)) return this.lastCode
      // Texts that share a hash must not make each search long.
      if (++probes === MOST_PROBES) break
    }

    let bits = last
    for (let i = 0; i < whole; i++) bits |= view.getInt32(from + 4 * i, true)
    if ((bits & HIGH_BITS) !== 0) return 0
    const code = texts.push(bytes.toString('latin1', from, to)) - 1
    for (let i = 0; i < whole; i++) spellings[code * WORDS_PER_TEXT + i] = view.getInt32(from + 4 * i, true)
    spellings[code * WORDS_PER_TEXT + whole] = last
    this.lengths[code] = length
    slots[slot] = code
    this.lastCode = code
    return code
  }

  private spells(code: number, from: number, length: number, last: number): boolean {
    const { spellings, view } = this
    const start = code * WORDS_PER_TEXT
    const whole = (length - 1) >> 2
    let differences = (this.lengths[code] ^ length) | (spellings[start + whole] ^ last)
    for (let i = 0; i < whole; i++) differences |= spellings[start + i] ^ view.getInt32(from + 4 * i, true)
    return differences === 0
  }

  private startAgain(): void {
    this.texts = [undefined]
    if (this.bits === this.mostBits) return void this.slots.fill(0)
    this.bits = Math.max(FEWEST_BITS, this.bits + 2)
    this.slots = new Int32Array(2 << this.bits)
    this.spellings = new Int32Array(WORDS_PER_TEXT << this.bits)
    this.lengths = new Uint8Array(1 << this.bits)
  }
}

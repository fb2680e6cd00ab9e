import { NO_BYTES } from '../bytes/encoding.ts'
import { viewOf } from '../bytes/view.ts'

const SLOT_BITS = 12
const WORDS_PER_SLOT = 8
const HIGH_BITS = 0x80808080 | 0
/** Spreads a word's bits over the top of the product. */
const SCATTER = 0x9e3779b1 | 0

/** Gives short ASCII text without decoding it again when it recurs, as device names do. It reads by words. */
export class TextCache {
  private texts: string[] = []
  /** The bytes of each slot's text, which compare faster than its characters. */
  private spellings = new Int32Array(0)
  private bytes = NO_BYTES
  private view = viewOf(NO_BYTES)

  get(bytes: Buffer, from: number, to: number): string | undefined {
    const length = to - from
    if (length > 4 * WORDS_PER_SLOT || to < 4) return undefined
    if (bytes !== this.bytes) this.turnTo(bytes)
    const { texts, spellings, view } = this
    const whole = (length - 1) >> 2
    // The word that ends the text, without the bytes that come before its own.
    const last = view.getInt32(to - 4, true) >> (8 * (-length & 3))
    let hash = Math.imul(last, SCATTER)
    for (let i = 0; i < whole; i++) hash = Math.imul(hash ^ view.getInt32(from + 4 * i, true), SCATTER)
    const slot = hash >>> (32 - SLOT_BITS)
    const start = slot * WORDS_PER_SLOT
    let differences = (texts[slot].length ^ length) | (spellings[start + whole] ^ last)
    for (let i = 0; i < whole; i++) differences |= spellings[start + i] ^ view.getInt32(from + 4 * i, true)
    if (differences === 0) return texts[slot]

    let bits = last
    for (let i = 0; i < whole; i++) bits |= view.getInt32(from + 4 * i, true)
    if ((bits & HIGH_BITS) !== 0) return undefined
    for (let i = 0; i < whole; i++) spellings[start + i] = view.getInt32(from + 4 * i, true)
    spellings[start + whole] = last
    texts[slot] = bytes.toString('latin1', from, to)
    return texts[slot]
  }

  private turnTo(bytes: Buffer): void {
    this.bytes = bytes
    this.view = viewOf(bytes)
    if (this.texts.length > 0) return
    this.texts = new Array(1 << SLOT_BITS).fill('')
    this.spellings = new Int32Array(WORDS_PER_SLOT << SLOT_BITS)
  }
}

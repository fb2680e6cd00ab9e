// The binary values in a text of any format, under sc:decode.
import { Unusable } from '../../core/errors.ts'
import type { RawField, RowWriter } from '../../core/format.ts'
import type { Cell } from '../../core/schema.ts'
import { type BinaryTerms, createBinaryReader } from './value.ts'

// Node's own decoders pass over what they do not understand, which would shift every value after it.
const DECODERS = {
  Base64(text: string) {
    const digits = text.replace(/\s/g, '').replace(/==?$/, '')
    const isValid = /^[\w+/-]*$/.test(digits) && digits.length % 4 !== 1
    return isValid ? Buffer.from(digits, 'base64') : new Unusable('is not Base64')
  },
  Hex(text: string) {
    const groups = text.split(/[\s:-]+/).map((group) => group.replace(/^0x/i, ''))
    const isValid = groups.every((group) => /^[\da-f]*$/i.test(group) && group.length % 2 === 0)
    return isValid ? Buffer.from(groups.join(''), 'hex') : new Unusable('is not pairs of hexadecimal digits')
  },
}

export type ByteEncoding = keyof typeof DECODERS

export interface Embedding {
  /** The column of the text. */
  readonly column: number
  /** Sets the values in it, in the row that was started last. */
  unpack(text: Cell): void
}

type Bytes = Buffer | null | Bytes[]

export function embeddingsOf(
  fields: readonly RawField[],
  rows: Pick<RowWriter, 'set' | 'refuse'>,
): Embedding[] {
  return fields.flatMap(({ terms }, column) => {
    const { decode } = terms as { decode?: ByteEncoding }
    if (!decode) return []
    const inner = fields.flatMap((field, own) =>
      field.within === column ? { own, read: createBinaryReader(field.terms as BinaryTerms) } : [],
    )

    function usable<Value>(value: Value | Unusable, at: number, shown?: unknown): Value | null {
      if (!(value instanceof Unusable)) return value
      rows.refuse(at, shown, value.why)
      return null
    }
    const bytesOf = (text: Cell): Bytes =>
      Array.isArray(text)
        ? text.map(bytesOf)
        : text === null
          ? null
          : usable(DECODERS[decode](String(text)), column, text)

    function unpack(text: Cell): void {
      const bytes = bytesOf(text)
      for (const { own, read } of inner) {
        const valueIn = (each: Bytes): Cell =>
          Array.isArray(each) ? each.map(valueIn) : each && usable(read(each), own)
        rows.set(own, valueIn(bytes))
      }
    }
    return { column, unpack }
  })
}

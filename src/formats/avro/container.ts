// Avro's object container file: a header with the schema, and then blocks of records, each ending in a marker.
import { digestOf } from '../../core/digest.ts'
import { messageOf } from '../../core/errors.ts'
import type { DocumentReader, RowEncoder } from '../../core/format.ts'
import { listOf, plural, show } from '../../core/text.ts'
import { tooMuchHeld } from '../limits.ts'
import { CutShort, Input, Output } from './binary.ts'
import { CODECS, type Codec } from './codecs.ts'

export const MAGIC = Buffer.from('Obj\x01')
const MARKER_SIZE = 16

export interface ContainerListener {
  /** It throws if the schema cannot be used. */
  header(schema: string): void
  block(count: number, bytes: Buffer): void
  /** `isFinal` says that nothing of the file can be read. */
  damage(reason: string, isFinal: boolean): void
}

/** After a damaged block it goes on at the next marker. `limit` bounds the bytes of the header and of a block. */
export function readContainer(listener: ContainerListener, limit: number): DocumentReader {
  let pieces: Buffer[] = []
  let size = 0
  /** How many bytes must be there before it is worth looking again. */
  let wanted = 0
  let file: { marker: Buffer; unpack: Codec } | undefined
  let state: 'reading' | 'seeking' | 'given up' = 'reading'

  function sized(input: Input, what: string): Buffer {
    const length = input.count()
    if (length > limit) throw new Error(tooMuchHeld(`${what} takes`, limit))
    if (length > input.left) wanted = length
    return input.take(length)
  }

  function readHeader(input: Input): void {
    input.skip(MAGIC.length)
    const terms = new Map<string, string>()
    input.items(() => {
      if (input.at > limit) throw new Error(tooMuchHeld('its header takes', limit))
      terms.set(sized(input, 'its header').toString(), sized(input, 'its header').toString())
    })
    const marker = Buffer.from(input.take(MARKER_SIZE))
    const codec = terms.get('avro.codec') ?? 'null'
    const unpack = CODECS.get(codec)
    if (!unpack)
      throw new Error(`its codec is ${show(codec)}. Write it with ${listOf([...CODECS.keys()], 'or')}`)
    listener.header(terms.get('avro.schema') ?? '')
    file = { marker, unpack }
  }

  function readBlock(input: Input, marker: Buffer, unpack: Codec): void {
    const [count, packed] = [input.count(), sized(input, 'it')]
    if (count < 0 || !input.take(MARKER_SIZE).equals(marker)) throw new Error('it is damaged')
    let bytes: Buffer
    try {
      bytes = unpack(packed, limit)
    } catch (error) {
      listener.damage(`a block of ${plural(count, 'record')} cannot be unpacked: ${messageOf(error)}`, false)
      return
    }
    listener.block(count, bytes)
  }

  /** Gives the bytes that cannot be read yet. */
  function consume(bytes: Buffer, isLast: boolean): Buffer {
    let rest = bytes
    wanted = 0
    while (rest.length > 0 && state !== 'given up') {
      if (file && state === 'seeking') {
        const at = rest.indexOf(file.marker)
        if (at < 0) return rest.subarray(-MARKER_SIZE)
        rest = rest.subarray(at + MARKER_SIZE)
        state = 'reading'
        continue
      }
      const input = new Input(rest)
      try {
        if (file) readBlock(input, file.marker, file.unpack)
        else readHeader(input)
        rest = rest.subarray(input.at)
      } catch (error) {
        if (error instanceof CutShort && !isLast) break
        state = file ? 'seeking' : 'given up'
        listener.damage(
          `${file ? 'a block of records' : 'the Avro file'} cannot be read: ${messageOf(error)}`,
          !file,
        )
      }
    }
    return rest
  }

  return {
    write(bytes) {
      if (state === 'given up') return
      pieces.push(bytes)
      size += bytes.length
      if (size < wanted) return
      pieces = [consume(Buffer.concat(pieces), false)]
      size = pieces[0].length
    },
    end: () => void consume(Buffer.concat(pieces), true),
  }
}

/** Makes a block of each call's records. The marker follows from the schema, so that a later run can append to the file. */
export function writeContainer(schema: string, records: RowEncoder): RowEncoder {
  const marker = Buffer.from(digestOf(schema, 2 * MARKER_SIZE), 'hex')
  const output = new Output().raw(MAGIC).long(2)
  for (const text of ['avro.schema', schema, 'avro.codec', 'null']) output.sized(text)
  return {
    head: output.long(0).raw(marker).take(),
    encodeRows(rows, refuse) {
      let { count } = rows
      const { bytes } = records.encodeRows(rows, (row, reason) => {
        count--
        refuse(row, reason)
      })
      return { bytes: count > 0 ? output.long(count).sized(bytes).raw(marker).take() : bytes }
    },
  }
}

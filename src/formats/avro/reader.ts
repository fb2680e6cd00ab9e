// Finds the records of a document: a container file, or one message.
import { FatalError, messageOf } from '../../core/errors.ts'
import type { DocumentReader } from '../../core/format.ts'
import type { Document } from '../../core/source.ts'
import { plural } from '../../core/text.ts'
import { KEPT_OF_OVERSIZED, tooLong } from '../limits.ts'
import { Input } from './binary.ts'
import { MAGIC, readContainer } from './container.ts'
import { type AvroType, parseSchema } from './schema.ts'
import { SINGLE_OBJECT, singleObjectHead } from './single-object.ts'
import { valuesIn } from './value-reader.ts'

export interface AvroLimits {
  readonly maxRecordSize: number
  readonly maxDepth: number
  readonly maxHeldSize: number
}

export interface Schema {
  readonly texts: readonly string[]
  readonly type: AvroType
}

export interface RecordListener {
  /** `number` counts the document's records from 1. */
  record(number: number, value: unknown, bytes: Buffer, schema: Schema): void
  /** `raw` is the start of its bytes, in base64. */
  reject(number: number, raw: string, reason: string): void
}

const MOST_SCHEMAS = 1000

const shown = (bytes: Buffer) => bytes.subarray(0, KEPT_OF_OVERSIZED).toString('base64')

/** What it may be, for a message that does not fit. */
function hintFor(bytes: Buffer): string {
  if (bytes.length >= 5 && bytes[0] === 0 && bytes[1] === 0)
    return '. It starts as a record of a Schema Registry does, which needs sc:registry'
  return bytes.subarray(0, 2).equals(SINGLE_OBJECT) ? '. It bears the fingerprint of another schema' : ''
}

export class AvroReader {
  private readonly schemas = new Map<string, Schema>()
  private readonly limits: AvroLimits
  private readonly listener: RecordListener
  /** For messages that bring no schema. */
  private readonly stated?: { schema: Schema; head: Buffer }

  constructor(limits: AvroLimits, listener: RecordListener, texts?: readonly string[]) {
    this.limits = limits
    this.listener = listener
    const schema = texts && this.schemaOf(texts)
    this.stated = schema && { schema, head: singleObjectHead(schema.type) }
  }

  /** With `isMessage`, it is one record whatever it starts with. */
  open(document: Document, isMessage = document.schema !== undefined): DocumentReader {
    const pieces: Buffer[] = []
    let size = 0
    let container: DocumentReader | undefined
    return {
      write: (bytes) => {
        if (container) return container.write(bytes)
        if (size <= this.limits.maxRecordSize) pieces.push(bytes)
        size += bytes.length
        if (isMessage || size < MAGIC.length || !Buffer.concat(pieces, MAGIC.length).equals(MAGIC)) return
        container = this.container(document)
        container.write(Buffer.concat(pieces.splice(0)))
      },
      end: () => {
        if (container) container.end()
        else if (size > 0 || isMessage) this.message(Buffer.concat(pieces), document.schema, isMessage)
      },
    }
  }

  private schemaOf(texts: readonly string[]): Schema {
    const key = texts.length === 1 ? texts[0] : texts.join()
    let schema = this.schemas.get(key)
    try {
      schema ??= { texts, type: parseSchema(texts) }
    } catch (error) {
      throw new Error(`its schema cannot be used: ${messageOf(error)}`)
    }
    if (this.schemas.size >= MOST_SCHEMAS) this.schemas.clear()
    this.schemas.set(key, schema)
    return schema
  }

  private message(whole: Buffer, texts: readonly string[] | undefined, isBare: boolean): void {
    const { stated, limits, listener } = this
    const hasHead = !isBare && stated?.head.equals(whole.subarray(0, stated.head.length))
    const input = new Input(hasHead ? whole.subarray(stated?.head.length) : whole)
    let schema: Schema | undefined
    let value: unknown
    try {
      if (whole.length > limits.maxRecordSize) throw new Error(tooLong(limits.maxRecordSize))
      schema = texts ? this.schemaOf(texts) : stated?.schema
      if (!schema) throw new Error('it is no container file, and there is no sc:schemaFile')
      value = valuesIn(input, schema.type, limits.maxDepth)()
      if (input.left > 0) throw new Error(`it goes on for ${plural(input.left, 'byte')} after its last field`)
    } catch (error) {
      const hint = isBare ? '' : hintFor(whole)
      listener.reject(1, shown(whole), `the Avro record cannot be read: ${messageOf(error)}${hint}`)
      return
    }
    listener.record(1, value, input.bytes, schema)
  }

  private container({ strict, position }: Document): DocumentReader {
    const { limits, listener } = this
    let schema: Schema
    let number = 0

    /** A block without a checksum shows damage only by not adding up, and then none of it can be trusted. */
    function block(count: number, bytes: Buffer): void {
      const input = new Input(bytes)
      const next = valuesIn(input, schema.type, limits.maxDepth)
      const records: [value: unknown, bytes: Buffer][] = []
      try {
        while (records.length < count) {
          const from = input.at
          records.push([next(), bytes.subarray(from, input.at)])
        }
        if (input.left > 0) throw new Error('it goes on after its last record')
      } catch (error) {
        const reason = `a block of ${plural(count, 'record')} cannot be read: ${messageOf(error)}`
        listener.reject(++number, shown(bytes), reason)
        return
      }
      for (const [value, own] of records) {
        if (own.length > limits.maxRecordSize)
          listener.reject(++number, shown(own), tooLong(limits.maxRecordSize))
        else listener.record(++number, value, own, schema)
      }
    }

    function damage(reason: string, isFinal: boolean): void {
      if (isFinal && strict) throw new FatalError(`${Object.values(position)[0]}: ${reason}`)
      listener.reject(++number, '', reason)
    }

    const header = (text: string) => {
      schema = this.schemaOf([text])
    }
    return readContainer({ header, block, damage }, limits.maxHeldSize)
  }
}

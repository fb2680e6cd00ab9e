// Takes each message out of its frame, and finds the schema that it was written with.
import { type Chunk, type Document, type Guard, messageOf, unitsInJsonSchema } from '../../../src/plugin.ts'
import type { MessageReader } from '../source/messages.ts'
import { Registry, type Schema } from './client.ts'
import { FORMATS, frameOf, idIn, type SchemaId, valueIn } from './frame.ts'
import { RegistryError } from './http.ts'
import type { RegistrySettings } from './settings.ts'
import { createValidator } from './validator.ts'

const MOST_SCHEMAS = 1000

const NO_FRAME =
  'the record does not start with a zero byte and the id of a schema. If the topic has no such records, remove sc:registry'

interface Reading {
  readonly marks?: Pick<Document, 'format' | 'schema' | 'unitsAt'>
  flawOf?(value: Buffer): string | undefined
}

const flawed = (flaw: string): Reading => ({ flawOf: () => flaw })

function readingOf(id: SchemaId, schema: Schema): Reading {
  const { type, text, references } = schema
  const format = FORMATS[type]
  if (!format)
    return flawed(`the record's schema ${id} is of type ${type}. Only Avro and JSON Schema are read`)
  if (format === 'Avro') return { marks: { format, schema: [...references.map(([, each]) => each), text] } }
  try {
    const validate = createValidator(schema, { checksFormats: false })
    const flawOf = (value: Buffer) => {
      const why = validate(value.toString())
      return why && `the record does not fit its own schema ${id}: ${why}`
    }
    return { marks: { format, unitsAt: unitsInJsonSchema(text, references) }, flawOf }
  } catch (error) {
    return flawed(`the record's schema ${id} cannot be used: ${messageOf(error)}`)
  }
}

export function createRegistryReader(settings: RegistrySettings, guard?: Guard): MessageReader {
  const registry = new Registry(settings, guard)
  /** By topic and id. */
  const known = new Map<string, Reading>()
  /** The schema that could not be had, when the last call failed. */
  let awaited: readonly [topic: string, id: SchemaId] | undefined

  /** What the registry lacks goes into `lacking`, since it may have it by the next call. */
  async function fetch(topic: string, id: SchemaId, lacking: Map<string, Reading>): Promise<Reading> {
    awaited = [topic, id]
    let reading: Reading
    try {
      reading = readingOf(id, await registry.byId(id, `${topic}-value`))
      if (known.size >= MOST_SCHEMAS) known.clear()
      known.set(`${topic} ${id}`, reading)
    } catch (error) {
      if (!(error instanceof RegistryError)) throw error
      const why = error.status === 404 ? 'is not in the registry' : `cannot be had: ${error.message}`
      reading = flawed(`the record's schema ${id} ${why}`)
      lacking.set(`${topic} ${id}`, reading)
    }
    awaited = undefined
    return reading
  }

  return async (messages) => {
    const lacking = new Map<string, Reading>()
    if (awaited !== undefined) await fetch(...awaited, lacking)
    const chunks: Chunk[] = []
    for (const message of messages) {
      const [{ document }, value] = [message, frameOf(message)]
      const [topic, id] = [`${document.position.topic}`, idIn(value)]
      const key = `${topic} ${id}`
      const reading =
        id === undefined
          ? flawed(NO_FRAME)
          : (known.get(key) ?? lacking.get(key) ?? (await fetch(topic, id, lacking)))
      const bytes = valueIn(value)
      const flaw = reading.flawOf?.(bytes)
      chunks.push(
        flaw
          ? { document, bytes: value, last: true, flaw, wrapped: value }
          : { document: Object.assign(document, reading.marks), bytes, last: true, wrapped: value },
      )
    }
    return chunks
  }
}

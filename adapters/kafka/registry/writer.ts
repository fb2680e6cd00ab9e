// Finds the schema that a sensor's events are written under: its own, or a version of the subject.
import {
  createAvroEncoder,
  createJsonWriter,
  type Encoder,
  type EventSchema,
  messageOf,
  Pairing,
  parseAvroSchema,
  type RowEncoder,
  show,
  toAvroSchema,
  toJsonSchema,
  Unusable,
} from '../../../src/plugin.ts'
import { type Registered, Registry } from './client.ts'
import { FORMATS, framed } from './frame.ts'
import { CONFLICT, RegistryError } from './http.ts'
import type { SubjectSettings } from './settings.ts'
import { createValidator } from './validator.ts'

const subjectOf = ({ subject, topic }: SubjectSettings) => subject ?? `${topic}-value`

const asList = (lines: readonly string[]) => lines.map((line) => `\n  ${line}`).join('')

/** `pairing` is told of each field that does not fit. Throws if the schema cannot be used. */
function encoderUnder(
  registered: Registered,
  { event }: EventSchema,
  pairing: Pairing,
): Encoder | RowEncoder {
  const { id, type, text, references } = registered
  if (type === 'AVRO') {
    const schema = parseAvroSchema([...references.map(([, each]) => each), text])
    return createAvroEncoder(event, schema, pairing, framed(id))
  }
  if (type !== 'JSON') throw new Error(`it is of type ${type}, and only Avro and JSON Schema are written`)
  const [write, validate] = [
    createJsonWriter(event, text, references, pairing),
    createValidator(registered, { checksFormats: true }),
  ]
  return {
    encode(values) {
      const json = write(values)
      const why = validate(json)
      return why
        ? new Unusable(`the event does not fit the subject's schema: ${why}`)
        : framed(id, Buffer.from(json))
    },
  }
}

async function toVersion(registry: Registry, settings: SubjectSettings, eventSchema: EventSchema) {
  const { version = 'latest', match = 'Strict', format } = settings
  const registered = await registry.version(subjectOf(settings), version)
  const name = `version ${registered.version} of the subject ${show(subjectOf(settings))}`
  const needed = FORMATS[registered.type]
  if (format && needed && format.type !== needed)
    return new Unusable(`${name} needs the sc:format sc:${needed}, not sc:${format.type}`)
  const pairing = new Pairing(match === 'Lax')
  try {
    const encoder = encoderUnder(registered, eventSchema, pairing)
    if (pairing.mismatches.length === 0) return encoder
  } catch (error) {
    return new Unusable(`${name} cannot be used: ${messageOf(error)}`)
  }
  return new Unusable(
    `${eventSchema.name} does not fit ${name} under sc:${match}:${asList(pairing.mismatches)}`,
  )
}

async function toOwnSchema(registry: Registry, settings: SubjectSettings, eventSchema: EventSchema) {
  const subject = subjectOf(settings)
  if (settings.format?.type !== 'Avro') {
    const schema = JSON.stringify(toJsonSchema(eventSchema, { dialect: 'draft-07', mayGrow: true }))
    const id = await registry.register(subject, 'JSON', schema)
    return { encode: (_, json) => framed(id, json) } satisfies Encoder
  }
  const schema = JSON.stringify(toAvroSchema(eventSchema))
  const id = await registry.register(subject, 'AVRO', schema)
  return createAvroEncoder(eventSchema.event, parseAvroSchema([schema]), new Pairing(false), framed(id))
}

export async function createRegistryEncoder(
  settings: SubjectSettings,
  eventSchema: EventSchema,
): Promise<Encoder | RowEncoder | Unusable> {
  const { match, version } = settings
  const registry = new Registry(settings)
  const subject = `the subject ${show(subjectOf(settings))}`
  const registers = match === undefined && version === undefined
  try {
    return await (registers ? toOwnSchema : toVersion)(registry, settings, eventSchema)
  } catch (error) {
    if (!(error instanceof RegistryError)) throw error
    if (!registers) {
      const advice =
        "Check sc:subject and sc:version, or remove them and sc:match to register the sensor's schema"
      return new Unusable(
        `the registry has no ${version ? `version ${version}` : 'version'} of ${subject} to give (${error.message}). ${advice}`,
      )
    }
    const refusal = `the registry refuses the schema of ${eventSchema.name} for ${subject} (${error.message})`
    if (error.status !== CONFLICT) return new Unusable(refusal)
    // The registry's own reason often names no field.
    const latest = await toVersion(registry, settings, eventSchema).catch(() => undefined)
    const advice = 'Name another sc:subject, or write to its latest version with sc:match'
    return new Unusable(
      `${refusal}. ${advice}${latest instanceof Unusable ? `. As it is, ${latest.why}` : ''}`,
    )
  }
}

// The calls of Confluent's Schema Registry API that are needed.
import { FatalError, type Guard, show } from '../../../src/plugin.ts'
import type { SchemaId } from './frame.ts'
import { CONFLICT, RegistryError, request } from './http.ts'
import type { RegistrySettings } from './settings.ts'

const MOST_REFERENCES = 1000
const MOST_TRIES = 5

interface SchemaReply {
  readonly id?: number
  readonly version?: number
  readonly schema: string
  readonly schemaType?: string
  readonly references?: readonly { name: string; subject: string; version: number }[]
}

export interface Schema {
  /** `AVRO`, `JSON` or `PROTOBUF`. */
  readonly type: string
  readonly text: string
  /** The schemas that it refers to, each after those that it needs. */
  readonly references: readonly (readonly [name: string, text: string])[]
}

export interface Registered extends Schema {
  readonly id: number
  readonly version?: number
}

/** Some registries leave the type out for JSON Schema too, though that stands for Avro. */
function typeOf({ schemaType, schema }: SchemaReply): string {
  if (schemaType) return schemaType
  return /"properties"\s*:\s*\{/.test(schema) && !/"fields"\s*:\s*\[/.test(schema) ? 'JSON' : 'AVRO'
}

const versionsOf = (subject: string) => `subjects/${encodeURIComponent(subject)}/versions`

/** Each call throws `RegistryError` for what the registry does not have or take. */
export class Registry {
  private readonly settings: RegistrySettings
  private readonly guard?: Guard

  constructor(settings: RegistrySettings, guard?: Guard) {
    this.settings = settings
    this.guard = guard
  }

  /** A number is unique only in its context, which the subject tells. A producer may have used another subject. */
  async byId(id: SchemaId, subject: string): Promise<Schema> {
    if (typeof id === 'string') return this.withReferences(await this.entry(`schemas/guids/${id}`))
    const path = `schemas/ids/${id}`
    const entry = await this.entry(`${path}?subject=${encodeURIComponent(subject)}`).catch((error) =>
      error instanceof RegistryError || error instanceof FatalError
        ? this.entry(path)
        : Promise.reject(error),
    )
    return this.withReferences(entry)
  }

  async version(subject: string, version: number | 'latest'): Promise<Registered> {
    const entry = await this.entry(`${versionsOf(subject)}/${version}`)
    return { ...(await this.withReferences(entry)), id: this.checkedId(entry.id), version: entry.version }
  }

  /** Gives its id. A schema that the subject has already makes no new version. */
  async register(subject: string, type: string, schema: string): Promise<number> {
    const body = { schema, schemaType: type === 'AVRO' ? undefined : type }
    for (let tries = 1; ; tries++) {
      try {
        return this.checkedId((await request(this.settings, versionsOf(subject), body, this.guard)).id)
      } catch (error) {
        // Apicurio also reports a conflict when several register the same schema at one moment.
        if ((error as RegistryError).status !== CONFLICT || tries === MOST_TRIES) throw error
      }
    }
  }

  private checkedId(id: unknown): number {
    if (typeof id === 'number' && id >>> 0 === id) return id
    throw new Error(`its schema registry ${this.settings.registry} gave no id of a schema. Check sc:registry`)
  }

  private async entry(path: string): Promise<SchemaReply> {
    const reply = await request(this.settings, path, undefined, this.guard)
    if (typeof reply.schema === 'string') return reply as unknown as SchemaReply
    throw new Error(`its schema registry ${this.settings.registry} gave no schema. Check sc:registry`)
  }

  private async withReferences(entry: SchemaReply): Promise<Schema> {
    const references: [string, string][] = []
    const seen = new Set<string>()
    const follow = async (from: SchemaReply) => {
      for (const { name, subject, version } of from.references ?? []) {
        if (seen.has(name)) continue
        if (seen.add(name).size > MOST_REFERENCES)
          throw new RegistryError(422, `it has over ${MOST_REFERENCES} references`)
        const referred = await this.entry(`${versionsOf(subject)}/${Number(version)}`).catch((error) => {
          throw error instanceof RegistryError
            ? new RegistryError(422, `it refers to ${show(subject)}: ${error.message}`)
            : error
        })
        await follow(referred)
        references.push([name, referred.schema])
      }
    }
    await follow(entry)
    return { type: typeOf(entry), text: entry.schema, references }
  }
}

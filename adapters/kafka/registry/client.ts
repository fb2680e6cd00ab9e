// The three calls of Confluent's Schema Registry API that are needed.
import { type Guard, show } from '../../../src/plugin.ts'
import { CONFLICT, RegistryError, request } from './http.ts'
import type { RegistrySettings } from './settings.ts'

const MOST_REFERENCES = 1000

interface SchemaReply {
  readonly id?: number
  readonly version?: number
  readonly schema: string
  readonly schemaType?: string
  readonly references?: readonly { name: string; subject: string; version: number }[]
}

export interface Registered {
  readonly id: number
  readonly version?: number
  /** `AVRO`, `JSON` or `PROTOBUF`. */
  readonly type: string
  readonly text: string
  /** The schemas that it refers to, each after those that it needs. */
  readonly references: readonly (readonly [name: string, text: string])[]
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

  async byId(id: number): Promise<Registered> {
    return this.withReferences({ ...(await this.entry(`schemas/ids/${id}`)), id })
  }

  async version(subject: string, version: number | 'latest'): Promise<Registered> {
    return this.withReferences(await this.entry(`${versionsOf(subject)}/${version}`))
  }

  /** Gives its id. A schema that the subject has already makes no new version. */
  async register(subject: string, type: string, schema: string): Promise<number> {
    const body = { schema, schemaType: type === 'AVRO' ? undefined : type }
    const post = () => request(this.settings, versionsOf(subject), body, this.guard)
    // Apicurio also reports a conflict when two register the same schema at one moment.
    const reply = await post().catch((error) => (error.status === CONFLICT ? post() : Promise.reject(error)))
    return this.checkedId(reply.id)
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

  private async withReferences(entry: SchemaReply): Promise<Registered> {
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
    const { id, version, schema } = entry
    return { id: this.checkedId(id), version, type: typeOf(entry), text: schema, references }
  }
}

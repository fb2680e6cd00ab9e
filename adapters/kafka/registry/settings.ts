import type { Objection, Settings, SinkSettings } from '../../../src/plugin.ts'

export interface RegistrySettings extends Settings {
  readonly registry?: string
  readonly registryUsername?: string
  readonly registryPassword?: string
  readonly registryToken?: string
  readonly registryCaFile?: string
  readonly registryCertFile?: string
  readonly registryKeyFile?: string
  readonly registryKeyPassword?: string
  readonly registryInsecure?: boolean
}

export interface SubjectSettings extends RegistrySettings, SinkSettings {
  readonly topic: string
  readonly subject?: string
  readonly match?: 'Strict' | 'Lax'
  readonly version?: number
}

const TLS = [
  'registryCaFile',
  'registryCertFile',
  'registryKeyFile',
  'registryKeyPassword',
  'registryInsecure',
]
const ALL = [...TLS, 'registryUsername', 'registryPassword', 'registryToken', 'subject', 'match', 'version']

export function checkRegistry(settings: RegistrySettings, format?: Settings): Objection[] {
  const { registry, registryInsecure } = settings
  const { terms } = settings.stated
  const when = (isSo: unknown, term: string, message: string) =>
    isSo && terms[term] ? [{ term, message }] : []
  const idle = (isIdle: unknown, some: readonly string[], why: string) =>
    some.flatMap((term) => when(isIdle, term, `sc:${term} has no effect ${why}`))
  if (!terms.registry) return idle(true, ALL, 'without sc:registry')
  const isOtherFormat = format?.type && !['Avro', 'Json'].includes(format.type)
  return [
    ...when(
      isOtherFormat,
      'registry',
      `sc:registry needs the sc:format sc:Avro or sc:Json, not sc:${format?.type}`,
    ),
    ...when(format?.stated.terms.schemaFile, 'registry', 'sc:schemaFile has no effect beside sc:registry'),
    ...when(!terms.registryPassword, 'registryUsername', 'sc:registryUsername needs sc:registryPassword'),
    ...idle(!terms.registryUsername, ['registryPassword'], 'without sc:registryUsername'),
    ...idle(terms.registryUsername, ['registryToken'], 'beside sc:registryUsername'),
    ...idle(registry?.startsWith('http:'), TLS, 'without TLS. Check the scheme of sc:registry'),
    ...idle(
      !terms.registryCertFile,
      ['registryKeyFile', 'registryKeyPassword'],
      'without sc:registryCertFile',
    ),
    ...idle(registryInsecure, ['registryCaFile'], 'with sc:registryInsecure true'),
  ]
}

import type { Catalogue, Settings, SinkDefinition, SourceDefinition } from '../../src/plugin.ts'
import { createFileSink } from './sink.ts'
import { createFileSource } from './source.ts'

export interface FileSettings extends Settings {
  readonly path: string
}

const source: SourceDefinition<FileSettings> = {
  create: async ({ path }) => createFileSource(path),
}

const sink: SinkDefinition<FileSettings> = {
  label: ({ path }) => path,
  create: async ({ path }, { fresh }) => createFileSink(path, fresh),
}

export const file: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { FileSource: source },
  sinks: { FileSink: sink },
}

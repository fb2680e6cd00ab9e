import type { Catalogue, Settings, SinkDefinition, SourceDefinition } from '../../src/plugin.ts'
import { compileGlob, escapeInGlob } from './glob.ts'
import { createFileSink } from './sink.ts'
import { createFileSource } from './source.ts'

export interface FileSettings extends Settings {
  readonly path: string
}

export interface FileSourceSettings extends FileSettings {
  readonly maxUnpackedSize: number
  readonly interval: number
  readonly closeAfter?: number
}

const source: SourceDefinition<FileSourceSettings> = {
  local: true,
  provides: ({ path }) => compileGlob(path).names,
  escapeValue: escapeInGlob,
  check: ({ stated }, finite) =>
    ['interval', 'closeAfter']
      .filter((term) => finite && stated.terms[term])
      .map((term) => ({ term, message: `sc:${term} has no effect on a data set, which is read once` })),
  create: async (settings, context) => createFileSource(settings, context),
}

const sink: SinkDefinition<FileSettings> = {
  medium: 'file',
  url: { schemes: { '': 0 }, usage: 'a file path', terms: (path) => ({ path }) },
  label: ({ path }) => path,
  create: async ({ path }, context) => createFileSink(path, context),
}

export const file: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { FileSource: source },
  sinks: { FileSink: sink },
}

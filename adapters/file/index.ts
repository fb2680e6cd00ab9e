import {
  type Catalogue,
  formatDuration,
  impliedFormat,
  loadParquetSpool,
  PLAIN_PARQUET,
  type Settings,
  type SinkDefinition,
  type SinkSettings,
  type SourceDefinition,
} from '../../src/plugin.ts'
import { compileGlob, escapeInGlob } from './glob.ts'
import type { ParquetSinkSettings } from './parquet-sink.ts'
import { checkPath, explainPath, type PathSettings, placeholdersFor } from './path-template.ts'
import { createFileSink } from './sink.ts'
import { createFileSource } from './source.ts'
import { hasSpools } from './spools.ts'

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

export interface FileSinkSettings extends PathSettings, SinkSettings {
  readonly rollAfter?: number
}

export const isParquet = ({ format }: SinkSettings) => format?.type === 'Parquet'

const sink: SinkDefinition<FileSinkSettings> = {
  medium: 'file',
  url: { schemes: { '': 0 }, usage: 'a file path', terms: (path) => ({ path }) },
  label: ({ path }) => path,
  encodingTerms: ['placeholders', 'rollAfter'],

  complete(stated, schema) {
    const placeholders = placeholdersFor(stated, schema)
    const settings = placeholders.length > 0 ? { ...stated, placeholders } : stated
    const format = (stated.format ?? impliedFormat(stated.path)) as typeof PLAIN_PARQUET | undefined
    if (format?.type !== 'Parquet') return settings
    const rollAfter = stated.rollAfter ?? format.rollAfter
    return { ...settings, rollAfter, format: { ...PLAIN_PARQUET, stated: format.stated } }
  },

  check: (settings, schema) => [
    ...checkPath(settings, schema),
    ...(settings.rollAfter !== undefined && !isParquet(settings)
      ? [
          {
            term: 'rollAfter',
            message: 'sc:rollAfter has no effect but on sc:Parquet. Put {timestamp:yyyy-MM-dd} in sc:path',
          },
        ]
      : []),
  ],

  explain: (settings, schema) => [
    ...explainPath(settings, schema),
    ...(isParquet(settings)
      ? [`a stream starts a new file after ${formatDuration(settings.rollAfter as number)}`]
      : []),
  ],

  needsRows: ({ placeholders }) => placeholders !== undefined,
  isUnsettled: hasSpools,

  encoders: (settings) =>
    isParquet(settings) ? async (schema) => (await loadParquetSpool()).createSpoolEncoder(schema) : undefined,

  async create(settings, context) {
    const loadParquet = () => import('./parquet-sink.ts')
    if ((context.fresh || !isParquet(settings)) && hasSpools(context.memo.get()))
      await (await loadParquet()).finishSpools(settings, context)
    if (isParquet(settings))
      return (await loadParquet()).createParquetSink(settings as ParquetSinkSettings, context)
    if (!settings.placeholders) return createFileSink(settings.path, context)
    return (await import('./split-sink.ts')).createSplitSink(settings, context)
  },
}

export const file: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { FileSource: source },
  sinks: { FileSink: sink },
}

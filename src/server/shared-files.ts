import { type FileSinkSettings, isParquet } from '../../adapters/file/index.ts'
import { canOverlap, patternsOfSink } from '../../adapters/file/overlap.ts'
import type { Finding } from '../core/errors.ts'
import { placeOf } from '../core/settings.ts'
import { type Plan, readsStream } from '../plan/plan.ts'
import { destinationOf } from './files.ts'

/**
 * Each served pipeline is a run of its own. A stream that starts cuts its file back to its own last event,
 * and a replay replaces its file, so either would wipe out what another pipeline has written there.
 */
export function checkSharedFiles({ pipelines }: Plan, models: readonly string[] = []): Finding[] {
  const writers = pipelines.flatMap((pipeline) =>
    pipeline.sensors.flatMap(({ name, sinks }) =>
      sinks.flatMap(({ settings }) => {
        const file = 'path' in settings ? String(settings.path) : undefined
        const isStream = readsStream(pipeline)
        // Writing to a device destroys nothing.
        if (file === undefined || file.startsWith('/dev/')) return []
        const sink = { ...settings, path: destinationOf(file) } as FileSinkSettings
        return {
          pipeline,
          name,
          settings,
          isStream,
          path: sink.path,
          files: patternsOfSink(sink, isParquet(sink)),
        }
      }),
    ),
  )
  const modelFiles = new Set(writers.length > 0 ? models.map((file) => destinationOf(file)) : [])
  return writers.flatMap((own, i) => {
    const { file, line, column } = placeOf(own.settings, 'path')
    if (modelFiles.has(own.path))
      return { file, line, column, message: `${own.name} would write over a model. Write to another file` }
    const rival = writers
      .slice(0, i)
      .find(
        (each) =>
          each.pipeline !== own.pipeline &&
          (each.isStream || own.isStream) &&
          each.files.some((a) => own.files.some((b) => canOverlap(a, b))),
      )
    if (!rival) return []
    const message = `${rival.name} and ${own.name} write to the same file, and one would cut off the other's events. Give each its own, or publish a union of the two`
    return { file, line, column, message }
  })
}

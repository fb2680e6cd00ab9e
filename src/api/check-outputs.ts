// Foretells that a run would refuse to append to a file.
import { readStored } from '../../adapters/file/content.ts'
import { type FileSinkSettings, isParquet } from '../../adapters/file/index.ts'
import { statOf } from '../../adapters/file/listing.ts'
import { Unusable } from '../core/errors.ts'
import { feedsOf } from '../plan/plan.ts'
import type { StateChange } from '../runtime/state/changes.ts'
import type { LoadedModel } from './load.ts'
import type { RunOptions } from './options.ts'
import { planRun } from './run-plan.ts'

/** The output files that were begun with other columns. Those of a path with `{name}` are not looked for. */
export async function filesThatDoNotFit(
  loaded: LoadedModel,
  options: RunOptions,
  changes: readonly StateChange[],
): Promise<string[]> {
  const { plan, catalogue } = planRun(loaded, options)
  // A data set that is read from its start replaces them.
  if (feedsOf(plan).every(({ finite }) => finite) && changes.every(({ outcome }) => outcome === 'new'))
    return []
  const unfit = new Set<string>()
  for (const { schema, sinks } of plan.pipelines.flatMap(({ sensors }) => sensors)) {
    for (const sink of sinks.map(({ settings }) => settings as FileSinkSettings)) {
      const { type, path, format } = sink
      if (type !== 'FileSink' || !format || isParquet(sink) || !statOf(path)?.isFile()) continue
      const encoder = await catalogue.formats[format.type].encoding?.create(format, schema, 'file')
      if (encoder instanceof Unusable || !encoder?.head) continue
      const start = await readStored(path, 0, encoder.head.length)
      if (start.length > 0 && !start.equals(encoder.head)) unfit.add(path)
    }
  }
  return [...unfit]
}

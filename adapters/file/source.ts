import { FatalError, type Reading, type Source, type SourceContext } from '../../src/plugin.ts'
import { isAtEndOfFile, readDataSet } from './data-set.ts'
import { explained } from './errors.ts'
import { compileGlob } from './glob.ts'
import type { FileSourceSettings } from './index.ts'
import { filesAmong, statOf } from './listing.ts'
import { readPipe } from './pipe.ts'

export function createFileSource(settings: FileSourceSettings, context: SourceContext): Source {
  const { path, maxUnpackedSize } = settings
  const { finite, written, durable } = context
  const compiled = compileGlob(path)
  const glob = {
    ...compiled,
    async list() {
      const matches = await compiled.list()
      for (const match of matches) context.guard?.file(match.path)
      return matches
    },
  }

  /** A data set is read twice where its order is checked first. */
  const warned = new Set<string>()
  function warnOnce(message: string): void {
    if (!warned.has(message)) context.log.warn(message)
    warned.add(message)
  }

  function isPipe(): boolean {
    const stats = statOf(path)
    if (stats?.isDirectory())
      throw new FatalError(`cannot read ${path}: it is a folder, not a file. Add a glob such as /*.csv`)
    return stats?.isFile() === false
  }

  async function listDataSet({ checkpoint }: Reading) {
    const files = filesAmong(await glob.list(), written)
    // What has been read to its end may be archived.
    if (files.length > 0 || isAtEndOfFile(checkpoint)) return files
    throw new FatalError(
      `cannot read ${path}: ${glob.isLiteral ? 'there is no such file' : 'no file matches it'}`,
    )
  }

  return {
    get rereadable() {
      try {
        return !isPipe()
      } catch {
        // `read` meets the same fault, and explains it.
        return false
      }
    },

    async *read(reading) {
      try {
        if (isPipe()) {
          context.guard?.file(path)
          // A named pipe can get another writer. One that was inherited cannot.
          do yield* readPipe(path, finite, reading.signal)
          while (!finite && !/^\/(dev|proc)\//.test(path))
        } else if (finite)
          yield* readDataSet(await listDataSet(reading), maxUnpackedSize, durable, reading, warnOnce)
        else {
          const { Follower } = await import('./follower.ts')
          yield* new Follower(glob, settings, context, reading).follow()
        }
      } catch (error) {
        if (!reading.signal.aborted)
          throw explained(error, `read ${(error as { path?: string }).path ?? path}`)
      }
    },
  }
}

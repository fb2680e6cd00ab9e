// A sink whose path depends on the event.
import { truncate } from 'node:fs/promises'
import { sep } from 'node:path'
import {
  fileBytes,
  messageOf,
  type Parcel,
  type RefusedEvent,
  rowsOf,
  type Sink,
  type SinkContext,
} from '../../src/plugin.ts'
import { unlessGone } from './errors.ts'
import { FileSet } from './file-set.ts'
import { type PathSettings, piecesOf, rowsByPath } from './path-template.ts'

/** In bytes. It leaves room for the marks of a Parquet file within the usual 255. */
const LONGEST_NAME = 230

/** Gives each path the parts of these parcels that belong there. */
export function createSplitter(settings: PathSettings, { guard }: SinkContext) {
  const pieces = piecesOf(settings)
  const fixed = pieces[0].lastIndexOf(sep)

  function whyNot(path: string): string | undefined {
    if (
      path
        .slice(fixed)
        .split(sep)
        .some((name) => Buffer.byteLength(name) > LONGEST_NAME)
    )
      return `its values make a name of more than ${LONGEST_NAME} bytes`
    try {
      guard?.file(path)
    } catch (error) {
      return messageOf(error)
    }
    return undefined
  }

  return (parcels: readonly Parcel[]) => {
    const refusals: RefusedEvent[] = []
    if (pieces.length === 1) return { parts: new Map([[settings.path, parcels]]), refusals }
    const parts = new Map<string, Parcel[]>()
    for (const parcel of parcels) {
      for (const [path, indexes] of rowsByPath(pieces, rowsOf(parcel))) {
        const reason = parts.has(path) ? undefined : whyNot(path)
        if (reason) {
          for (const index of indexes) refusals.push({ parcel, index, reason })
          continue
        }
        // A file's sink reads no more of a parcel than this.
        const part = { file: parcel.filePart?.(indexes) } as Parcel
        if (fileBytes(part).length > 0) parts.get(path)?.push(part) ?? parts.set(path, [part])
      }
    }
    return { parts, refusals }
  }
}

export function createSplitSink(settings: PathSettings, context: SinkContext): Sink {
  const split = createSplitter(settings, context)
  const files = new FileSet(context, {
    fileFor: (path) => path,
    async prepare(path, replaces) {
      if (replaces) await truncate(path).catch(unlessGone)
    },
  })
  return {
    open: async () => {},

    async write(parcels) {
      const { parts, refusals } = split(parcels)
      await files.write(parts)
      files.forgetAllBut(parts)
      return refusals
    },

    close: () => files.close(),
  }
}

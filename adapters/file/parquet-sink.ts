// Parquet cannot be read before its footer is written, so events gather in a hidden spool beside their file.
// To finish it, the file is written under a second hidden name, the spool is removed, and the file is renamed.
// So after a crash a spool holds the events if there is one, and else the hidden file is whole.
import { open, readdir, rename, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import {
  FatalError,
  loadParquetSpool,
  messageOf,
  type Parcel,
  type Sink,
  type SinkContext,
} from '../../src/plugin.ts'
import { NOTHING, readStored } from './content.ts'
import { explained, unlessGone } from './errors.ts'
import { FileSet } from './file-set.ts'
import { statOf } from './listing.ts'
import { ROLL_MARK, rolledName } from './names.ts'
import type { PathSettings } from './path-template.ts'
import { syncFolder } from './sink.ts'
import { createSplitter } from './split-sink.ts'
import { draftOf, spoolOf } from './spools.ts'

export interface ParquetSinkSettings extends PathSettings {
  readonly rollAfter: number
}

/** Each has an entry in the memo. Beyond so many, those that have rested longest are finished early. */
const MOST_SPOOLS = 4096

/** A file, the others that were rolled from its path, and what is unfinished. */
async function removeOutput(path: string): Promise<void> {
  const names = statOf(path) ? await readdir(dirname(path)) : []
  const rolled = names.filter(
    (name) => ROLL_MARK.test(name) && name.replace(ROLL_MARK, '') === basename(path),
  )
  for (const file of [draftOf(path), spoolOf(path), ...rolled.map((name) => join(dirname(path), name)), path])
    await rm(file).catch(unlessGone)
}

/** A crash may have left only the start of a head, or zeros. */
async function canStartWith(path: string, head: Uint8Array): Promise<boolean> {
  const start = (await readStored(path, 0, head.length).catch(unlessGone)) ?? NOTHING
  return start.every((byte, i) => byte === head[i] || byte === 0)
}

export async function createParquetSink(settings: ParquetSinkSettings, context: SinkContext): Promise<Sink> {
  const { parquetOf } = await loadParquetSpool()
  const { clock, log, finite, durable } = context
  const split = createSplitter(settings, context)
  const files = new FileSet(context, {
    fileFor: spoolOf,
    async prepare(path, replaces) {
      if (statOf(path)?.isFile() === false)
        throw new FatalError(`${path} is no regular file, which Parquet needs. Name another sc:path`)
      // A run whose state is gone may have left events behind.
      await (replaces ? removeOutput(path) : finishFile(path, 0))
    },
  })
  /** The head of each spool, once it has been seen. */
  const heads = new Map<string, Uint8Array>()

  async function writeDraft(path: string, committed: number): Promise<void> {
    const spool = await open(spoolOf(path))
    try {
      await writeFile(draftOf(path), parquetOf(spool, committed), { flush: durable })
    } catch (error) {
      if (!(error instanceof RangeError)) throw error
      throw new FatalError(`${spoolOf(path)}: ${error.message}. Move it away to go on without its events`)
    } finally {
      await spool.close()
    }
  }

  async function publishDraft(path: string): Promise<void> {
    const draft = statOf(draftOf(path))
    if (!draft || statOf(spoolOf(path))) return
    if (draft.size === 0n) return rm(draftOf(path))
    let name = path
    for (let time = clock.now(); statOf(name); time++) name = rolledName(path, time)
    await rename(draftOf(path), name)
    if (durable) await syncFolder(dirname(path))
  }

  async function finishFile(path: string, committed: number): Promise<void> {
    const spool = statOf(spoolOf(path))
    if (spool) {
      if (spool.size > committed)
        log.warn(
          `${spoolOf(path)} has events that the state does not know of, as when its folder is restored from a backup. They stay, so some may be there twice`,
        )
      await writeDraft(path, committed)
      if (durable) await syncFolder(dirname(path))
      await rm(spoolOf(path))
    }
    await publishDraft(path)
  }

  async function finish(paths: readonly string[]): Promise<void> {
    for (const path of paths) {
      await files.closeFile(path)
      await finishFile(path, files.entries.get(path)?.end.length ?? 0).catch((error) => {
        throw explained(error, `write ${path}`)
      })
      files.entries.delete(path)
      heads.delete(path)
    }
    if (paths.length > 0) await files.save()
  }

  /** Whether its spool was begun under another model. */
  async function isOutdated(path: string, head: Uint8Array): Promise<boolean> {
    const known = heads.get(path)
    if (known) return Buffer.compare(known, head) !== 0
    return files.entries.has(path) && !(await canStartWith(spoolOf(path), head))
  }

  return {
    async open(head) {
      for (const path of files.entries.keys()) await publishDraft(path)
      // A data set replaces its file even if it has no events.
      if (context.fresh && head && !settings.placeholders && files.entries.size === 0) {
        await files.write(
          new Map([[settings.path, [{ file: { head, bytes: NOTHING as Uint8Array } } as Parcel]]]),
        )
        await files.save()
      }
    },

    async write(parcels) {
      const { parts, refusals } = split(parcels)
      const head = parcels[0].file?.head
      // Events that no encoder takes are dead letters already.
      if (!head) return refusals
      const outdated: string[] = []
      for (const path of parts.keys()) if (await isOutdated(path, head)) outdated.push(path)
      await finish(outdated)
      await files.write(parts)
      for (const path of parts.keys()) heads.set(path, head)
      return refusals
    },

    async settle(isLast) {
      const dueAt = (since: number) => (finite ? Infinity : since + settings.rollAfter)
      const [now, excess] = [clock.now(), files.entries.size - MOST_SPOOLS]
      const due = [...files.entries].filter(([, { since }], i) => isLast || i < excess || dueAt(since) <= now)
      await finish(due.map(([path]) => path)).catch((error) => {
        // Once the queue is empty nothing is retried, and the run must not seem to have succeeded.
        throw isLast ? new FatalError(`its file cannot be finished: ${messageOf(error)}`) : error
      })
      return Math.min(...Array.from(files.entries.values(), ({ since }) => dueAt(since)))
    },

    close: () => files.close(),
  }
}

/** Finishes the files of a run that was killed, for a sink that does not go on with them. */
export async function finishSpools(settings: PathSettings, context: SinkContext): Promise<void> {
  const memo = { get: context.memo.get, set() {}, async save() {} }
  const sink = await createParquetSink({ ...settings, rollAfter: 0 }, { ...context, fresh: false, memo })
  await sink.settle?.(true)
}

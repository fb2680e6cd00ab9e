// A served stream's folder is named after its inputs. When a union joins two streams, or is removed again, the state
// of each input follows it to its new folder. The server's memory says where each one's is.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { servedFolder } from '../api/find-state.ts'
import type { PipelinePlan } from '../plan/plan.ts'
import { copyPipeline, stateCopy } from '../runtime/state/move.ts'
import { openReader, openStore } from '../store/folder.ts'
import { readManifest } from '../store/manifest.ts'
import type { Memory } from './memory.ts'

function using<Opened extends { close(): void }, Result>(
  opened: Opened,
  work: (it: Opened) => Result,
): Result {
  try {
    return work(opened)
  } finally {
    opened.close()
  }
}

export class StateFolders {
  private readonly root: string
  private readonly memory: Memory

  constructor(root: string, memory: Memory) {
    this.root = root
    this.memory = memory
  }

  of = (pipeline: PipelinePlan): string => servedFolder(this.root, pipeline)

  /** Notes the folder of each input that has no state elsewhere. */
  register(pipelines: readonly PipelinePlan[]): void {
    const settled = pipelines.filter((pipeline) => this.earlierFoldersOf(pipeline).length === 0)
    this.memory.setFolders(
      settled.flatMap((pipeline) =>
        pipeline.feeds.map(({ id }) => [id, path.basename(this.of(pipeline))] as const),
      ),
    )
  }

  /** Moves the pipeline's state into its folder. The adapters that had it must have stopped. */
  gather(pipeline: PipelinePlan): void {
    const { memory } = this
    const folder = this.of(pipeline)
    const earlier = this.earlierFoldersOf(pipeline)
    for (const donor of earlier) {
      const held = [...memory.folders].flatMap(([id, name]) => (name === path.basename(donor) ? id : []))
      const moving = held.filter((id) => pipeline.feeds.some((feed) => feed.id === id))
      const isLast = moving.length === held.length
      using(openStore(donor, {}), (from) =>
        from.commit(using(openStore(folder, {}), (to) => copyPipeline(from, to, pipeline, isLast))),
      )
      // Only now, or after a kill the donor would hand the same queues to the next stream.
      memory.setFolders(moving.map((id) => [id, path.basename(folder)]))
      if (isLast) fs.rmSync(donor, { recursive: true })
    }
    if (earlier.length > 0) this.register([pipeline])
  }

  /** Gives `look` a folder with the positions and steps that the pipeline would start from. It alters nothing. */
  preview<Result>(pipeline: PipelinePlan, look: (folder: string) => Result): Result {
    const [own, earlier] = [this.of(pipeline), this.earlierFoldersOf(pipeline)]
    if (earlier.length === 0) return look(own)
    const copy = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-state-'))
    try {
      using(openStore(copy, {}), (to) => {
        for (const folder of [own, ...earlier].filter(readManifest))
          to.commit(using(openReader(folder), (from) => stateCopy(from, pipeline)))
      })
      return look(copy)
    } finally {
      fs.rmSync(copy, { recursive: true })
    }
  }

  private earlierFoldersOf(pipeline: PipelinePlan): string[] {
    const own = this.of(pipeline)
    const names = new Set(pipeline.feeds.flatMap(({ id }) => this.memory.folders.get(id) ?? []))
    return [...names]
      .map((name) => path.join(path.dirname(own), path.basename(name)))
      .filter((folder) => folder !== own && fs.existsSync(folder))
  }
}

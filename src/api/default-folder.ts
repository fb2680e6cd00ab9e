// The state folder of a run that names none.
import fs from 'node:fs'
import path from 'node:path'
import { digestOf } from '../core/digest.ts'
import { UsageError } from '../core/errors.ts'
import type { Shard } from '../core/source.ts'
import type { Model } from '../model/model.ts'
import { type Plan, sinksOf } from '../plan/plan.ts'
import { readManifest } from '../store/manifest.ts'
import type { Store } from '../store/store.ts'
import type { RunOptions } from './options.ts'
import { shardOf } from './shard.ts'

/** Tells apart the runs whose models lie in one folder. */
interface Owner {
  readonly files: readonly string[]
  /** A digest of the options that make it another run of the same files. */
  readonly variant: string
  readonly shard?: Shard
}

/** The folder of the same run with another number of shards, so its records are this run's too. */
interface OtherFolder {
  readonly folder: string
  readonly shard?: Shard
}

export interface DefaultFolder {
  readonly folder: string
  readonly owner: Owner
  otherFolders(): OtherFolder[]
}

/** An older folder does not name its shard, which is then found by trying those of up to so many. */
const MOST_UNNAMED_SHARDS = 64

/** A file in a folder whose records a other has since read again. */
const markIn = (folder: string) => path.join(folder, 'superseded')

const shardsUpTo = (most: number): Shard[] =>
  Array.from({ length: most }, (_, i) => i + 1).flatMap((count) =>
    Array.from({ length: count }, (_, index) => ({ index, count })),
  )

/** Nothing if it is another model's. A model that has gained or lost a file is still the same model. */
function ownerOf(folder: string, files: readonly string[]): Owner | undefined {
  try {
    const owner = readManifest(folder)?.owner as Owner
    const isSame =
      files.every((file) => owner.files.includes(file)) || owner.files.every((file) => files.includes(file))
    return isSame ? owner : undefined
  } catch {
    // It is no default folder, or its own run will say what is wrong with it.
    return undefined
  }
}

/** One for each model and choice of --sensor, --input, --sink and --shard, under `.streamconnect/`. */
export function defaultFolder(model: Model, plan: Plan, options: RunOptions): DefaultFolder {
  const { sensor, sink, input } = options
  const shard = shardOf(options.shard)
  const home = path.dirname(path.resolve(model.files[0]))
  const root = path.join(home, '.streamconnect')
  const files = model.files.map((file) => path.relative(home, file)).sort()
  const ends = [sensor, input, sink && sinksOf(plan)[0]?.label]
  const variantOf = (shard?: Shard) => digestOf(shard ? [...ends, shard] : ends)
  const variant = variantOf(shard)
  const own = path.join(root, `${path.parse(model.files[0]).name}-${digestOf({ files, variant }, 8)}`)
  const existing = fs.statSync(root, { throwIfNoEntry: false })?.isDirectory()
    ? fs.readdirSync(root).sort()
    : []
  const folders = existing.map((name) => path.join(root, name))

  function asOtherFolder(folder: string): OtherFolder[] {
    const other = ownerOf(folder, files)
    if (!other) return []
    const candidates = other.shard ? [other.shard] : [undefined, ...shardsUpTo(MOST_UNNAMED_SHARDS)]
    return candidates
      .filter((each) => each?.count !== shard?.count && variantOf(each) === other.variant)
      .map((shard) => ({ folder, shard }))
  }

  const folder = folders.includes(own)
    ? own
    : folders.find((each) => ownerOf(each, files)?.variant === variant)
  return {
    folder: folder ?? own,
    owner: { files, variant, ...(shard && { shard }) },
    otherFolders: () => folders.flatMap(asOtherFolder),
  }
}

function checkShardCount({ folder, otherFolders }: DefaultFolder): void {
  const advice =
    'Undo that, or let the earlier workers send what they have queued, stop them, and start the new ones once with --reset-state, which reads and publishes the input again'
  if (fs.existsSync(markIn(folder)))
    throw new UsageError(
      `the number of shards is changed: this model has run with another since it left its state in ${folder}\n${advice}`,
    )
  const other = readManifest(folder)
    ? undefined
    : otherFolders().find((each) => !fs.existsSync(markIn(each.folder)))
  if (!other) return
  const how = other.shard ? `as one of ${other.shard.count} shards` : 'without --shard'
  throw new UsageError(
    `the number of shards is changed: this model has run ${how}, with its state in ${other.folder}\n${advice}`,
  )
}

/** A copy of the state would use the same event ids, and the same client names at brokers. */
function keepOutOfGit(root: string): void {
  const file = path.join(root, '.gitignore')
  try {
    if (!fs.statSync(file, { throwIfNoEntry: false })?.size) fs.writeFileSync(file, '*\n')
  } catch {
    // No reason to keep an adapter from starting, as on a full disk.
  }
}

/** Calls `open`, unless the run would publish again what another number of shards has, with no reset to say so. */
export function openDefault(state: DefaultFolder, isReset: boolean, open: () => Store): Store {
  if (!isReset) checkShardCount(state)
  const store = open()
  try {
    if (isReset) {
      for (const { folder } of state.otherFolders()) fs.writeFileSync(markIn(folder), '', { flush: true })
      fs.rmSync(markIn(state.folder), { force: true })
    }
  } catch (error) {
    store.close()
    throw error
  }
  keepOutOfGit(path.dirname(state.folder))
  return store
}

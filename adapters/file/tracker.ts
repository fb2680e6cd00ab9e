// Which file on disk is which file of the stream, after renames, copies, truncation and compression.
import { readdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { isGzip, NOTHING } from './content.ts'
import { unlessGone } from './errors.ts'
import { continues, type Fingerprint, fingerprintOf, readHead, readTail } from './fingerprint.ts'
import type { Match } from './glob.ts'
import { filesAmong, type Listed } from './listing.ts'

/** One file of the stream, under whatever name it has now. Plain data. */
export interface TrackedFile extends Fingerprint, Match {
  readonly id: string
  readonly inode: string
  /** The file's stamp when it was last read through. */
  readonly stamp?: string
  /** It was moved or copied aside, so it will soon be complete. */
  readonly rotated?: boolean
  /** The decoder was told that it ends there. */
  readonly closed?: boolean
  readonly gone?: boolean
}

export interface TrackerCheckpoint {
  readonly entries: readonly TrackedFile[]
  readonly nextId: number
}

/** So many files that have gone are still recognised if they come back, say as a .gz. */
const MOST_GONE = 1000

const stemOf = (path: string) => basename(path).replace(/(?<=.)\..*/s, '')
const haveSameValues = (a: Match, b: Match) => JSON.stringify(a.values) === JSON.stringify(b.values)

export class FileTracker {
  readonly entries: Map<string, TrackedFile>
  private nextId: number
  private readonly written: readonly string[]
  private readonly heads = new Map<string, Buffer>()

  constructor(saved: TrackerCheckpoint | undefined, written: readonly string[]) {
    const oldestFirst = saved?.entries?.toSorted((a, b) => Number(a.id) - Number(b.id))
    this.entries = new Map(oldestFirst?.map((entry) => [entry.id, Object.freeze(entry)]))
    this.nextId = saved?.nextId ?? 0
    this.written = written
  }

  checkpoint = (): TrackerCheckpoint => ({ entries: [...this.entries.values()], nextId: this.nextId })

  /** Entries are replaced and never edited, since earlier checkpoints hold them, and only new ones are saved. */
  update(id: string, changes: Partial<TrackedFile>): void {
    this.entries.set(id, Object.freeze({ ...(this.entries.get(id) as TrackedFile), ...changes }))
  }

  /** Gives the new entry's id, or nothing while the file is empty. */
  async add({ path, values, inode }: Listed): Promise<string | undefined> {
    const head = await this.headOf(path)
    if (head.length === 0) return undefined
    const id = String(this.nextId++)
    this.entries.set(id, Object.freeze({ id, path, values, inode, ...fingerprintOf(head) }))
    return id
  }

  forgetOldest(): void {
    const gone = [...this.entries.values()].filter((entry) => entry.gone)
    for (const { id } of gone.slice(0, -MOST_GONE)) this.entries.delete(id)
  }

  /** Finds each entry's file, by its id. `untracked` are the listed files that belong to no entry. */
  async locate(listed: readonly Listed[]) {
    this.heads.clear()
    const found = new Map<string, Listed>()
    const free = new Map(listed.map((file) => [file.path, file]))
    const missing = () => [...this.entries.values()].filter(({ id }) => !found.has(id))
    const claim = async (entry: TrackedFile, file: Listed) => {
      const isUnchanged = file.stamp === entry.stamp
      const isIt =
        isUnchanged || (await continues(file.path, await this.headOf(file.path), entry).catch(unlessGone))
      if (isIt) found.set(entry.id, file)
      return isIt && free.delete(file.path)
    }

    const present = missing().filter(({ gone }) => !gone)
    const outside = filesAmong(
      present.filter(({ path }) => !free.has(path)),
      this.written,
    )
    for (const file of outside) free.set(file.path, file)
    for (const entry of present) {
      const file = free.get(entry.path)
      if (file?.inode === entry.inode) await claim(entry, file)
    }

    const taken = new Set([...found.values()].map(({ path }) => path))
    for (const file of await this.neighboursOf(present.filter(({ id }) => !found.has(id))))
      if (!taken.has(file.path) && !free.has(file.path)) free.set(file.path, file)
    // The same inode is the best evidence, and after it the longest run of the same bytes.
    const lost = free.size > 0 ? missing().sort((a, b) => b.length - a.length) : []
    for (const fits of [(entry: TrackedFile, file: Listed) => entry.inode === file.inode, haveSameValues]) {
      for (const entry of lost.filter(({ id }) => !found.has(id)))
        for (const file of free.values()) if (fits(entry, file) && (await claim(entry, file))) break
    }
    return { found, untracked: listed.filter(({ path }) => free.has(path)) }
  }

  /** Whether the file looks like one of the others being copied or compressed, which is then removed or emptied. */
  async isCopy(file: Listed, others: Iterable<Listed>): Promise<boolean> {
    const name = basename(file.path)
    for (const other of others) {
      if (!name.startsWith(stemOf(other.path)) || !haveSameValues(file, other)) continue
      const head = await this.headOf(file.path)
      if (!(await this.headOf(other.path)).subarray(0, head.length).equals(head)) continue
      if (await isGzip(file.path)) return true
      if ((await readTail(file.path, file.size)).equals(await readTail(other.path, file.size))) return true
    }
    return false
  }

  /** Where a rotation may have put them, outside the glob. */
  private async neighboursOf(entries: readonly TrackedFile[]): Promise<Listed[]> {
    const neighbours: Listed[] = []
    for (const folder of new Set(entries.map(({ path }) => dirname(path)))) {
      const names = (await readdir(folder).catch(unlessGone)) ?? []
      const matches = names.map((name) => ({ path: join(folder, name), values: [] }))
      for (const file of filesAmong(matches, this.written)) {
        const name = basename(file.path)
        const origin = entries.find(
          ({ inode, path }) => inode === file.inode || name.startsWith(stemOf(path)),
        )
        if (origin) neighbours.push({ ...file, values: origin.values })
      }
    }
    return neighbours
  }

  private async headOf(path: string): Promise<Buffer> {
    const head = this.heads.get(path) ?? (await readHead(path).catch(unlessGone)) ?? NOTHING
    this.heads.set(path, head)
    return head
  }
}

// Many files behind one memo, each written as a single file is, and only some of them open.
import { FatalError, type Memo, type Parcel, type Sink, type SinkContext } from '../../src/plugin.ts'
import { explained } from './errors.ts'
import { hashOf } from './fingerprint.ts'
import { createFileSink, type End, endOfFile } from './sink.ts'

const MOST_OPEN = 128

interface Entry {
  readonly end: End
  /** When the file was taken up. */
  readonly since: number
}

export interface SetMemo {
  /** By path, the one that was written last at the end. */
  readonly files?: readonly (readonly [path: string, Entry])[]
  /** While a data set replaces its earlier output: hashes of the paths that are its own by now. */
  readonly replaced?: readonly string[]
}

export interface Keeping {
  /** The file that takes the events for a path. */
  fileFor(path: string): string
  /** Before the first events for a path that has no entry. With `replaces`, its earlier output must go. */
  prepare(path: string, replaces: boolean): Promise<void>
}

export class FileSet {
  /** As committed, or as the ack of the last write will commit them. */
  readonly entries: Map<string, Entry>
  /** The ends within a write. To commit one before the write's ack would have its events written twice. */
  private readonly reached = new Map<string, End>()
  private readonly open = new Map<string, Sink>()
  private readonly replaced?: Set<string>
  private isUnsaved = false
  private readonly context: SinkContext
  private readonly keeping: Keeping

  constructor(context: SinkContext, keeping: Keeping) {
    const { files, replaced } = (context.memo.get() ?? {}) as SetMemo
    this.context = context
    this.keeping = keeping
    this.entries = new Map(context.fresh ? [] : files)
    if (context.fresh) this.replaced = new Set()
    else if (replaced && context.finite) this.replaced = new Set(replaced)
  }

  async write(parts: ReadonlyMap<string, readonly Parcel[]>): Promise<void> {
    const { entries, open, reached } = this
    const unknown = [...parts].filter(([path]) => !entries.has(path))
    for (const [path, [{ file }]] of unknown) await this.takeUp(path, Boolean(file?.footer))
    if (this.isUnsaved) await this.save()

    // Those that are open go first, or each would be closed just before its turn.
    for (const [path, parcels] of [...parts].sort(([a], [b]) => Number(open.has(b)) - Number(open.has(a))))
      await this.append(path, parcels)
    for (const [path, end] of reached) {
      const entry = entries.get(path) as Entry
      entries.delete(path)
      entries.set(path, { ...entry, end })
    }
    reached.clear()
    this.note()
  }

  /** Forgets the files that can be taken up again as they stand, but for the open ones and these. */
  forgetAllBut(recent: ReadonlyMap<string, unknown>): void {
    for (const [path, { end }] of this.entries)
      if (!recent.has(path) && !this.open.has(path) && end.footer === undefined) this.entries.delete(path)
    this.note()
  }

  async save(): Promise<void> {
    this.isUnsaved = true
    this.note()
    await this.context.memo.save()
    this.isUnsaved = false
  }

  async closeFile(path: string): Promise<void> {
    const sink = this.open.get(path)
    this.open.delete(path)
    await sink?.close()
  }

  async close(): Promise<void> {
    const outcomes = await Promise.allSettled([...this.open.keys()].map((path) => this.closeFile(path)))
    this.reached.clear()
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  }

  private note(): void {
    this.context.memo.set({ files: [...this.entries], replaced: this.replaced && [...this.replaced] })
  }

  private async takeUp(path: string, hasFooter: boolean): Promise<void> {
    const { replaced, keeping, context } = this
    const hash = hashOf(Buffer.from(path))
    try {
      await keeping.prepare(path, replaced !== undefined && !replaced.has(hash))
      // A file with a footer can go on only from an end of our own.
      const end = await endOfFile(hasFooter ? undefined : keeping.fileFor(path))
      this.entries.set(path, { end, since: context.clock.now() })
    } catch (error) {
      throw explained(error, `write ${path}`)
    }
    replaced?.add(hash)
    this.isUnsaved = true
  }

  private async append(path: string, parcels: readonly Parcel[]): Promise<void> {
    try {
      await (await this.sinkFor(path, parcels[0])).write(parcels, 0)
    } catch (error) {
      throw error instanceof FatalError ? new FatalError(`${path}: ${error.message}`) : error
    }
  }

  private async sinkFor(path: string, { file }: Parcel): Promise<Sink> {
    const { open, entries, reached } = this
    const known = open.get(path)
    if (!known && open.size >= MOST_OPEN) await this.closeFile(open.keys().next().value as string)
    const memo: Memo = {
      get: () => reached.get(path) ?? entries.get(path)?.end,
      set: (end) => void reached.set(path, end as End),
      save: () => {
        entries.set(path, { ...(entries.get(path) as Entry), end: memo.get() as End })
        return this.save()
      },
    }
    const sink = known ?? createFileSink(this.keeping.fileFor(path), { ...this.context, fresh: false, memo })
    open.delete(path)
    open.set(path, sink)
    if (!known) await sink.open(file?.head, file?.footer)
    return sink
  }
}

import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import v8 from 'node:v8'
import { FatalError, messageOf } from '../../core/errors.ts'

const BLOCK_WEIGHT = 1 << 16
const MOST_RUNS_MERGED = 64

/** Sorted items on disk, as the places of their blocks. A run of level n holds 64ⁿ memory loads. */
interface Run {
  readonly level: number
  readonly blocks: (readonly [offset: number, length: number])[]
}

export interface Ordering<Item> {
  /** Never 0 for two different items. */
  compare(a: Item, b: Item): number
  /** Roughly the bytes that an item takes in memory. */
  weigh(item: Item): number
}

/** Sorts any number of plain items in about `memory` bytes, by merging sorted runs in a temporary file. */
export class ExternalSort<Item> {
  private items: Item[] = []
  private weight = 0
  private readonly runs: Run[] = []
  private file?: number
  private fileSize = 0
  private readonly ordering: Ordering<Item>
  private readonly memory: number

  constructor(ordering: Ordering<Item>, memory: number) {
    this.ordering = ordering
    this.memory = memory
  }

  add(item: Item): void {
    this.items.push(item)
    this.weight += this.ordering.weigh(item)
    if (this.weight < this.memory) return
    this.spill(this.items.sort(this.ordering.compare), 0)
    this.items = []
    this.weight = 0
  }

  sorted(): Iterable<Item> {
    return this.merge([
      ...this.runs.map((run) => this.readRun(run)),
      this.items.sort(this.ordering.compare).values(),
    ])
  }

  close(): void {
    if (this.file !== undefined) fs.closeSync(this.file)
  }

  private spill(items: Iterable<Item>, level: number): void {
    const run: Run = { level, blocks: [] }
    let block: Item[] = []
    let weight = 0
    for (const item of items) {
      block.push(item)
      weight += this.ordering.weigh(item)
      if (weight < BLOCK_WEIGHT) continue
      run.blocks.push(this.write(block))
      ;[block, weight] = [[], 0]
    }
    run.blocks.push(this.write(block))
    this.runs.push(run)
    if (this.runs.at(-MOST_RUNS_MERGED)?.level !== level) return
    this.spill(this.merge(this.runs.splice(-MOST_RUNS_MERGED).map((each) => this.readRun(each))), level + 1)
  }

  private write(block: Item[]): [number, number] {
    const bytes = v8.serialize(block)
    try {
      this.file ??= openNameless()
      fs.writeFileSync(this.file, bytes)
    } catch (error) {
      throw new FatalError(
        `sorting needs room in ${os.tmpdir()}: ${messageOf(error)}. Free some, or set TMPDIR`,
      )
    }
    this.fileSize += bytes.length
    return [this.fileSize - bytes.length, bytes.length]
  }

  private *readRun({ blocks }: Run): Generator<Item> {
    for (const [offset, length] of blocks) {
      const bytes = Buffer.allocUnsafe(length)
      fs.readSync(this.file as number, bytes, 0, length, offset)
      yield* v8.deserialize(bytes) as Item[]
    }
  }

  private *merge(runs: Iterator<Item>[]): Generator<Item> {
    // The next item of each run, the smallest last.
    const heads: { item: Item; run: Iterator<Item> }[] = []
    const advance = (run: Iterator<Item>) => {
      const { done, value: item } = run.next()
      if (done) return
      let at = heads.length
      while (at > 0 && this.ordering.compare(heads[at - 1].item, item) < 0) at--
      heads.splice(at, 0, { item, run })
    }
    runs.forEach(advance)
    for (let head = heads.pop(); head; head = heads.pop()) {
      yield head.item
      advance(head.run)
    }
  }
}

/** A file whose name is removed at once, so that no way of ending the process leaves it behind. */
function openNameless(): number {
  const name = path.join(os.tmpdir(), `streamconnect-sort-${crypto.randomUUID()}`)
  const file = fs.openSync(name, 'ax+', 0o600)
  fs.rmSync(name)
  return file
}

// Sorts any number of records by a number, ties in the order in which they came, in a fixed amount of memory.
// Records are bytes from first to last, since millions of small objects would keep the collector busy.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { FatalError, messageOf } from '../../core/errors.ts'

/** Each record follows its key and its length. */
const HEAD = 12
const BLOCK_SIZE = 1 << 15
const MOST_RUNS_MERGED = 128

/** Sorted records on disk, as the places of their blocks. A run of level n holds 128ⁿ loads of memory. */
interface Run {
  readonly level: number
  readonly blocks: (readonly [offset: number, length: number])[]
}

const keyOf = (entry: Buffer) => entry.readDoubleLE(0)

export class ExternalSort {
  private load: Buffer
  private used = 0
  private keys: number[] = []
  private starts: number[] = []
  private readonly runs: Run[] = []
  private file?: number
  private fileSize = 0

  constructor(memory: number) {
    this.load = Buffer.allocUnsafe(memory)
  }

  /** `write` gets room for `most` bytes at `at`, and gives where the record ends. */
  add(key: number, most: number, write: (bytes: Buffer, at: number) => number): void {
    if (this.used + HEAD + most > this.load.length) {
      if (this.used > 0) this.spill(this.takeLoad(), 0)
      if (HEAD + most > this.load.length) this.load = Buffer.allocUnsafe(HEAD + most)
    }
    const { load, used: start } = this
    this.used = write(load, start + HEAD)
    load.writeDoubleLE(key, start)
    load.writeUInt32LE(this.used - start, start + 8)
    this.keys.push(key)
    this.starts.push(start)
  }

  /** The records stay valid for as long as they are kept. */
  *sorted(): Generator<Buffer> {
    for (const entry of merge([...this.runs.map((run) => this.readRun(run)), this.takeLoad()]))
      yield entry.subarray(HEAD)
  }

  close(): void {
    if (this.file !== undefined) fs.closeSync(this.file)
  }

  private *takeLoad(): Generator<Buffer> {
    const { load, keys, starts } = this
    ;[this.used, this.keys, this.starts] = [0, [], []]
    for (const index of keys.map((_, i) => i).sort((a, b) => keys[a] - keys[b]))
      yield entryAt(load, starts[index])
  }

  private spill(entries: Iterable<Buffer>, level: number): void {
    const run: Run = { level, blocks: [] }
    let [block, size]: [Buffer[], number] = [[], 0]
    for (const entry of entries) {
      block.push(entry)
      size += entry.length
      if (size < BLOCK_SIZE) continue
      run.blocks.push(this.write(Buffer.concat(block)))
      ;[block, size] = [[], 0]
    }
    run.blocks.push(this.write(Buffer.concat(block)))
    this.runs.push(run)
    if (this.runs.at(-MOST_RUNS_MERGED)?.level !== level) return
    this.spill(merge(this.runs.splice(-MOST_RUNS_MERGED).map((each) => this.readRun(each))), level + 1)
  }

  private write(bytes: Buffer): [number, number] {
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

  private *readRun({ blocks }: Run): Generator<Buffer> {
    for (const [offset, length] of blocks) {
      const bytes = Buffer.allocUnsafe(length)
      fs.readSync(this.file as number, bytes, 0, length, offset)
      for (let at = 0; at < length; at += bytes.readUInt32LE(at + 8)) yield entryAt(bytes, at)
    }
  }
}

const entryAt = (bytes: Buffer, at: number) => bytes.subarray(at, at + bytes.readUInt32LE(at + 8))

/** A tie goes to the earlier run. */
function* merge(runs: Iterator<Buffer>[]): Generator<Buffer> {
  // The next entry of each run, the smallest last.
  const heads: { key: number; entry: Buffer; run: number }[] = []
  function advance(run: number) {
    const { done, value: entry } = runs[run].next()
    if (done) return
    const key = keyOf(entry)
    let at = heads.length
    for (; at > 0 && (heads[at - 1].key - key || heads[at - 1].run - run) < 0; at--) heads[at] = heads[at - 1]
    heads[at] = { key, entry, run }
  }
  for (const run of runs.keys()) advance(run)
  for (let head = heads.pop(); head; head = heads.pop()) {
    yield head.entry
    advance(head.run)
  }
}

/** A file whose name is removed at once, so that no way of ending the process leaves it behind. */
function openNameless(): number {
  const name = path.join(os.tmpdir(), `streamconnect-sort-${randomUUID()}`)
  const file = fs.openSync(name, 'ax+', 0o600)
  fs.rmSync(name)
  return file
}

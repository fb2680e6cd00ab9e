// The latest small commits, which the database does not have yet. LMDB writes several pages for a commit and flushes
// twice. Here it is one page and one flush, since the file is given its size ahead.
// Each record starts a page of its own, so a write that the power cuts short cannot harm an earlier one.
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { decode, encode, isIntact } from './encoding.ts'
import { damaged, syncFolder } from './manifest.ts'

export const PAGE = 4096
const SMALLEST = 128 * PAGE
export const LARGEST_JOURNAL = 2048 * PAGE
/** A record is its length, and the encoding of its epoch and changes. */
const LENGTH = 4

/** Keys with their new values. A removed one has none. */
export type Changes = Map<string, Buffer | undefined>

type Entry = [epoch: string, changes: [string, Uint8Array | undefined][]]

export const journalIn = (folder: string) => path.join(folder, 'journal')

const wholePages = (length: number) => Math.ceil(length / PAGE) * PAGE

/** An epoch says how much of the journal it uses, by which one that is cut short is known. */
const sizeIn = (epoch: string) => Number(epoch.split(' ')[1] ?? SMALLEST)

export function readJournal(folder: string): Buffer {
  try {
    return fs.readFileSync(journalIn(folder))
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return Buffer.alloc(0)
    throw error
  }
}

/** Records of other epochs are left over from before the database last took the journal in. */
function recordAt(journal: Buffer, offset: number, epoch: string) {
  if (offset + PAGE > journal.length) return undefined
  const bytes = journal.subarray(offset + LENGTH, offset + LENGTH + journal.readUInt32BE(offset))
  if (!isIntact(bytes)) return undefined
  const [own, changes] = decode(bytes) as Entry
  return own === epoch ? { changes, end: offset + wholePages(LENGTH + bytes.length) } : undefined
}

/** What the records of this epoch change, and where they end. */
export function replay(journal: Buffer, epoch: string): { changes: Changes; end: number } {
  const changes: Changes = new Map()
  let end = 0
  for (let record = recordAt(journal, 0, epoch); record; record = recordAt(journal, end, epoch)) {
    for (const [key, value] of record.changes) changes.set(key, value && Buffer.from(value))
    end = record.end
  }
  return { changes, end }
}

export class Journal {
  size: number
  private offset: number
  private readonly descriptor: number

  static create(folder: string): Journal {
    const journal = new Journal(fs.openSync(journalIn(folder), 'w'), 0, 0)
    try {
      journal.growTo(SMALLEST)
      syncFolder(folder)
      return journal
    } catch (error) {
      journal.close()
      fs.rmSync(journalIn(folder))
      throw error
    }
  }

  /** Goes on after `end`. Only the last record can be torn, so one that follows a bad one shows damage. */
  static resume(folder: string, bytes: Buffer, epoch: string, end: number): Journal {
    if (bytes.length < sizeIn(epoch)) throw damaged(folder, 'its journal is missing or cut short')
    for (let offset = end; offset < bytes.length; offset += PAGE)
      if (recordAt(bytes, offset, epoch)) throw damaged(folder, 'its journal is altered')
    const descriptor = fs.openSync(journalIn(folder), 'r+')
    fs.fdatasyncSync(descriptor)
    return new Journal(descriptor, sizeIn(epoch), end)
  }

  private constructor(descriptor: number, size: number, offset: number) {
    this.descriptor = descriptor
    this.size = size
    this.offset = offset
  }

  newEpoch = (): string => `${randomBytes(6).toString('hex')} ${this.size}`

  /** It counts from the next epoch. */
  growTo(size: number): void {
    if (size <= this.size) return
    const zeros = Buffer.alloc(PAGE)
    // Page by page, or the kernel may cache them as one and write them all whenever one changes.
    for (let offset = this.size; offset < size; offset += PAGE) this.write(zeros, offset)
    fs.fsyncSync(this.descriptor)
    this.size = size
  }

  /** It is on the disk when this returns, unless the journal has no room for it. */
  append(epoch: string, changes: Changes): boolean {
    const bytes = encode([epoch, [...changes]] satisfies Entry)
    const pages = Buffer.alloc(wholePages(LENGTH + bytes.length))
    if (this.offset + pages.length > sizeIn(epoch)) return false
    bytes.copy(pages, pages.writeUInt32BE(bytes.length))
    this.write(pages, this.offset)
    fs.fdatasyncSync(this.descriptor)
    this.offset += pages.length
    return true
  }

  /** For a new epoch. */
  rewind(): void {
    this.offset = 0
  }

  close(): void {
    fs.closeSync(this.descriptor)
  }

  private write(bytes: Buffer, offset: number): void {
    for (let done = 0; done < bytes.length; )
      done += fs.writeSync(this.descriptor, bytes, done, bytes.length - done, offset + done)
  }
}

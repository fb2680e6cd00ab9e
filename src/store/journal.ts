// The latest small commits, which the database does not have yet. LMDB writes several pages for a commit and flushes
// twice. Here it is one page and one flush, since the file has its full size from the start.
// Each record starts a page of its own, so a write that the power cuts short cannot harm an earlier one.
import fs from 'node:fs'
import path from 'node:path'
import { decode, encode, isIntact } from './encoding.ts'
import { damaged, syncFolder } from './manifest.ts'

const PAGE = 4096
const SIZE = 128 * PAGE
/** A record is its length, and the encoding of its epoch and changes. */
const LENGTH = 4

/** Keys with their new values. A removed one has none. */
export type Changes = Map<string, Buffer | undefined>

type Entry = [epoch: string, changes: [string, Uint8Array | undefined][]]

export const journalIn = (folder: string) => path.join(folder, 'journal')

const wholePages = (length: number) => Math.ceil(length / PAGE) * PAGE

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
  private offset: number
  private readonly descriptor: number

  static create(folder: string): Journal {
    const journal = new Journal(fs.openSync(journalIn(folder), 'w'), 0)
    try {
      // Page by page, or the kernel may cache them as one and write them all whenever one changes.
      for (let offset = 0; offset < SIZE; offset += PAGE) journal.write(Buffer.alloc(PAGE), offset)
      fs.fsyncSync(journal.descriptor)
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
    if (bytes.length !== SIZE) throw damaged(folder, 'its journal is missing or cut short')
    for (let offset = end; offset < SIZE; offset += PAGE)
      if (recordAt(bytes, offset, epoch)) throw damaged(folder, 'its journal is altered')
    const descriptor = fs.openSync(journalIn(folder), 'r+')
    fs.fdatasyncSync(descriptor)
    return new Journal(descriptor, end)
  }

  private constructor(descriptor: number, offset: number) {
    this.descriptor = descriptor
    this.offset = offset
  }

  /** It is on the disk when this returns, unless the journal has no room for it. */
  append(epoch: string, changes: Changes): boolean {
    const bytes = encode([epoch, [...changes]] satisfies Entry)
    const pages = Buffer.alloc(wholePages(LENGTH + bytes.length))
    if (this.offset + pages.length > SIZE) return false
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

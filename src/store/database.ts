import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import type { RootDatabase } from 'lmdb'

export type Database = RootDatabase<Buffer, Buffer>

let loaded: typeof import('lmdb') | undefined

/** Loaded on first use, so that a run with no durable state does not pay for it. */
export function lmdb(): typeof import('lmdb') {
  loaded ??= load()
  return loaded
}

function load(): typeof import('lmdb') {
  const require = createRequire(import.meta.url)
  const file = require.resolve('lmdb')
  if (!/[#?%]/.test(file) || 'document' in globalThis) return require('lmdb')
  // It makes a URL of its own path with nothing escaped, unless a document gives it one.
  Object.assign(globalThis, { document: { baseURI: pathToFileURL(file).href } })
  try {
    return require('lmdb')
  } finally {
    Reflect.deleteProperty(globalThis, 'document')
  }
}

/**
 * LMDB keeps each map that a file has outgrown, so its pages would count as memory several times. This one takes only
 * addresses. Windows would give the file this size, and with 32 bits LMDB maps it piece by piece.
 */
const FIRST_MAP = process.platform !== 'win32' && process.arch.endsWith('64') ? { mapSize: 64 << 20 } : {}

export const openDatabase = (path: string, readOnly = false): Database =>
  lmdb().open({
    path,
    readOnly,
    noSubdir: true,
    encoding: 'binary',
    keyEncoding: 'binary',
    // Otherwise a commit returns before it is on the disk, and a full disk is never reported.
    overlappingSync: false,
    ...FIRST_MAP,
  })

/** About what LMDB adds to a value: its key and the headers. */
const OVERHEAD = 64

/** The room that a value takes beyond its length. A large one has whole pages, and small ones leave theirs half empty. */
export function paddingOf(length: number, pageSize: number): number {
  const pages = (length + OVERHEAD) / pageSize
  const taken = pages > 1 / 3 ? Math.ceil(pages) : 1 / Math.max(2, Math.floor(1 / pages / 2))
  return Math.ceil(taken * pageSize) - length
}

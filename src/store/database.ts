import { createRequire } from 'node:module'
import type { RootDatabase } from 'lmdb'

export type Database = RootDatabase<Buffer, Buffer>

/** Loaded on first use, so that a run with no durable state does not pay for it. */
export const lmdb = (): typeof import('lmdb') => createRequire(import.meta.url)('lmdb')

export const openDatabase = (path: string, readOnly = false): Database =>
  lmdb().open({
    path,
    readOnly,
    noSubdir: true,
    encoding: 'binary',
    keyEncoding: 'binary',
    // Otherwise a commit returns before it is on the disk, and a full disk is never reported.
    overlappingSync: false,
  })

// Makes, checks and opens a state folder.

import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { FatalError, messageOf } from '../core/errors.ts'
import { type Database, openDatabase } from './database.ts'
import { diskSpaceAt } from './disk-space.ts'
import { DiskStore } from './disk-store.ts'
import { JournaledDatabase } from './journaled-database.ts'
import { lockFolder } from './lock.ts'
import {
  adoptManifest,
  damaged,
  draftManifest,
  FORMAT_VERSION,
  hasDraft,
  type Manifest,
  readManifest,
} from './manifest.ts'
import type { DeadLetterReader, Limits, StateReader, Store } from './store.ts'
import { dataIn, noteSound, verify } from './verification.ts'

/** LMDB crashes if it cannot make its files, so it is not asked to without this much room. */
const ROOM_TO_START = 128 << 10

/** The database stays open, since opening one again just after its close costs megabytes. */
function create(folder: string, owner: unknown): [Manifest, Database] {
  if (fs.existsSync(dataIn(folder)) && !hasDraft(folder))
    throw damaged(folder, 'its manifest.json is missing')
  const manifest = { format: FORMAT_VERSION, id: randomBytes(6).toString('hex'), owner }
  draftManifest(folder, manifest)
  fs.rmSync(dataIn(folder), { force: true })
  const database = openDatabase(dataIn(folder))
  DiskStore.initialise(database, manifest.id)
  adoptManifest(folder)
  return [manifest, database]
}

function prepare(folder: string): void {
  fs.mkdirSync(folder, { recursive: true })
  fs.accessSync(folder, fs.constants.W_OK)
  const locks = ['lock.mdb', 'lock.mdb-lock', 'data.mdb-lock'].map((name) => path.join(folder, name))
  for (const file of locks.filter(fs.existsSync)) fs.accessSync(file, fs.constants.R_OK | fs.constants.W_OK)
  if (!locks.every(fs.existsSync) && diskSpaceAt(folder).free < ROOM_TO_START)
    throw new Error('its disk is full')
}

function explained(error: unknown, folder: string): FatalError {
  if (error instanceof FatalError) return error
  return new FatalError(
    `cannot use the state folder ${folder}: ${messageOf(error)}. Put that right, or name another with --state`,
  )
}

/** Holds the folder until the store is closed. */
export function openStore(folder: string, limits: Limits, owner?: unknown): Store {
  let release = () => {}
  let database: Database | undefined
  try {
    // A newer format is refused before anything in its folder is touched.
    readManifest(folder)
    prepare(folder)
    release = lockFolder(folder)
    const found = readManifest(folder)
    if (found) verify(folder, found, 'write')
    let [manifest, opened] = found ? [found, openDatabase(dataIn(folder))] : create(folder, owner)
    database = opened
    const amend = (fields: Partial<Manifest>) => {
      manifest = { ...manifest, ...fields }
      draftManifest(folder, manifest)
      adoptManifest(folder)
    }
    if (owner && !isDeepStrictEqual(manifest.owner, owner)) amend({ owner })
    const store = new DiskStore(new JournaledDatabase(database, dataIn(folder)), limits, () => {
      release()
      noteSound(folder, manifest)
    })
    // Until something is written, the version that made the folder can still use it.
    store.beforeCommit = () => manifest.format < FORMAT_VERSION && amend({ format: FORMAT_VERSION })
    return store
  } catch (error) {
    database?.close()
    release()
    throw explained(error, folder)
  }
}

/** Takes no lock, so it works beside a running adapter. */
export function openReader(folder: string): DeadLetterReader & StateReader {
  try {
    const manifest = readManifest(folder)
    if (!manifest) throw new FatalError(`${folder} holds no state. Give the options that the run was given`)
    verify(folder, manifest, 'read')
    return new DiskStore(new JournaledDatabase(openDatabase(dataIn(folder), true), dataIn(folder), true))
  } catch (error) {
    throw explained(error, folder)
  }
}

import fs from 'node:fs'
import path from 'node:path'
import { FatalError } from '../core/errors.ts'

/**
 * Raise it with any change to the keys, the encoding or the fingerprints. Each step has a version of its own.
 * What is saved says which format it has, so a folder may hold both while it is migrated.
 */
export const FORMAT_VERSION = 2

export interface Manifest {
  readonly format: number
  readonly id: string
  /** Whose folder it is, where it was chosen by default. */
  readonly owner?: unknown
}

const fileIn = (folder: string) => path.join(folder, 'manifest.json')
const draftIn = (folder: string) => `${fileIn(folder)}.new`

export const damaged = (folder: string, how: string) =>
  new FatalError(
    `the state folder ${folder} is damaged: ${how}. Restore it from a backup, or move it away to start afresh without what it held`,
  )

export function readManifest(folder: string): Manifest | undefined {
  if (!fs.existsSync(fileIn(folder))) return undefined
  const text = fs.readFileSync(fileIn(folder), 'utf8')
  let manifest: Manifest | undefined
  try {
    manifest = JSON.parse(text)
  } catch {}
  if (manifest && manifest.format > FORMAT_VERSION) {
    throw new FatalError(
      `the state folder ${folder} has format ${manifest.format}, and this streamconnect reads up to ${FORMAT_VERSION}. Run the newer version that wrote it`,
    )
  }
  if (typeof manifest?.id === 'string' && Number.isInteger(manifest.format)) return manifest
  throw damaged(folder, 'its manifest.json cannot be read')
}

/** A draft with no manifest beside it shows that the folder's making was cut short. */
export const hasDraft = (folder: string) => fs.existsSync(draftIn(folder))

export function draftManifest(folder: string, manifest: Manifest): void {
  fs.writeFileSync(draftIn(folder), `${JSON.stringify(manifest, null, 2)}\n`, { flush: true })
}

/** Makes a file's new name outlast a power cut. */
export function syncFolder(folder: string): void {
  if (process.platform === 'win32') return
  const descriptor = fs.openSync(folder, 'r')
  try {
    fs.fsyncSync(descriptor)
  } finally {
    fs.closeSync(descriptor)
  }
}

export function adoptManifest(folder: string): void {
  fs.renameSync(draftIn(folder), fileIn(folder))
  for (const each of [folder, path.dirname(folder)]) syncFolder(each)
}

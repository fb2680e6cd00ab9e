// Has a child process read a state folder's database before this process does.

import { spawn, spawnSync } from 'node:child_process'
import { hash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { damaged, type Manifest, readManifest } from './manifest.ts'

export interface Check {
  readonly file: string
  readonly id: string
  readonly mode: 'read' | 'write'
}

/** By mode and file, how each database stood when it was last known to be sound. One that is unchanged needs no child. */
const sound = new Map<string, string>()
/** Up to this size a file is known by its bytes. Its time is too coarse to show a change just after a write. */
const SMALL = 1 << 20

const nameOf = ({ mode, file }: Check) => `${mode} ${file}`

/** Always the built one: this file runs from `src/` under test, where a child could not load TypeScript. */
const VERIFIER = fileURLToPath(
  new URL(import.meta.url.endsWith('.ts') ? '../../dist/src/store/verify.js' : 'verify.js', import.meta.url),
)

/** Node can hang at exit while another thread compiles, and this child ends just when that is likeliest. */
const ARGUMENTS = ['--single-threaded', VERIFIER]

export const dataIn = (folder: string) => path.join(folder, 'data.mdb')

function stampOf({ file, id }: Omit<Check, 'mode'>): string {
  const { ino, size, ctimeNs } = fs.statSync(file, { bigint: true })
  return size > SMALL ? `${id} ${ino} ${size} ${ctimeNs}` : `${id} ${hash('sha256', fs.readFileSync(file))}`
}

/** For a database that this process has had open until now, as when `serve` restarts an adapter. */
export function noteSound(folder: string, { id }: Manifest): void {
  const file = dataIn(folder)
  if ((fs.statSync(file, { throwIfNoEntry: false })?.size ?? Infinity) > SMALL) return
  const stamp = stampOf({ file, id })
  for (const mode of ['read', 'write'] as const) sound.set(nameOf({ file, id, mode }), stamp)
}

function checkFor(folder: string, { id }: Manifest, mode: Check['mode']): Check {
  const file = dataIn(folder)
  if (!fs.statSync(file, { throwIfNoEntry: false })?.size)
    throw damaged(folder, 'its data.mdb is missing or empty')
  for (const each of [file, `${file}-lock`].filter(fs.existsSync))
    fs.accessSync(each, fs.constants.R_OK | fs.constants.W_OK)
  return { file, id, mode }
}

export function verify(folder: string, manifest: Manifest, mode: Check['mode']): void {
  const check = checkFor(folder, manifest, mode)
  const stamp = stampOf(check)
  if (sound.get(nameOf(check)) === stamp) return
  const { stdout, signal, error } = spawnSync(process.execPath, ARGUMENTS, {
    input: JSON.stringify([check]),
    stdio: ['pipe', 'pipe', 'ignore'],
  })
  if (['SIGINT', 'SIGTERM', 'SIGKILL'].includes(signal ?? '')) throw new Error(`${signal} ended its check`)
  if (error) throw error
  if (`${stdout}` !== 'true\n')
    throw damaged(folder, 'its data.mdb is cut short, altered or from another folder')
  sound.set(nameOf(check), stamp)
}

/** The child's answers, which end early if it dies. */
function answersTo(checks: readonly Check[], signal: AbortSignal): Promise<string[]> {
  const child = spawn(process.execPath, ARGUMENTS, { stdio: ['pipe', 'pipe', 'ignore'], signal })
  for (const emitter of [child, child.stdin]) emitter.on('error', () => {})
  child.stdin.end(JSON.stringify(checks))
  return child.stdout.toArray().then((chunks) => chunks.join('').split('\n').slice(0, -1))
}

/**
 * Checks many folders in one child, without blocking, for runs that are about to open them.
 * Whatever is wrong with one is left for its run to find and to say.
 */
export async function verifyAhead(folders: readonly string[], signal: AbortSignal): Promise<void> {
  const stamps = new Map<Check, string>()
  for (const folder of folders) {
    try {
      const manifest = readManifest(folder)
      const check = manifest && checkFor(folder, manifest, 'write')
      if (check) stamps.set(check, stampOf(check))
    } catch {}
  }
  for (let rest = [...stamps.keys()]; rest.length > 0 && !signal.aborted; ) {
    const answers = await answersTo(rest, signal)
    for (const [i, answer] of answers.entries())
      if (answer === 'true') sound.set(nameOf(rest[i]), stamps.get(rest[i]) as string)
    rest = rest.slice(answers.length + 1)
  }
}

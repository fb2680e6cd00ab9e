import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

/** A folder in the user's cache that `fill` makes once for each content of the file `recipe`. */
export function cachedFolder(recipe, fill) {
  const cache = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'streamconnect')
  const folder = path.join(
    cache,
    createHash('sha256').update(fs.readFileSync(recipe)).digest('hex').slice(0, 12),
  )
  if (fs.existsSync(folder)) return folder
  fs.mkdirSync(cache, { recursive: true })
  const partial = fs.mkdtempSync(`${folder}-`)
  try {
    fill(partial)
    fs.renameSync(partial, folder)
  } catch (error) {
    fs.rmSync(partial, { recursive: true, force: true })
    // Another process that was first has made the same.
    if (!fs.existsSync(folder)) throw error
  }
  return folder
}

export function runOrExplain(program, args, failure) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8' })
  if (status !== 0) throw new Error(`${failure}:\n${stdout}${stderr}`)
}

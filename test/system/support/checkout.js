import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { ROOT } from '../../support/cli.js'

export async function shell(cwd, program, ...args) {
  const failed = (error) => Promise.reject(new Error(error.message + error.stdout))
  return (await promisify(execFile)(program, args, { cwd }).catch(failed)).stdout
}

/** Copies the working tree without what git ignores, so that building the copy leaves this checkout alone. */
export async function copyCheckoutTo(folder) {
  const files = (await shell(ROOT, 'git', 'ls-files', '-z', '-co', '--exclude-standard')).split('\0')
  for (const file of files.filter((file) => file && fs.existsSync(path.join(ROOT, file)))) {
    fs.cpSync(path.join(ROOT, file), path.join(folder, file))
  }
}

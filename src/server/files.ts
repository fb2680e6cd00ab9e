import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'

export const OWN_FOLDER = '.streamconnect'

/** A reader sees the old content or the new, also after a power cut. A link at the name is replaced, not followed. */
export function writeAtomically(file: string, content: string | Uint8Array, mode = 0o666): void {
  const temporary = path.join(path.dirname(file), `.${randomUUID()}.tmp`)
  fs.mkdirSync(path.dirname(file), { recursive: true })
  try {
    fs.writeFileSync(temporary, content, { mode, flush: true })
    fs.renameSync(temporary, file)
  } finally {
    fs.rmSync(temporary, { force: true })
  }
}

/** Where a path leads once links are resolved, whether or not its last parts exist yet. */
export function destinationOf(file: string, hops = 0): string {
  try {
    return fs.realpathSync(file)
  } catch {
    const folder = path.dirname(file)
    if (folder === file) return file
    const real = path.join(destinationOf(folder, hops), path.basename(file))
    const isLink =
      fs.statSync(path.dirname(real), { throwIfNoEntry: false })?.isDirectory() &&
      fs.lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink()
    return isLink && hops < 40
      ? destinationOf(path.resolve(path.dirname(real), fs.readlinkSync(real)), hops + 1)
      : real
  }
}

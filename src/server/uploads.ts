import fs from 'node:fs'
import path from 'node:path'
import { canOverlap, patternOfFile } from '../../adapters/file/overlap.ts'
import type { Compiler } from './compiler.ts'
import { OWN_FOLDER, writeAtomically } from './files.ts'
import type { ModelFolder } from './model-folder.ts'
import { inputFilesOf } from './overwrites.ts'

export const UPLOADS = 'data'
const KEPT_FOR = 86_400_000

/** Uploaded files. Each has a marker until a saved model reads it, and only a file with a marker is ever removed. */
export class Uploads {
  private readonly compiler: Compiler
  private readonly folder: ModelFolder
  private readonly markers: string

  constructor(compiler: Compiler, folder: ModelFolder) {
    this.compiler = compiler
    this.folder = folder
    this.markers = path.join(compiler.root, OWN_FOLDER, 'uploads')
  }

  /** Saves it under a name that holds nothing else, and gives its path in the folder. */
  save(given: string, bytes: Buffer, mode?: number): string {
    const wanted =
      path
        .basename(given)
        .replace(/[^\p{L}\p{N}_.-]/gu, '_')
        .replace(/^\.+/, '')
        .slice(-100) || 'sample'
    const isKey = bytes.includes('PRIVATE KEY-----')
    for (let copy = 1; ; copy++) {
      const name = `${copy > 1 ? `${copy}-` : ''}${wanted}`
      const file = this.fileOf(name)
      this.compiler.trust.file(file)
      if (!fs.existsSync(file)) {
        if (isKey) this.keepFromGit(name)
        writeAtomically(file, bytes, isKey ? 0o600 : mode)
        writeAtomically(path.join(this.markers, name), stampOf(file))
      }
      if (fs.readFileSync(file).equals(bytes)) return `${UPLOADS}/${name}`
    }
  }

  /** Removes the uploads that no model reads and that are a day old, and `abandoned` at any age. */
  sweep(now: number, abandoned?: string): void {
    for (const name of fs.existsSync(this.markers) ? fs.readdirSync(this.markers) : []) {
      const [marker, file] = [path.join(this.markers, name), this.fileOf(name)]
      const isLeft = fs.readFileSync(marker, 'utf8') === stampOf(file) && !this.isRead(name)
      const isDue = abandoned === `${UPLOADS}/${name}` || now - fs.statSync(marker).mtimeMs > KEPT_FOR
      if (isLeft && isDue) fs.rmSync(file)
      if (!isLeft || isDue) fs.rmSync(marker)
    }
  }

  private keepFromGit(name: string): void {
    const file = this.fileOf('.gitignore')
    const before = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').filter(Boolean) : []
    writeAtomically(file, `${[...new Set([...before, `/${name}`])].join('\n')}\n`)
  }

  private fileOf = (name: string) => path.join(this.compiler.root, UPLOADS, name)

  /** A file with problems has no plan, so its text counts too. */
  private isRead(name: string): boolean {
    const { texts, compiled } = this.folder
    const own = patternOfFile(this.fileOf(name))
    return (
      [...texts.values()].some((text) => text.includes(`${UPLOADS}/${name}`)) ||
      inputFilesOf(compiled.plan).some(({ pattern }) => canOverlap(pattern, own))
    )
  }
}

function stampOf(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false })
  return `${stats?.size} ${stats?.mtimeMs}`
}

import fs from 'node:fs'
import path from 'node:path'
import { FatalError, messageOf } from '../core/errors.ts'
import { OWN_FOLDER, writeAtomically } from './files.ts'

const VERSION = 1

/** The little that the server remembers beside the models. */
export class Memory {
  /** The names of sensors. */
  readonly stopped: Set<string>
  /** The names of model files that came over the API, and so are trusted only as far as the operator allows. */
  readonly fromApi: Set<string>
  private readonly file: string

  constructor(root: string) {
    this.file = path.join(root, OWN_FOLDER, 'serve.json')
    try {
      const empty = { version: VERSION, stopped: [], fromApi: [] }
      const { version, stopped, fromApi } = fs.existsSync(this.file)
        ? JSON.parse(fs.readFileSync(this.file, 'utf8'))
        : empty
      if (version !== VERSION || !Array.isArray(fromApi))
        throw new Error(`it is not of format version ${VERSION}`)
      this.stopped = new Set(stopped)
      this.fromApi = new Set(fromApi)
    } catch (error) {
      const advice =
        'Restore it. Without it, every model in the folder would be trusted and every stream started'
      throw new FatalError(`cannot read ${this.file}: ${messageOf(error)}. ${advice}`)
    }
  }

  mark(list: 'stopped' | 'fromApi', name: string, isIn: boolean): void {
    if (this[list].has(name) === isIn) return
    if (isIn) this[list].add(name)
    else this[list].delete(name)
    const content = { version: VERSION, stopped: [...this.stopped], fromApi: [...this.fromApi] }
    writeAtomically(this.file, `${JSON.stringify(content, null, 2)}\n`)
  }
}

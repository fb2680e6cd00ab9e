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
  /** The names of state folders whose model was deleted over the API. */
  readonly deleted: Set<string>
  /** By an input's id, the name of the folder that has its state. */
  readonly folders: Map<string, string>
  /** The digest that each file from the API was last seen with, by which it is known under another name. */
  private readonly digests: Map<string, string>
  private readonly file: string

  constructor(root: string) {
    this.file = path.join(root, OWN_FOLDER, 'serve.json')
    try {
      const empty = { version: VERSION, stopped: [], fromApi: [] }
      const {
        version,
        stopped,
        fromApi,
        deleted = [],
        digests = {},
        folders = {},
      } = fs.existsSync(this.file) ? JSON.parse(fs.readFileSync(this.file, 'utf8')) : empty
      if (version !== VERSION || !Array.isArray(fromApi))
        throw new Error(`it is not of format version ${VERSION}`)
      this.stopped = new Set(stopped)
      this.fromApi = new Set(fromApi)
      this.deleted = new Set(deleted)
      this.folders = new Map(Object.entries(folders))
      this.digests = new Map(Object.entries(digests))
    } catch (error) {
      const advice =
        'Restore it. Without it, every model in the folder would be trusted and every stream started'
      throw new FatalError(`cannot read ${this.file}: ${messageOf(error)}. ${advice}`)
    }
  }

  mark(list: 'stopped' | 'fromApi' | 'deleted', name: string, isIn: boolean): void {
    if (this[list].has(name) === isIn) return
    if (isIn) this[list].add(name)
    else this[list].delete(name)
    this.save()
  }

  setFolders(entries: readonly (readonly [input: string, folder: string])[]): void {
    const changed = entries.filter(([input, folder]) => this.folders.get(input) !== folder)
    for (const [input, folder] of changed) this.folders.set(input, folder)
    if (changed.length > 0) this.save()
  }

  /** Takes the files' digests by name. A file from the API stays one when it is renamed or copied. */
  followFiles(digests: ReadonlyMap<string, string>): void {
    const known = new Set([...this.fromApi].map((name) => this.digests.get(name)))
    const news = [...digests].filter(([name, digest]) =>
      this.fromApi.has(name) ? this.digests.get(name) !== digest : known.has(digest),
    )
    for (const [name, digest] of news) {
      this.fromApi.add(name)
      this.digests.set(name, digest)
    }
    if (news.length > 0) this.save()
  }

  private save(): void {
    const digests = Object.fromEntries([...this.digests].filter(([name]) => this.fromApi.has(name)))
    const content = {
      version: VERSION,
      stopped: [...this.stopped],
      fromApi: [...this.fromApi],
      deleted: [...this.deleted],
      digests,
      folders: Object.fromEntries(this.folders),
    }
    writeAtomically(this.file, `${JSON.stringify(content, null, 2)}\n`)
  }
}

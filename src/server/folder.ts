import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { type Finding, ModelError } from '../core/errors.ts'
import { isModelFile, modelFilesIn, readModelFiles } from '../model/rdf/load.ts'
import type { Compiled, Compiler, Texts } from './compiler.ts'
import { writeAtomically } from './files.ts'
import type { Memory } from './memory.ts'
import { Refusal } from './refusal.ts'

export const etagOf = (text: string) => `"${createHash('sha256').update(text).digest('hex').slice(0, 32)}"`

export interface Conditions {
  readonly ifMatch?: string
  readonly ifNoneMatch?: string
}

export function checkFileName(name: string): string {
  if (isModelFile(name) && /^[\p{L}\p{N}_][\p{L}\p{N}_. -]{0,200}$/u.test(name)) return name
  throw new Refusal(400, 'a model file has a plain name that ends in .ttl, .jsonld or .rdf')
}

/** The served folder's model files. One that is not sound is left out, or stays as it last was. */
export class ModelFolder {
  /** What is on disk. */
  texts: Texts = new Map()
  /** Why a file's present text is not the one in use. */
  findings = new Map<string, readonly Finding[]>()
  compiled!: Compiled
  private stamp?: string
  private readonly compiler: Compiler
  private readonly memory: Memory

  constructor(compiler: Compiler, memory: Memory) {
    this.compiler = compiler
    this.memory = memory
  }

  /** Looks at the disk, and says whether anything has changed. */
  async refresh(): Promise<boolean> {
    const found = modelFilesIn(this.compiler.root).flatMap((file) => {
      const stats = fs.statSync(file, { throwIfNoEntry: false, bigint: true })
      return stats?.isFile() ? { file, stamp: `${file} ${stats.ino} ${stats.size} ${stats.ctimeNs}` } : []
    })
    const stamp = found.map((each) => each.stamp).join('\n')
    if (stamp === this.stamp) return false
    this.texts = new Map(
      readModelFiles(found.map(({ file }) => file)).map(({ file, text }) => [path.basename(file), text]),
    )
    await this.accept()
    this.stamp = stamp
    return true
  }

  /** The folder as it would be with this text from the API under this name. Throws its findings. */
  async withDraft(name: string, text: string): Promise<Compiled> {
    const isAsOnDisk = this.texts.get(name) === text
    const fromApi = [...this.memory.fromApi, ...(isAsOnDisk ? [] : [name])]
    return this.compiler.compile(new Map(this.compiled.texts).set(name, text), fromApi)
  }

  async save(name: string, text: string, conditions: Conditions): Promise<void> {
    this.checkConditions(name, conditions)
    await this.withDraft(name, text)
    if (this.texts.get(name) === text) return
    // Noted first, so that no crash leaves it on disk as one of the operator's.
    this.memory.mark('fromApi', name, true)
    writeAtomically(path.join(this.compiler.root, name), text)
  }

  async remove(name: string, conditions: Conditions): Promise<void> {
    if (!this.texts.has(name)) throw new Refusal(404, `there is no model file ${name}`)
    this.checkConditions(name, conditions)
    const rest = new Map(this.compiled.texts)
    rest.delete(name)
    const { findings } = await this.attempt(rest)
    if (findings) throw new Refusal(409, `other models need ${name}`, findings)
    fs.rmSync(path.join(this.compiler.root, name))
    this.memory.mark('fromApi', name, false)
  }

  private checkConditions(name: string, { ifMatch, ifNoneMatch }: Conditions): void {
    const text = this.texts.get(name)
    if (ifNoneMatch === '*' && text !== undefined)
      throw new Refusal(412, `${name} exists already. Choose another name`)
    const isCurrent = (tag: string) => text !== undefined && ['*', etagOf(text)].includes(tag.trim())
    if (ifMatch !== undefined && !ifMatch.split(',').some(isCurrent)) {
      throw new Refusal(412, `${name} has changed since it was read. Read it again`)
    }
  }

  private async attempt(texts: Texts): Promise<{ compiled?: Compiled; findings?: readonly Finding[] }> {
    try {
      return { compiled: await this.compiler.compile(texts, this.memory.fromApi) }
    } catch (error) {
      if (error instanceof ModelError) return { findings: error.findings }
      throw error
    }
  }

  /** The most of these files that is sound, found by leaving out those that findings point at. */
  private async prune(texts: Texts): Promise<Compiled> {
    const { compiled, findings = [] } = await this.attempt(texts)
    const rest = [...texts].filter(([name]) => !findings.some(({ file }) => file === name))
    return compiled ?? this.prune(new Map(rest.length < texts.size ? rest : []))
  }

  /** Takes all changes at once if they are sound. Otherwise it starts from what ran, and tries them one by one. */
  private async accept(): Promise<void> {
    const running = [...(this.compiled?.texts ?? this.texts)].filter(([name]) => this.texts.has(name))
    let compiled = (await this.attempt(this.texts)).compiled ?? (await this.prune(new Map(running)))
    const findings = new Map<string, readonly Finding[]>()
    for (let hasGrown = true; hasGrown; ) {
      hasGrown = false
      findings.clear()
      for (const [name, text] of this.texts) {
        if (compiled.texts.get(name) === text) continue
        const result = await this.attempt(new Map(compiled.texts).set(name, text))
        if (result.compiled) [compiled, hasGrown] = [result.compiled, true]
        else findings.set(name, result.findings ?? [])
      }
    }
    this.compiled = compiled
    this.findings = findings
  }
}

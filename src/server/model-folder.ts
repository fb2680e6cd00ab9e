import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { decodeFile } from '../core/encoding.ts'
import { type Finding, ModelError, messageOf } from '../core/errors.ts'
import { isModelFile, modelFilesIn } from '../model/rdf/load.ts'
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
  const isPlain = !/^\.|[/\\:\p{Cc}]/u.test(name) && Buffer.byteLength(name) <= 255
  if (isModelFile(name) && isPlain) return name
  throw new Refusal(400, 'a model file has a plain name that ends in .ttl, .jsonld or .rdf')
}

function stampOf(file: string): string {
  try {
    const { ino, size, ctimeNs } = fs.statSync(file, { bigint: true })
    return `${file} ${ino} ${size} ${ctimeNs}`
  } catch {
    return file
  }
}

/** The served folder's model files. One that is not sound is left out, or stays as it last was. */
export class ModelFolder {
  /** What is on disk. */
  texts: Texts = new Map()
  /** Why a file's present text is not the one in use. */
  findings = new Map<string, readonly Finding[]>()
  compiled!: Compiled
  private stamp?: string
  private lastDraft?: { key: string; compiled: Promise<Compiled> }
  private readonly compiler: Compiler
  private readonly memory: Memory

  constructor(compiler: Compiler, memory: Memory) {
    this.compiler = compiler
    this.memory = memory
  }

  /** Looks at the disk, and says whether anything has changed. */
  async refresh(): Promise<boolean> {
    const files = modelFilesIn(this.compiler.root)
    const stamp = files.map(stampOf).join('\n')
    if (stamp === this.stamp) return false
    const texts = new Map<string, string>()
    const unreadable = new Map<string, Finding[]>()
    for (const file of files) {
      const name = path.basename(file)
      try {
        if (fs.statSync(file, { throwIfNoEntry: false })?.isFile())
          texts.set(name, decodeFile(fs.readFileSync(file)))
      } catch (error) {
        unreadable.set(name, [
          { file: name, line: 1, column: 1, message: `it cannot be read: ${messageOf(error)}` },
        ])
        const last = this.texts.get(name)
        if (last !== undefined) texts.set(name, last)
      }
    }
    this.texts = texts
    this.memory.followFiles(new Map([...texts].map(([name, text]) => [name, etagOf(text)])))
    await this.accept()
    this.findings = new Map([...this.findings, ...unreadable])
    this.stamp = stamp
    return true
  }

  /** The folder as it would be with this text from the API under this name. Throws its findings. */
  async withDraft(name: string, text: string): Promise<Compiled> {
    const isAsOnDisk = this.texts.get(name) === text
    const fromApi = [...this.memory.fromApi, ...(isAsOnDisk ? [] : [name])]
    return this.compiler.compile(new Map(this.compiled.texts).set(name, text), fromApi)
  }

  /** The same for the editor, which asks several things of each draft. A large folder is slow to compile. */
  withKeptDraft(name: string, text: string): Promise<Compiled> {
    const key = JSON.stringify([this.stamp, name, text])
    if (this.lastDraft?.key === key) return this.lastDraft.compiled
    const compiled = this.withDraft(name, text)
    this.lastDraft = { key, compiled }
    compiled.catch(() => {
      this.lastDraft = undefined
    })
    return compiled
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

  /** Undoes the changes that findings point at. Gives nothing if they point only at files that are as they ran. */
  private async withSoundChanges(texts: Texts, running: Texts): Promise<Compiled | undefined> {
    const { compiled, findings = [] } = await this.attempt(texts)
    const blamed = findings.map(({ file }) => file).filter((name) => texts.get(name) !== running.get(name))
    if (blamed.length === 0) return compiled
    const rest = new Map(texts)
    for (const name of blamed) {
      if (running.has(name)) rest.set(name, running.get(name) as string)
      else rest.delete(name)
    }
    return this.withSoundChanges(rest, running)
  }

  /** Takes at once the changes that are sound together, and then tries the others one by one. */
  private async accept(): Promise<void> {
    const running = [...(this.compiled?.texts ?? this.texts)].filter(([name]) => this.texts.has(name))
    let compiled =
      (await this.withSoundChanges(this.texts, new Map(running))) ?? (await this.prune(new Map(running)))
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

import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { decodeFile } from '../../core/encoding.ts'
import { type Finding, ModelError, UsageError } from '../../core/errors.ts'
import type { Pause } from '../../core/pause.ts'
import { Graph, type ParsedFile } from './graph.ts'
import { parseTurtle } from './turtle.ts'

/** A model file's content. `file` names it in findings, and relative paths start at its folder. */
export interface ModelText {
  readonly file: string
  readonly text: string
}

export const isModelFile = (name: string) => /\.(ttl|turtle|jsonld|rdf|owl)$/i.test(name)

/** A folder's model files, without those in its subfolders. */
export function modelFilesIn(folder: string): string[] {
  const names = fs.readdirSync(folder).filter((name) => isModelFile(name) && !name.startsWith('.'))
  return names.sort().map((name) => path.join(folder, name))
}

export function readModelFiles(filesAndFolders: readonly string[]): ModelText[] {
  const files = filesAndFolders.flatMap((name) => {
    const stats = fs.statSync(name, { throwIfNoEntry: false })
    if (!stats) throw new UsageError(`there is no model file or folder ${name}`)
    const found = stats.isDirectory() ? modelFilesIn(name) : [name]
    if (found.length === 0) throw new UsageError(`${name} holds no model file (.ttl, .jsonld or .rdf)`)
    return found
  })
  const unique = new Map(files.map((file) => [path.resolve(file), file]))
  return [...unique.values()].map((file) => ({ file, text: decodeFile(fs.readFileSync(file)) }))
}

async function parseFile({ file, text }: ModelText): Promise<ParsedFile> {
  const baseIri = pathToFileURL(file).href
  const isJson = /\.json(ld)?$/i.test(file) || /^\s*\{/.test(text)
  const isXml = /\.(rdf|xml)$/i.test(file) || /^\s*<(\?xml|!DOCTYPE|rdf:RDF)/.test(text)
  if (!isJson && !isXml) return parseTurtle(text, file, baseIri)
  const { parseWithRdflib } = await import('./rdflib.ts')
  return parseWithRdflib(text, file, baseIri, isJson ? 'application/ld+json' : 'application/rdf+xml')
}

/** The one graph that the files form. Throws the syntax errors of all of them together. */
export async function parseGraph(texts: readonly ModelText[], pause?: Pause): Promise<Graph> {
  const parsed: ParsedFile[] = []
  const findings: Finding[] = []
  for (const text of texts) {
    await pause?.()
    try {
      parsed.push(await parseFile(text))
    } catch (error) {
      if (!(error instanceof ModelError)) throw error
      findings.push(...error.findings)
    }
  }
  if (findings.length > 0) throw new ModelError(findings)
  return new Graph(parsed)
}

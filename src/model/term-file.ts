// Parsing the ontology would be a quarter of each start, so the build leaves one parsed copy of all its files.
import fs from 'node:fs'
import type { ParsedFile, Term } from './rdf/graph.ts'
import { parseTurtle } from './rdf/turtle.ts'

type Row = readonly [subject: number, predicate: number, object: number, line: number, column: number]

interface ParsedCopy {
  /** Each of them once. The rows give their indexes. */
  readonly names: readonly string[]
  readonly objects: readonly Term[]
  /** By their URL from the copy's folder on. */
  readonly files: Readonly<Record<string, { prefixes: ParsedFile['prefixes']; rows: readonly Row[] }>>
}

const BUILT_COPY = new URL('../../terms.parsed.json', import.meta.url)

const parse = (url: URL) => parseTurtle(fs.readFileSync(url, 'utf8'), url.pathname, url.href)

function namerIn(copy: URL): (url: URL) => string {
  const folder = new URL('.', copy).href
  return ({ href }) => (href.startsWith(folder) ? href.slice(folder.length) : href)
}

/** Those that the copy lacks, such as a plugin's, are parsed. */
export function readTermFiles(urls: readonly URL[], copy = BUILT_COPY): ParsedFile[] {
  if (!fs.existsSync(copy)) return urls.map(parse)
  const { names, objects, files }: ParsedCopy = JSON.parse(fs.readFileSync(copy, 'utf8'))
  const nameOf = namerIn(copy)
  return urls.map((url) => {
    const own = files[nameOf(url)]
    if (!own) return parse(url)
    const file = url.pathname
    const statements = own.rows.map((row) => ({
      subject: names[row[0]],
      predicate: names[row[1]],
      object: objects[row[2]],
      place: { file, line: row[3], column: row[4] },
    }))
    return { prefixes: own.prefixes, statements }
  })
}

export function writeParsedCopy(urls: readonly URL[], copy = BUILT_COPY): void {
  const [names, objects] = [new Map<string, number>(), new Map<string, number>()]
  const indexIn = (indexes: Map<string, number>, text: string) =>
    indexes.get(text) ?? indexes.set(text, indexes.size).size - 1
  // Each process numbers its blank nodes from zero, so these would meet those of a plugin's terms.
  const apart = (label: string) => label.replace(/^_:/, '_:terms-')
  const files = urls.map((url) => {
    const { prefixes, statements } = parse(url)
    const rows = statements.map(({ subject, predicate, object, place }) => {
      const own = JSON.stringify(object.kind === 'blank' ? { ...object, value: apart(object.value) } : object)
      const terms = [indexIn(names, apart(subject)), indexIn(names, predicate), indexIn(objects, own)]
      return [...terms, place.line, place.column]
    })
    return [namerIn(copy)(url), { prefixes, rows }]
  })
  const parsed: ParsedCopy = {
    names: [...names.keys()],
    objects: [...objects.keys()].map((text) => JSON.parse(text)),
    files: Object.fromEntries(files),
  }
  fs.writeFileSync(copy, JSON.stringify(parsed))
}

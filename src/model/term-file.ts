// Parsing the ontology would be a quarter of each start, so the build leaves a parsed copy beside each of its files.
import fs from 'node:fs'
import path from 'node:path'
import type { ParsedFile, Term } from './rdf/graph.ts'
import { parseTurtle } from './rdf/turtle.ts'

interface ParsedCopy {
  readonly prefixes: ParsedFile['prefixes']
  /** Each of them once. The rows give their indexes. */
  readonly names: readonly string[]
  readonly objects: readonly Term[]
  readonly rows: readonly (readonly [
    subject: number,
    predicate: number,
    object: number,
    line: number,
    column: number,
  ])[]
}

const copyOf = (url: URL) => new URL(`${url.href}.parsed.json`)

const parse = (url: URL) => parseTurtle(fs.readFileSync(url, 'utf8'), url.pathname, url.href)

export function readTermFile(url: URL): ParsedFile {
  const copy = copyOf(url)
  if (!fs.existsSync(copy)) return parse(url)
  const { prefixes, names, objects, rows }: ParsedCopy = JSON.parse(fs.readFileSync(copy, 'utf8'))
  const file = url.pathname
  const statements = rows.map((row) => ({
    subject: names[row[0]],
    predicate: names[row[1]],
    object: objects[row[2]],
    place: { file, line: row[3], column: row[4] },
  }))
  return { prefixes, statements }
}

export function writeParsedCopy(url: URL): void {
  const { prefixes, statements } = parse(url)
  const [names, objects]: string[][] = [[], []]
  const indexIn = (list: string[], text: string) =>
    list.includes(text) ? list.indexOf(text) : list.push(text) - 1
  // Each process numbers its blank nodes from zero, so these would meet those of a plugin's terms.
  const apart = (label: string) => label.replace(/^_:/, `_:${path.basename(url.pathname, '.ttl')}-`)
  const rows = statements.map(({ subject, predicate, object, place }) => {
    const own = JSON.stringify(object.kind === 'blank' ? { ...object, value: apart(object.value) } : object)
    return [
      indexIn(names, apart(subject)),
      indexIn(names, predicate),
      indexIn(objects, own),
      place.line,
      place.column,
    ]
  })
  fs.writeFileSync(
    copyOf(url),
    JSON.stringify({ prefixes, names, objects: objects.map((text) => JSON.parse(text)), rows }),
  )
}

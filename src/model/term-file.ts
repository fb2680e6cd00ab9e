// Parsing the ontology would be a quarter of each start, so the build leaves a parsed copy beside each of its files.
import fs from 'node:fs'
import path from 'node:path'
import type { ParsedFile, Term } from './rdf/graph.ts'
import { parseTurtle } from './rdf/turtle.ts'

interface ParsedCopy {
  readonly prefixes: ParsedFile['prefixes']
  readonly rows: readonly (readonly [
    subject: string,
    predicate: string,
    Term,
    line: number,
    column: number,
  ])[]
}

const copyOf = (url: URL) => new URL(`${url.href}.parsed.json`)

const parse = (url: URL) => parseTurtle(fs.readFileSync(url, 'utf8'), url.pathname, url.href)

export function readTermFile(url: URL): ParsedFile {
  if (!fs.existsSync(copyOf(url))) return parse(url)
  const { prefixes, rows }: ParsedCopy = JSON.parse(fs.readFileSync(copyOf(url), 'utf8'))
  const file = url.pathname
  const statements = rows.map((row) => ({
    subject: row[0],
    predicate: row[1],
    object: row[2],
    place: { file, line: row[3], column: row[4] },
  }))
  return { prefixes, statements }
}

export function writeParsedCopy(url: URL): void {
  const { prefixes, statements } = parse(url)
  // Each process numbers its blank nodes from zero, so these would meet those of a plugin's terms.
  const apart = (label: string) => label.replace(/^_:/, `_:${path.basename(url.pathname, '.ttl')}-`)
  const rows = statements.map(({ subject, predicate, object, place }) => {
    const own = object.kind === 'blank' ? { ...object, value: apart(object.value) } : object
    return [apart(subject), predicate, own, place.line, place.column]
  })
  fs.writeFileSync(copyOf(url), JSON.stringify({ prefixes, rows }))
}

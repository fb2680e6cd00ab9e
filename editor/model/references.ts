// What names a sensor's property, and so has to follow when that is renamed.
import { pathOf, type Row, readersOf, rowsOf, sourceOf, sourceRowsOf } from './properties.ts'
import { has, localName, type Node, pathValue, SC, setValues, type Term, valuesOf } from './tree.ts'

const FORMULA_TERMS = ['compute', 'when', 'clearWhen']
const NAME = /[\p{L}_](?:[\p{L}\p{M}\p{N}_.]|\[\d+\])*/u.source
/** Texts, units and numbers are matched too, so that nothing in them is taken for a name. */
const TOKEN = new RegExp(`"[^"]*"|\\[[^\\]]*\\]|\\d[\\w.]*|'([^']+)'|\`([^\`]+)\`|(${NAME})(\\s*\\()?`, 'gu')

function inFormula(formula: string, old: string, name: string): string {
  return formula.replace(TOKEN, (token, quoted, ticked, bare, call) => {
    const found: string = quoted ?? ticked ?? bare ?? ''
    if (call || !(found === old || found.startsWith(`${old}.`) || found.startsWith(`${old}[`))) return token
    const next = name + found.slice(old.length)
    if (new RegExp(`^${NAME}$`, 'u').test(next)) return next
    return next.includes("'") ? `\`${next}\`` : `'${next}'`
  })
}

/** Each text in a node and in those within it, with its term and the term that its node stands under. */
function textsIn(node: Node, under: string): { value: Term; term: string; under: string }[] {
  return node.statements.flatMap(([predicate, value]) => {
    const term = localName(predicate)
    if ('kind' in value) return value.kind === 'literal' ? [{ value, term, under }] : []
    // A selection reads the source's properties, and the sensor's own are looked at one by one.
    return 'statements' in value && term !== 'where' ? textsIn(value, term) : []
  })
}

/** Finds what refers to a property now, and gives a function that points all of it to a new name. */
export function followRename(row: Row, sensor: Node, nodes: Node[]): (name: string) => void {
  const dotted = (name: string) => [...row.groups, name].join('.')
  const old = dotted(row.name)
  const texts = [sensor, ...rowsOf(sensor, nodes).map(({ node }) => node)]
    .flatMap((node) => textsIn(node, ''))
    .map((each) => ({ ...each, was: each.value.value }))
  const readers = readersOf(sensor, nodes).flatMap((reader) => {
    const sources = sourceRowsOf(reader, nodes)
    // In a union, the other sources still have the old name.
    if (valuesOf(reader, `${SC}source`).length > 1 && !has(reader, 'combine')) return []
    return rowsOf(reader, nodes).flatMap((each) => {
      const source = sourceOf(each, sources)
      return source?.node === row.node && each.node !== row.node ? { node: each.node, source } : []
    })
  })

  return (name) => {
    for (const { value, term, under, was } of texts) {
      const isName =
        term === 'previous' ||
        (term === 'on' && under !== 'lookup') ||
        (term === 'from' && /^(scale|offset|m(in|ax)(Value|Exclusive))$/.test(under))
      if (FORMULA_TERMS.includes(term)) value.value = inFormula(was, old, dotted(name))
      else if (isName && was === old) value.value = dotted(name)
      else if (under === 'sink' && (term === 'topic' || term === 'path'))
        value.value = was.replace(/(?<!\$)\{([^:}]*)/g, (all, found) =>
          found === old ? `{${dotted(name)}` : all,
        )
    }
    for (const { node, source } of readers)
      setValues(node, `${SC}from`, [pathValue(pathOf({ ...source, name }))])
  }
}

// Carries the user's changes over to another version of a model: a new guess, or a file that has changed.
import { post, send, type Tree } from '../api.ts'
import { type Node, SC, spellPath, stated, type Value, valuesOf } from './tree.ts'

/** Where a new guess differs in these, it is because the user has just said so. */
const ANSWERED = ['protocol', 'timeZone', 'timeFormat', 'decimalChar', 'records', 'sheet'].map(
  (term) => SC + term,
)

const isSame = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b)
const isNode = (value?: Value): value is Node => value !== undefined && 'statements' in value

/** A published property is known by where it comes from, since its name may have changed. */
const identityOf = (value: Value) =>
  isNode(value)
    ? (value.id ?? (spellPath(valuesOf(value, `${SC}from`)[0]) || stated(value, 'runtimeName')))
    : JSON.stringify(value)

function mergeMembers(base: Value[], mine: Value[], theirs: Value[], yielding: string[]): Value[] {
  const find = (all: Value[], wanted: Value) => {
    const alike = all.filter((each) => identityOf(each) === identityOf(wanted))
    const nameOf = (value: Value) => isNode(value) && stated(value, 'runtimeName')
    return alike.find((each) => nameOf(each) === nameOf(wanted)) ?? alike[0]
  }
  const kept = mine.flatMap((own) => {
    const [old, other] = [find(base, own), find(theirs, own)]
    if (!other) return old ? [] : [own]
    return isNode(own) && isNode(other)
      ? mergeNode(isNode(old) ? old : { statements: [] }, own, other, yielding)
      : own
  })
  return [...kept, ...theirs.filter((other) => !find(base, other) && !find(mine, other))]
}

function mergeNode(base: Node, mine: Node, theirs: Node, yielding: string[]): Node {
  function mergeTerm(term: string): Value[] {
    const [old, own, other] = [base, mine, theirs].map((node) => valuesOf(node, term))
    if (isSame(own, old)) return other
    if (isSame(other, old)) return own
    if (yielding.includes(term)) return other
    const firsts = [old, own, other].flatMap((values) => (values.length === 1 ? values : []))
    const nodes = firsts.filter(isNode)
    if (nodes.length === 3) return [mergeNode(nodes[0], nodes[1], nodes[2], yielding)]
    const lists = firsts.flatMap((value) => ('members' in value ? [value.members] : []))
    return term === `${SC}schema` && lists.length === 3
      ? [{ members: mergeMembers(lists[0], lists[1], lists[2], yielding) }]
      : own
  }
  const terms = new Set([...mine.statements, ...theirs.statements].map(([term]) => term))
  const statements = [...terms].flatMap((term) =>
    mergeTerm(term).map((value): [string, Value] => [term, value]),
  )
  return { id: mine.id, statements }
}

export const parse = (file: string, text: string) =>
  post<Tree>(`parse?file=${encodeURIComponent(file)}`, text)
export const format = async (tree: object) => (await send('format', tree)).text()

/** `theirs`, with the changes that lead from `base` to `mine`. Where both have changed a value, mine holds. */
export async function merged(file: string, base: string, mine: string, theirs: string, isGuess = false) {
  if (mine === base) return theirs
  const [old, own, other] = await Promise.all([base, mine, theirs].map((text) => parse(file, text)))
  const nodes = mergeMembers(old.nodes, own.nodes, other.nodes, isGuess ? ANSWERED : [])
  return format({ nodes, prefixes: { ...other.prefixes, ...own.prefixes } })
}

/** A guessed model under another name. */
export async function renamed(file: string, text: string, old: string, name: string): Promise<string> {
  const [from, to] = [old, name].map((each) => `urn:example:${each}#`)
  const json = JSON.stringify(await parse(file, text))
  return format(JSON.parse(json.replaceAll(from + old, to + name).replaceAll(from, to)))
}

import { TEXT, type Tree } from '../tree/values.ts'

/** An element that is open. */
export interface Element {
  /** As it is written, with any prefix. */
  readonly tag: string
  readonly key: string
  /** `around` encloses records, and `kept` is inside a record or is an outer value. */
  readonly role: 'around' | 'record' | 'kept' | 'ignored'
  readonly node: Tree
  text: string
  isBare: boolean
}

/** Only `__proto__` needs more than an assignment. */
export function put(node: Tree, key: string, value: unknown): void {
  if (key !== '__proto__') node[key] = value
  else Object.defineProperty(node, key, { value, enumerable: true, writable: true, configurable: true })
}

/** Its text alone if it has nothing else, and null if it is empty. */
export function contentOf({ node, text, isBare, role }: Element): unknown {
  const trimmed = text.trim()
  if (isBare && role !== 'record') return trimmed || null
  if (trimmed) node[TEXT] = trimmed
  return node
}

/** Children of one name make a list. */
export function adopt(parent: Element, child: Element): void {
  const { node } = parent
  const content = contentOf(child)
  const known = Object.hasOwn(node, child.key) ? node[child.key] : undefined
  parent.isBare = false
  if (Array.isArray(known)) known.push(content)
  else put(node, child.key, known === undefined ? content : [known, content])
}

// Walks through XML to its records. After a fault it starts a new parser at the next tag on their path.
import { SaxesParser, type SaxesTagPlain } from 'saxes'
import { EACH, type RawField } from '../../core/format.ts'
import { show } from '../../core/text.ts'
import { KEPT_OF_OVERSIZED, tooDeep, tooLong } from '../limits.ts'
import { ANY_NAME, CLOSED, type Tree } from '../tree/values.ts'
import { outerNames, type RecordSink } from '../tree/waiting-room.ts'
import type { XmlSettings } from './decoder.ts'
import { adopt, contentOf, type Element, put } from './elements.ts'
import type { PieceReader } from './pieces.ts'

const CUT_SHORT = 'the record is cut short'
const BARE_AMPERSAND = /&(?![\w#.:-]+;)/
const NO_CONTENT = /<[!?].*>/s
const LAST_TAG = /<(\/?)([^\s/<>]+)[^<]*$/

export class XmlWalk implements PieceReader {
  /** None between documents, and after a fault. */
  private parser?: SaxesParser
  private readonly open: Element[] = []
  private record?: { element: Element; line: number; raw: string }
  /** The text since the last tag. */
  private recent = ''
  private line = 1
  private fault?: string
  /** Nothing is read until a tag on the path comes. */
  private isLost = false
  private found = 0
  /** The document has elements off the path, so it is no empty list of records. */
  private hasOtherElements = false
  /** To the records, with the latest name in place of each `"*"`. Without `sc:records`, the name of the root. */
  readonly path: string[]
  private readonly names: Set<unknown>
  private readonly outerNames: Set<unknown>
  private readonly settings: XmlSettings
  private readonly fields: readonly RawField[]
  private readonly sink: RecordSink

  constructor(settings: XmlSettings, fields: readonly RawField[], sink: RecordSink) {
    this.settings = settings
    this.fields = fields
    this.sink = sink
    this.path = settings.records?.map(String) ?? []
    this.names = new Set(fields.flatMap(({ path, terms }) => [...path, ...(terms.parts ?? []).flat()]))
    this.outerNames = outerNames(fields)
  }

  piece(given: string, line: number): void {
    this.line = line
    const text = this.isLost ? this.resume(given) : this.parser ? given : given.trimStart()
    if (!text) return
    const { record, settings } = this
    this.recent += text
    if (record) record.raw += text
    if (Math.max(this.recent.length, record?.raw.length ?? 0) > settings.maxRecordSize)
      this.fault = tooLong(settings.maxRecordSize)
    // The parser would look for the entity's end through all the records that follow.
    else if (BARE_AMPERSAND.test(text) && !/<[!?]/.test(this.recent))
      this.fault = 'the XML has an & that is not written &amp;'
    else (this.parser ?? this.startParser()).write(text)
    if (!this.fault) return
    const isNextRecord = record && this.fault === CUT_SHORT
    if (isNextRecord) record.raw = record.raw.slice(0, record.raw.lastIndexOf('<')).trimEnd()
    this.giveUp(this.fault)
    if (isNextRecord) this.piece(text, line)
  }

  oversized(line: number): void {
    this.line = line
    if (!this.isLost) this.giveUp(tooLong(this.settings.maxRecordSize))
  }

  end(rest: string, line: number): void {
    this.line = line
    this.recent += rest
    if (this.record) this.record.raw += rest
    if (!this.isLost && this.open.length > 0) this.giveUp('the document is cut short')
    else if (!this.isLost && this.recent.replace(NO_CONTENT, '').trim()) this.giveUp('the text is not XML')
    this.sink.finish(false)
  }

  private giveUp(problem: string): void {
    const { open, record } = this
    while (open.at(-1)?.role === 'kept' && open.at(-2)?.role !== 'around') {
      const child = open.pop() as Element
      adopt(open.at(-1) as Element, child)
    }
    const text = record?.raw ?? this.recent.trim()
    const raw = text.length > this.settings.maxRecordSize ? text.slice(0, KEPT_OF_OVERSIZED) : text
    this.sink.add({ value: record?.element.node, line: record?.line ?? this.line, raw, problem, scopes: [] })
    while (open.length > 0 && open.at(-1)?.role !== 'around') open.pop()
    ;[this.parser, this.record, this.fault, this.recent, this.isLost] = [
      undefined,
      undefined,
      undefined,
      '',
      true,
    ]
    this.found++
  }

  /** The piece's tag, if reading can go on from there. */
  private resume(text: string): string {
    const [tag, slash, name] = LAST_TAG.exec(text) ?? []
    if (!tag) return ''
    const key = this.keyOf(name)
    // The next tag after a broken element under "*" may have any name.
    if (
      slash &&
      this.settings.records?.[this.open.length] === ANY_NAME &&
      key === this.path[this.open.length]
    ) {
      this.isLost = false
      return ''
    }
    const depth = name === '?xml' ? 0 : this.path.lastIndexOf(key, this.open.length - slash.length)
    if (depth < 0 || depth + slash.length > this.open.length) return ''
    if (depth + slash.length === 0) this.sink.finish(false)
    this.open.length = depth + slash.length
    this.isLost = false
    return tag
  }

  private startParser(): SaxesParser {
    // It reads no DTD, so an entity other than XML's five is a fault and is never expanded or fetched.
    const parser = new SaxesParser({ position: false, xmlns: false })
    parser.write(this.open.map(({ tag }) => `<${tag}>`).join(''))
    const addText = (text: string) => {
      const element = this.open.at(-1)
      if (element?.role === 'kept' || element?.role === 'record') element.text += text
    }
    // With any more handlers than these, V8 makes the parser a dictionary, and several times slower.
    parser.on('error', ({ message }) => {
      this.fault ??= `the XML is not well formed: ${message.replace(/\.$/, '')}`
    })
    parser.on('opentag', (tag) => this.fault ?? this.enter(tag))
    parser.on('closetag', (tag) => this.fault ?? this.leave(tag))
    parser.on('text', addText)
    parser.on('cdata', addText)
    this.parser = parser
    return parser
  }

  /** Without its prefix, unless the model writes it with one. */
  private keyOf(name: string, mark = ''): string {
    const colon = name.indexOf(':')
    const isAsWritten = colon < 0 || this.names.has(mark + name) || this.path.includes(name)
    return mark + (isAsWritten ? name : name.slice(colon + 1))
  }

  private isOuter = (key: string) =>
    this.fields.some(
      ({ path, terms, isUnit }) =>
        (isUnit || terms.outer) && (terms.parts ?? [path]).some(([first]) => first === key),
    )

  private roleOf(key: string): Element['role'] {
    const { open, path } = this
    if (!this.settings.records && open.length === 0) path[0] = key
    const outer = open.at(-1)?.role ?? 'around'
    if (outer !== 'around') return outer === 'ignored' ? outer : 'kept'
    if (this.settings.records?.[open.length] === ANY_NAME && (open.length === 0 || !this.isOuter(key)))
      path[open.length] = key
    if (key === path[open.length]) return open.length === path.length - 1 ? 'record' : 'around'
    return open.length > 0 && this.outerNames.has(key) ? 'kept' : 'ignored'
  }

  private enter({ name, attributes }: SaxesTagPlain): void {
    const { open, recent } = this
    const key = this.keyOf(name)
    if (open.length >= this.settings.maxDepth) this.fault = tooDeep(this.settings.maxDepth)
    if (key === this.record?.element.key && this.fields.length > 0 && !this.names.has(key))
      this.fault = CUT_SHORT
    if (this.fault) return
    const element: Element = { tag: name, key, role: this.roleOf(key), node: {}, text: '', isBare: true }
    for (const attribute in attributes) {
      if (attribute.startsWith('xmlns')) continue
      element.node[this.keyOf(attribute, '@')] = attributes[attribute]
      element.isBare = false
    }
    if (element.role === 'around' && open.length > 0) put((open.at(-1) as Element).node, key, element.node)
    if (element.role === 'record') {
      const raw = recent.slice(recent.lastIndexOf('<'))
      this.record = { element, raw, line: this.line - raw.split('\n').length + 1 }
    }
    if (element.role === 'ignored') this.hasOtherElements = true
    open.push(element)
    this.recent = ''
  }

  private leave({ name, isSelfClosing }: SaxesTagPlain): void {
    const { open, record, sink } = this
    // The parser closes the open element before it reports that the tag is another's.
    if (!isSelfClosing && !this.recent.slice(0, -1).trimEnd().endsWith(`</${name}`)) return
    const element = open.pop() as Element
    const parent = open.at(-1)
    this.recent = ''
    if (record && element.role === 'record') {
      const value = this.fromRoot(element.key, contentOf(element) as Tree, !parent && !this.settings.records)
      const scopes = open.map(({ key, node }, depth) => this.fromRoot(key, node, depth === 0))
      const label = this.path[this.settings.records?.lastIndexOf(ANY_NAME) ?? -1]
      sink.add({ value, line: record.line, raw: record.raw, scopes, label })
      this.record = undefined
      this.found++
    } else if (parent && element.role === 'kept') {
      const isList = ({ path }: RawField) => path[path.indexOf(element.key) + 1] === EACH
      if (parent.role !== 'around' || this.fields.some(isList)) adopt(parent, element)
      else put(parent.node, element.key, contentOf(element))
      if (parent.role === 'around') sink.reconsider?.()
    }
    if (element.role === 'around') {
      Object.defineProperty(element.node, CLOSED, { value: true })
      sink.reconsider?.()
    }
    if (!parent) this.finishDocument(element)
  }

  /** A model may name the root element on the way to a value, or start inside it. */
  private fromRoot(key: string, node: Tree, isRoot: boolean): Tree {
    const startsAtRoot = ({ path, terms }: RawField) => (terms.parts?.[0] ?? path)[0] === key
    return isRoot && !Object.hasOwn(node, key) && this.fields.some(startsAtRoot) ? { [key]: node } : node
  }

  private finishDocument({ tag }: Element): void {
    const problem = `the document has no ${this.path.map(show).join(' ')}, which sc:records names`
    if (this.found === 0 && this.hasOtherElements)
      this.sink.add({ value: undefined, line: this.line, raw: `<${tag}>…</${tag}>`, problem, scopes: [] })
    this.sink.finish(true)
    ;[this.parser, this.found, this.hasOtherElements] = [undefined, 0, false]
  }
}

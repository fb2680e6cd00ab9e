import path from 'node:path'
import { SaxesParser } from 'saxes'
import { roundToDigits } from '../../units/rounding.ts'
import { tooLong, tooMuchHeld, tooMuchUnpacked } from '../limits.ts'
import { type DateKind, dateKindOf, serialAsText } from './dates.ts'
import { type Entry, entriesOf, unpack } from './zip.ts'

export interface SheetRow {
  /** Its number in the sheet, from 1. */
  readonly line: number
  /** As text: a number with a decimal point, and a date or time in ISO 8601. An empty cell is ''. */
  readonly cells: string[]
  /** The cells that are shown as percentages, each with the number that is shown. */
  percentages?: Map<number, string>
}

export interface WorkbookLimits {
  readonly maxHeldSize: number
  readonly maxUnpackedSize: number
  readonly maxRecordSize: number
  readonly decimalChar?: string
}

type Attributes = Record<string, string>

/** One part's reference to another. */
interface Relation {
  readonly id: string
  readonly type: string
  readonly part: string
}

interface Visitor {
  open?(name: string, attributes: Attributes): void
  /** `text` is what stands since the last tag. */
  close?(name: string, text: string): void
}

const MOST_COLUMNS = 16_384
const MOST_ROWS = 1_048_576
const DEEPEST = 100
const OLD_OR_LOCKED = 0xd0

const localName = (name: string) => name.slice(name.indexOf(':') + 1)

const unescaped = (text: string) =>
  text.replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))

/** A percent sign in quotes or after a backslash is only text. */
const isPercentage = (id: number, code?: string) =>
  code === undefined ? id === 9 || id === 10 : code.replace(/"[^"]*"|\[[^\]]*\]|[\\_*]./g, '').includes('%')

function columnOf(reference: string): number {
  let column = 0
  for (let i = 0; reference.charCodeAt(i) >= 65; i++) column = column * 26 + reference.charCodeAt(i) - 64
  return column - 1
}

/** An xlsx file, held packed. Whatever is wrong with it is thrown as an error. */
export class Workbook {
  /** The part that holds each sheet, by name, in the order of their tabs. */
  readonly sheets = new Map<string, string>()
  private readonly strings: string[] = []
  private readonly dateKinds: (DateKind | undefined)[] = []
  private readonly percentStyles = new Set<number>()
  private isFrom1904 = false
  private readonly entries: Map<string, Entry>
  private readonly limits: WorkbookLimits

  constructor(bytes: Buffer, limits: WorkbookLimits) {
    if (bytes[0] === OLD_OR_LOCKED)
      throw new Error('it is an old .xls file, or has a password. Save it as plain .xlsx')
    this.entries = entriesOf(bytes)
    this.limits = limits
    const main = this.relationsOf('').find(({ type }) => type === 'officeDocument')?.part ?? 'xl/workbook.xml'
    const relations = this.relationsOf(main)
    const partOf = (kind: string) =>
      relations.find(({ type }) => type === kind)?.part ?? `xl/${kind.toLowerCase()}.xml`
    this.readSheetNames(main, relations)
    this.readStrings(partOf('sharedStrings'))
    this.readStyles(partOf('styles'))
  }

  /** A sheet's rows, a portion at a time. */
  *rows(sheet: string): Generator<SheetRow[]> {
    let rows: SheetRow[] = []
    let row: SheetRow = { line: 0, cells: [] }
    let cell: Attributes = {}
    let [content, size] = ['', 0]
    const visitor: Visitor = {
      open(name, attributes) {
        if (name === 'row') [row, size] = [{ line: Number(attributes.r ?? row.line + 1), cells: [] }, 0]
        if (name === 'c') [cell, content] = [attributes, '']
      },
      close: (name, text) => {
        if (name === 'v' || name === 't') content += text
        if (name === 'row') rows.push(row)
        if (name !== 'c') return
        const column = cell.r ? columnOf(cell.r) : row.cells.length
        if (!(column >= 0 && column < MOST_COLUMNS && row.line <= MOST_ROWS))
          throw new Error('a cell is outside the sheet')
        while (row.cells.length < column) row.cells.push('')
        row.cells[column] = this.textOf(cell, content)
        if (this.percentStyles.has(Number(cell.s)) && (cell.t ?? 'n') === 'n' && content !== '') {
          row.percentages ??= new Map()
          row.percentages.set(column, this.textOf({}, `${roundToDigits(100 * Number(content), 15)}`))
        }
        size += row.cells[column].length
        if (size > this.limits.maxRecordSize) throw new Error(tooLong(this.limits.maxRecordSize))
      },
    }
    for (const _ of this.parse(this.sheets.get(sheet) as string, visitor)) {
      yield rows
      rows = []
    }
  }

  private textOf({ t: type = 'n', s: style = '0' }: Attributes, content: string): string {
    if (content === '') return ''
    if (type === 's' && this.strings[+content] === undefined)
      throw new Error('a cell refers to text that is not there')
    if (type === 's') return this.strings[+content]
    if (type === 'b') return String(content === '1')
    if (type !== 'n' || !Number.isFinite(+content)) return unescaped(content)
    const kind = this.dateKinds[+style]
    if (kind) return serialAsText(+content, kind, this.isFrom1904)
    return /^-?\d+$/.test(content) ? content : String(+content).replace('.', this.limits.decimalChar ?? '.')
  }

  private relationsOf(part: string): Relation[] {
    const { dir, base } = path.posix.parse(part)
    const relations: Relation[] = []
    this.readWhole(path.posix.join(dir, '_rels', `${base}.rels`), {
      open(_, { Id, Target, Type }) {
        if (!Type || !Target) return
        const target = path.posix.resolve('/', dir, Target).slice(1).toLowerCase()
        relations.push({ id: Id, type: path.posix.basename(Type), part: target })
      },
    })
    return relations
  }

  private readSheetNames(main: string, relations: readonly Relation[]): void {
    const targets = new Map(
      relations.filter(({ type }) => type === 'worksheet').map(({ id, part }) => [id, part]),
    )
    this.readWhole(main, {
      open: (name, attributes) => {
        if (name === 'workbookPr') this.isFrom1904 = ['1', 'true'].includes(attributes.date1904)
        const target = targets.get(Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1] ?? '')
        if (name === 'sheet' && target) this.sheets.set(attributes.name, target)
      },
    })
    if (this.sheets.size === 0) throw new Error('it has no sheet')
  }

  private readStrings(part: string): void {
    let [content, beforePhonetics] = ['', '']
    this.readWhole(part, {
      open(name) {
        if (name === 'si') content = ''
        if (name === 'rPh') beforePhonetics = content
      },
      close: (name, text) => {
        if (name === 't') content += text
        if (name === 'rPh') content = beforePhonetics
        if (name === 'si') this.strings.push(unescaped(content))
      },
    })
  }

  private readStyles(part: string): void {
    const codes = new Map<string, string>()
    let isInCellStyles = false
    this.readWhole(part, {
      open: (name, { numFmtId = '0', formatCode }) => {
        if (name === 'numFmt') codes.set(numFmtId, formatCode)
        if (name === 'cellXfs') isInCellStyles = true
        if (name !== 'xf' || !isInCellStyles) return
        if (isPercentage(+numFmtId, codes.get(numFmtId))) this.percentStyles.add(this.dateKinds.length)
        this.dateKinds.push(dateKindOf(+numFmtId, codes.get(numFmtId)))
      },
      close(name) {
        if (name === 'cellXfs') isInCellStyles = false
      },
    })
  }

  private readWhole(part: string, visitor: Visitor): void {
    const { maxHeldSize } = this.limits
    const size = this.entries.get(part)?.size
    if (size === undefined) return
    if (size > maxHeldSize) throw new Error(tooMuchHeld(`${part} takes`, maxHeldSize))
    Array.from(this.parse(part, visitor))
  }

  /** Yields after each portion. */
  private *parse(part: string, visitor: Visitor): Generator<void> {
    const { maxUnpackedSize, maxRecordSize } = this.limits
    const entry = this.entries.get(part)
    if (!entry) throw new Error(`${part} is missing`)
    if (entry.size > maxUnpackedSize) throw new Error(tooMuchUnpacked(part, maxUnpackedSize))
    const parser = new SaxesParser({ position: false, xmlns: false })
    let [text, sinceTag, depth] = ['', 0, 0]
    const addText = (more: string) => {
      text += more
    }
    parser.on('text', addText)
    parser.on('cdata', addText)
    parser.on('opentag', ({ name, attributes }) => {
      if (++depth > DEEPEST) throw new Error(`${part} is nested too deep`)
      text = ''
      sinceTag = 0
      visitor.open?.(localName(name), attributes)
    })
    parser.on('closetag', ({ name }) => {
      depth--
      visitor.close?.(localName(name), text)
    })
    for (const portion of unpack(entry)) {
      if (sinceTag > maxRecordSize) throw new Error(tooLong(maxRecordSize))
      sinceTag += portion.length
      parser.write(portion)
      yield
    }
    parser.close()
  }
}

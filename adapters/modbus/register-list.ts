// Reads a list of registers as manuals give it.
import fs from 'node:fs'
import { type BinaryTerms, BYTE_ORDERS, csvRows, listOf, show, UsageError } from '../../src/plugin.ts'
import type { Table } from './settings.ts'

export interface ListedRegister {
  readonly line: number
  readonly name: string
  /** As it is written. */
  readonly address: string
  readonly table?: Table
  readonly binary: BinaryTerms
  /** The type says true or false. */
  readonly isFlag: boolean
  readonly unit: string
  readonly scale?: number
}

/** Each column by the headings that it goes by, in lower case and with only their letters. */
const HEADINGS = {
  name: ['name', 'tag', 'tagname', 'parameter', 'variable', 'description'],
  address: ['address', 'registeraddress', 'addr', 'register', 'reg'],
  table: ['table', 'registertype', 'function', 'functioncode', 'fc', 'kind', 'area'],
  type: ['binarytype', 'datatype', 'type', 'format'],
  unit: ['unit', 'units'],
  scale: ['scale', 'factor', 'multiplier', 'scalefactor'],
  byteOrder: ['byteorder', 'order', 'wordorder'],
  size: ['size'],
  bit: ['bit'],
}

const TABLE_WORDS: [Table, RegExp][] = [
  ['coil', /^(coils?|0x|(fc)?0?1)$/],
  ['discreteInput', /^(discrete(inputs?)?|di|1x|(fc)?0?2)$/],
  ['holdingRegister', /^(holding(registers?)?|hr|4x|(fc)?0?3)$/],
  ['inputRegister', /^(input(registers?)?|ir|3x|(fc)?0?4)$/],
]

/** The words of IEC 61131 and of common manuals. */
const TYPE_WORDS: Readonly<Record<string, string>> = {
  int: 'int16',
  uint: 'uint16',
  word: 'uint16',
  dint: 'int32',
  udint: 'uint32',
  dword: 'uint32',
  lint: 'int64',
  ulint: 'uint64',
  float: 'float32',
  real: 'float32',
  f32: 'float32',
  double: 'float64',
  lreal: 'float64',
  f64: 'float64',
  ascii: 'string',
}

const word = (text: string) => text.toLowerCase().replace(/[^a-z\d]/g, '')

function registerOf(cell: (column: keyof typeof HEADINGS) => string, line: number): ListedRegister {
  function refuse(column: keyof typeof HEADINGS, expected: string): never {
    throw new UsageError(`the ${column} ${show(cell(column))} must be ${expected}`)
  }
  const whole = (column: 'size' | 'bit') =>
    /^\d*$/.test(cell(column))
      ? cell(column)
        ? Number(cell(column))
        : undefined
      : refuse(column, 'a whole number')
  if (!/^(\d{1,6}|0x[\da-f]{1,4})$/i.test(cell('address')))
    refuse('address', 'a number such as 100, 0x64 or 40101')
  const table = TABLE_WORDS.find(([, pattern]) => pattern.test(word(cell('table'))))?.[0]
  if (cell('table') && !table) refuse('table', 'holding, input, coil or discrete')
  const written = word(cell('type'))
  const isFlag = /^(bool(ean)?|bit)$/.test(written)
  const type = Object.hasOwn(TYPE_WORDS, written)
    ? TYPE_WORDS[written]
    : written
        .replace(/^(?:u|unsigned)(\d+)$|^int(\d+)u$/, 'uint$1$2')
        .replace(/^(?:[si]|signed)(\d+)$/, 'int$1')
  if (!isFlag && !/^(|u?int(16|32|64)|float(32|64)|string)$/.test(type))
    refuse('type', 'int16 to int64, uint16 to uint64, float32, float64, string or bool')
  const byteOrder = BYTE_ORDERS.find((order) => word(order) === word(cell('byteOrder')))
  if (cell('byteOrder') && !byteOrder) refuse('byteOrder', listOf(BYTE_ORDERS, 'or'))
  const scale = Number(cell('scale').replace(/^(-?0),/, '$1.') || 1)
  if (!scale || !Number.isFinite(scale)) refuse('scale', 'a number such as 0.1')
  const binaryType = isFlag || !type ? undefined : (type as BinaryTerms['binaryType'])
  return {
    line,
    name: cell('name') || `register${cell('address')}`,
    address: cell('address'),
    table,
    binary: { binaryType, byteOrder, size: type === 'string' ? whole('size') : undefined, bit: whole('bit') },
    isFlag,
    unit: cell('unit').replace(/^-$/, ''),
    scale: scale === 1 ? undefined : scale,
  }
}

/** Titles may stand above it. */
const isHeader = ({ cells }: { cells: readonly string[] }) =>
  cells.some((cell) => HEADINGS.address.includes(word(cell)))

export function readRegisterList(file: string): { registers: ListedRegister[]; unread: string[] } {
  if (!fs.existsSync(file)) throw new UsageError(`${file} does not exist`)
  const bytes = fs.readFileSync(file)
  const [header, ...rows] =
    [',', ';', '\t']
      .map((delimiter) => csvRows(bytes, { delimiter }).filter(({ text }) => /[^\s,;]/.test(text)))
      .map((all) => all.slice(Math.max(0, all.findIndex(isHeader))))
      .find(([first]) => first && isHeader(first)) ?? []
  if (rows.length === 0)
    throw new UsageError(
      `${file} needs a first line such as name,table,address,type,unit,scale and a line for each value`,
    )
  const indexOf = (headings: string[]) =>
    headings.map((heading) => header.cells.map(word).indexOf(heading)).find((index) => index >= 0) ?? -1
  const registers = rows.map(({ cells, line }) => {
    try {
      return registerOf((column) => cells[indexOf(HEADINGS[column])]?.trim() ?? '', line)
    } catch (error) {
      throw new UsageError(`${file}:${line}: ${(error as Error).message}`)
    }
  })
  const used = Object.values(HEADINGS).map(indexOf)
  return { registers, unread: header.cells.filter((cell, index) => cell.trim() && !used.includes(index)) }
}

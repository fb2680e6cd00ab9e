import type { BinaryTerms, Settings } from '../../src/plugin.ts'

export interface ModbusSettings extends Settings {
  readonly url: string
  readonly interval: number
  readonly unitId: readonly number[]
  readonly timeout: number
  readonly maxRegisters: number
  readonly maxUnused: number
  readonly baudRate: number
  readonly parity: string
  readonly stopBits: number
}

/** Each with the function that reads it, and the digit that its numbers start with in a manual. */
export const TABLES = {
  coil: { code: 1, digit: 0 },
  discreteInput: { code: 2, digit: 1 },
  holdingRegister: { code: 3, digit: 4 },
  inputRegister: { code: 4, digit: 3 },
} as const

export type Table = keyof typeof TABLES

export const TABLE_TERMS = Object.keys(TABLES) as Table[]

export const SERIAL_TERMS = ['baudRate', 'parity', 'stopBits'] as const

export const UNIT_ID = 'unitId'

export type AddressTerms = BinaryTerms & Readonly<Partial<Record<Table, number>>>

export const holdsBits = (table: Table) => table === 'coil' || table === 'discreteInput'

export const tablesIn = (terms: object) =>
  TABLE_TERMS.filter((table) => (terms as AddressTerms)[table] !== undefined)

/** What a manual means by a number such as 40001 or 400001: a table, and an address from 0. */
export function fromManualNumber(digits: string): { table: Table; address: number } | undefined {
  const table = TABLE_TERMS.find((each) => `${TABLES[each].digit}` === digits[0])
  const address = Number(digits.slice(1)) - 1
  return table && /^\d{5,6}$/.test(digits) && address >= 0 && address < 65_536
    ? { table, address }
    : undefined
}

import fs from 'node:fs'

export const UNIT_NAMESPACE = 'http://qudt.org/vocab/unit/'

/** A QUDT unit, as `searchUnits` gives it. */
export interface Unit {
  /** The local name of its QUDT IRI, such as `DEG_C`. */
  readonly name: string
  /** SI = (value + offset) × multiplier, as an exact fraction. Empty where a unit converts to nothing. */
  readonly multiplier: string
  readonly offset: number
  /** Its powers of base quantities, such as `L1 T-1`. Ours beside the SI's keep Hz and Bq apart. */
  readonly quantity: string
  /** For a ratio such as g/kg, the quantity that it is a share of. */
  readonly shareOf: string
  /** It counts turns or cycles. */
  readonly cyclic: boolean
  readonly deprecated: boolean
  readonly symbol: string
  readonly labels: readonly string[]
  /** UCUM and UN/CEFACT codes. */
  readonly codes: readonly string[]
}

const split = (text: string) => (text ? text.split('|') : [])

function parseUnit(row: string): Unit {
  const [name, multiplier, offset, quantity, shareOf, marks, symbol, labels, codes] = row.split('\t')
  return {
    name,
    multiplier,
    offset: Number(offset),
    quantity,
    shareOf,
    cyclic: marks.includes('cyclic'),
    deprecated: marks.includes('deprecated'),
    symbol,
    labels: split(labels),
    codes: split(codes),
  }
}

/** The build writes these tables. The first line of each is its credit. */
const readTable = (name: string) => fs.readFileSync(new URL(`${name}.generated.tsv`, import.meta.url), 'utf8')
const rowsOf = (table: string) => table.split('\n').slice(1, -1)

const TABLE = readTable('qudt')
const named = new Map<string, Unit>()

/** A model names a few of some thousand units, so they are searched for rather than indexed. */
export function unitNamed(name: string): Unit | undefined {
  const known = named.get(name)
  if (known || /[\t\n]/.test(name)) return known
  const start = TABLE.indexOf(`\n${name}\t`) + 1
  if (start === 0) return undefined
  const unit = parseUnit(TABLE.slice(start, TABLE.indexOf('\n', start)))
  named.set(name, unit)
  return unit
}

/** For a name that the model has already checked. */
export function knownUnit(name: string): Unit {
  const unit = unitNamed(name)
  if (!unit) throw new Error(`there is no unit ${name}`)
  return unit
}

export const allUnits = (): Unit[] => rowsOf(TABLE).map(parseUnit)

let parsedAliases: readonly (readonly [string, string])[] | undefined

/** Pairs of an everyday spelling and a unit's name, the usual meaning first. */
export function aliases(): readonly (readonly [string, string])[] {
  parsedAliases ??= rowsOf(readTable('aliases')).flatMap((row) => {
    const [name, ...spellings] = row.split('\t')
    return spellings.map((spelling) => [spelling, name] as const)
  })
  return parsedAliases
}

export const isTimeUnit = (name: string) => knownUnit(name).quantity === 'T1'

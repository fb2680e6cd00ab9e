// A device does not describe itself, so `guess` tries a list of its registers on it.
import {
  type AddressOptions,
  BYTE_ORDERS,
  checkBinary,
  type DiscoveredProperty,
  type Discovery,
  listOf,
  show,
  Unusable,
  UsageError,
  unitsMeantBy,
} from '../../src/plugin.ts'
import { pointOf } from './blocks.ts'
import { Line } from './line.ts'
import { type ListedRegister, readRegisterList } from './register-list.ts'
import {
  type AddressTerms,
  fromManualNumber,
  holdsBits,
  type ModbusSettings,
  type Table,
  UNIT_ID,
} from './settings.ts'
import { Silence, Unit } from './unit.ts'

const KEY: DiscoveredProperty = { name: UNIT_ID, type: 'int', functionality: 'Key' }

/** Without a list, a form gets a model to fill in. */
const STARTER: Discovery = {
  properties: [KEY, { name: 'value', terms: { holdingRegister: 0 } }],
  doubts: [
    'a Modbus device does not say what its registers hold, so this reads only the holding register 0. Add the registers of its manual, or import a list of them',
  ],
}

type Place = { readonly table: Table; readonly address: number }

/** One way to understand the list's addresses. */
interface Numbering {
  readonly meaning: string
  placeOf(register: ListedRegister): Place | undefined
}

const fromZero = (otherwise: Table, words: string): Numbering => ({
  meaning: `as counted from 0, and as ${words} where the list does not say`,
  placeOf: ({ address, isFlag, binary, table = isFlag && binary.bit === undefined ? 'coil' : otherwise }) =>
    Number(address) < 65_536 ? { table, address: Number(address) } : undefined,
})

const NUMBERINGS: readonly Numbering[] = [
  {
    meaning: 'as manuals number them, with 40001 for the holding register 0',
    placeOf({ address, table, isFlag }) {
      const place = fromManualNumber(isFlag ? address.padStart(5, '0') : address)
      const isOnlyShort = address.length < 5 && table !== undefined
      return !isOnlyShort && place?.table === (table ?? place?.table) ? place : undefined
    },
  },
  fromZero('holdingRegister', 'holding registers'),
  fromZero('inputRegister', 'input registers'),
]

interface Sampled {
  readonly register: ListedRegister
  readonly terms: AddressTerms
  /** Its value in each of the `BYTE_ORDERS`, or the only one that it has. */
  readonly values: readonly unknown[]
}

const isWide = ({ binaryType }: AddressTerms) => /32|64/.test(binaryType ?? '')

const hasOpenOrder = ({ binaryType, byteOrder }: AddressTerms, table: Table) =>
  !byteOrder && binaryType !== 'string' && !holdsBits(table)

/** Modbus sends a register's high byte first, and few devices do otherwise. */
const swapsBytes = (order: number) => BYTE_ORDERS[order] === 'BADC' || BYTE_ORDERS[order] === 'DCBA'

async function sampleAs(
  { placeOf }: Numbering,
  registers: readonly ListedRegister[],
  poll: (terms: AddressTerms[]) => Promise<unknown[]>,
): Promise<Sampled[]> {
  const sampled = registers.map((register) => {
    const { table, address } = placeOf(register) as Place
    const terms: AddressTerms = { [table]: address, ...(!holdsBits(table) && register.binary) }
    const variants = hasOpenOrder(terms, table)
      ? BYTE_ORDERS.map((byteOrder) => ({ ...terms, byteOrder }))
      : [terms]
    return { register, terms, variants }
  })
  const values = await poll(sampled.flatMap(({ variants }) => variants))
  return sampled.map(({ variants, ...each }) => ({ ...each, values: values.splice(0, variants.length) }))
}

const refusalsIn = (sample: readonly Sampled[]) =>
  sample.filter(({ values }) => values[0] instanceof Unusable).length

/** As a logarithm: how much smaller the integers must be to speak for swapped bytes. */
const SWAP_PENALTY = Math.log(1000)

/** A float in the wrong order is mostly huge or tiny. An integer is always a number, so it settles nothing. */
function ordersThatFit(sample: readonly Sampled[]): number[] {
  const open = sample.filter(
    ({ terms, values }) => isWide(terms) && values.length > 1 && !(values[0] instanceof Unusable),
  )
  const isFloat = ({ terms }: Sampled) => terms.binaryType?.startsWith('float')
  const size = ({ values }: Sampled, order: number) => Math.abs(Number(values[order]))
  const isUsual = (value: number) => value === 0 || (value >= 1e-4 && value < 1e10)
  const orders = [...BYTE_ORDERS.keys()]
  const fitting = orders.filter((order) => open.filter(isFloat).every((each) => isUsual(size(each, order))))
  const digits = (order: number) =>
    open.reduce(
      (sum, each) => sum + (isFloat(each) ? 0 : Math.log1p(size(each, order))),
      swapsBytes(order) ? SWAP_PENALTY : 0,
    )
  return (fitting.length > 0 ? fitting : orders).sort((a, b) => digits(a) - digits(b))
}

function shown(value: unknown, { scale, unit }: ListedRegister): string {
  if (typeof value === 'string') return show(value)
  return `${scale ? Number((Number(value) * scale).toPrecision(12)) : value} ${unit}`.trim()
}

function propertyOf(
  { register, terms, values }: Sampled,
  name: string,
  orders: number[],
): DiscoveredProperty {
  const [unit] = register.unit ? unitsMeantBy(register.unit) : []
  const isOpen = values.length > 1 && (isWide(terms) || swapsBytes(orders[0]))
  const byteOrder = isOpen ? BYTE_ORDERS[orders[0]] : terms.byteOrder
  const readings = values.map((value, i) => `${shown(value, register)} as ${BYTE_ORDERS[i]}`)
  const doubts = [
    values[0] instanceof Unusable
      ? `it could not be read: ${values[0].why}`
      : isOpen &&
        (orders.length > 1 || !isWide(terms)) &&
        `the sample does not settle sc:byteOrder. It reads ${listOf(readings, 'or')}`,
    register.unit && !unit && `${show(register.unit)} is no known unit. Add its sc:unit`,
  ]
  // A unit would make it a double, which has fewer digits.
  const isLong = unit && !register.scale && terms.binaryType?.endsWith('int64')
  const type = isLong ? (terms.binaryType === 'int64' ? 'long' : 'integer') : undefined
  const isFlag = register.isFlag && terms.bit === undefined
  return {
    name,
    type: isFlag ? 'boolean' : type,
    unit,
    terms: { ...terms, byteOrder, scale: register.scale },
    doubts: doubts.filter((doubt) => doubt) as string[],
  }
}

function discoveryOf(
  sample: readonly Sampled[],
  { meaning }: Numbering,
  unread: readonly string[],
): Discovery {
  const orders = ordersThatFit(sample)
  const names = new Set([UNIT_ID])
  const properties = sample.map((each) => {
    let name = each.register.name
    while (names.has(name)) name += `_${each.register.address}`
    names.add(name)
    return propertyOf(each, name, orders)
  })
  const readings = sample
    .filter(({ values }) => !(values[0] instanceof Unusable))
    .map(({ register, values }) => `${register.name} is ${shown(values[orders[0]] ?? values[0], register)}`)
  const comparison = `An address that is off by one still gives a number, so compare with the device: ${listOf(readings.slice(0, 3))}`
  const doubts = [`the addresses are taken ${meaning}${readings.length > 0 ? `. ${comparison}` : ''}`]
  if (unread.length > 0)
    doubts.push(`the list has columns that are not read: ${listOf(unread.map((each) => show(each)))}`)
  return { properties, doubts }
}

export async function discover(
  settings: ModbusSettings,
  { registers: file, isForForm }: AddressOptions & { isForForm?: boolean },
): Promise<Discovery> {
  if (!file && isForForm) return STARTER
  if (!file)
    throw new UsageError(
      'a Modbus device does not say what its registers hold. List them as CSV (name,table,address,type,unit,scale), and run "streamconnect guess URL --registers FILE"',
    )
  const { registers, unread } = readRegisterList(file)
  for (const { line, binary } of registers)
    for (const { message } of checkBinary(binary)) throw new UsageError(`${file}:${line}: ${message}`)
  // A list of nothing but short numbers is not in the manuals' numbering.
  const numberings = NUMBERINGS.filter(
    ({ placeOf }, i) =>
      registers.every(placeOf) && (i > 0 || registers.some(({ address }) => address.length > 4)),
  )
  if (numberings.length === 0)
    throw new UsageError(
      `${file} has addresses above 65535 beside others. Count them all from 0, or write all as 40001 is`,
    )

  const over = new AbortController()
  const line = Line.join(settings, over.signal)
  const ids = settings.unitId
  async function poll(terms: AddressTerms[]): Promise<unknown[]> {
    for (const id of ids) {
      try {
        return await new Unit(id, terms.map(pointOf), settings).poll(line, over.signal)
      } catch (error) {
        if (!(error instanceof Silence)) throw error
      }
    }
    return terms.map(() => new Unusable('no reply'))
  }

  let best: { sample: Sampled[]; numbering: Numbering } | undefined
  try {
    for (const numbering of numberings) {
      const sample = await sampleAs(numbering, registers, poll)
      if (!best || refusalsIn(sample) < refusalsIn(best.sample)) best = { sample, numbering }
      if (refusalsIn(sample) < sample.length / 2) break
    }
  } finally {
    over.abort()
  }
  const { sample, numbering } = best as NonNullable<typeof best>
  if (refusalsIn(sample) === sample.length) {
    const { why } = sample[0].values[0] as Unusable
    throw new Error(
      `no listed value could be read from unit ${listOf(ids.map(String), 'or')}: ${why}. Check the addresses, and add ?unitId=N to the URL for another unit`,
    )
  }
  const found = discoveryOf(sample, numbering, unread)
  return { ...found, properties: [KEY, ...(found.properties ?? [])] }
}

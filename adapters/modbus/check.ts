import {
  BINARY_TERMS,
  checkBinary,
  EACH,
  type FieldObjection,
  type RawField,
  show,
} from '../../src/plugin.ts'
import { targetOf } from './address.ts'
import { pointOf } from './blocks.ts'
import {
  type AddressTerms,
  fromManualNumber,
  holdsBits,
  type ModbusSettings,
  SERIAL_TERMS,
  tablesIn,
  UNIT_ID,
} from './settings.ts'

function checkSettings({ url, unitId, stated }: ModbusSettings): FieldObjection[] {
  const target = targetOf(url)
  const objections: FieldObjection[] = []
  const object = (term: string, message: string) => objections.push({ term, message })
  if (!target)
    object('url', 'sc:url must be modbus://host:502, modbus+rtu://host:port or modbus+rtu:///dev/ttyUSB0')
  for (const term of SERIAL_TERMS)
    if (target && 'host' in target && stated.terms[term]) object(term, `sc:${term} is for a serial line`)
  if (target?.isRtu && unitId.includes(0))
    object(UNIT_ID, 'in RTU, 0 addresses all units and none answers. Give the id of one')
  return objections
}

function checkField(field: RawField, { maxRegisters }: ModbusSettings): Omit<FieldObjection, 'field'>[] {
  const terms = field.terms as AddressTerms
  const [table, other] = tablesIn(terms)
  const refuse = (term: string, message: string) => [{ term, message }]
  const binaryTerms = BINARY_TERMS.filter((term) => field.terms.stated.terms[term])
  if (field.supplied)
    return table ? refuse(table, `${show(field.name)} is not read from the device. Rename it`) : []
  if (field.isUnit || field.terms.parts)
    return refuse(field.isUnit ? 'unitFrom' : 'parts', 'a Modbus value is read from one address')
  if (field.path.includes(EACH)) return refuse('items', 'Modbus has no lists. Give each value its address')
  if (!table && field.name === UNIT_ID && binaryTerms.length === 0) return []
  if (!table)
    return refuse(
      'runtimeName',
      `${show(field.name)} needs one of sc:holdingRegister, sc:inputRegister, sc:coil and sc:discreteInput`,
    )
  if (other) return refuse(other, `sc:${other} has no effect beside sc:${table}`)
  if (holdsBits(table) && binaryTerms.length > 0)
    return refuse(
      binaryTerms[0],
      `sc:${binaryTerms[0]} has no effect on a sc:${table}, which is true or false`,
    )
  if (terms.binaryType?.endsWith('int8') && terms.byteOffset === undefined)
    return refuse(
      'binaryType',
      'a register has two bytes. Add sc:byteOffset 0 for the high one, or 1 for the low one',
    )
  const { start, end } = pointOf(terms)
  if (end > 65_536) return refuse(table, 'this value would end past the last address, 65535')
  if (end - start > maxRegisters)
    return refuse(table, `this value takes ${end - start} registers, and a request holds ${maxRegisters}`)

  const meant = start % 10_000 > 0 && fromManualNumber(`${start}`)
  if (!meant || (meant.table !== table && (holdsBits(meant.table) || holdsBits(table))))
    return checkBinary(terms)
  const message = `addresses count from 0 here, and ${start} is sent as it is. In most manuals it means sc:${meant.table} ${meant.address}`
  return [...checkBinary(terms), { term: table, message, isWarning: true }]
}

export function check(settings: ModbusSettings, fields: readonly RawField[]): FieldObjection[] {
  const objections = fields.flatMap((field) =>
    checkField(field, settings).map((each) => ({ ...each, field })),
  )
  if (
    objections.length === 0 &&
    fields.length > 0 &&
    fields.every(({ terms }) => tablesIn(terms).length === 0)
  )
    objections.push({ field: fields[0], term: 'runtimeName', message: 'no property has an address to read' })
  const units = new Set(settings.unitId).size
  const mixing = {
    term: UNIT_ID,
    message: `the readings of these ${units} units cannot be told apart. Describe the raw property ${show(UNIT_ID)}, and make it a sc:Key`,
    isWarning: true,
  }
  const isMixed = units > 1 && fields.length > 0 && !fields.some(({ name }) => name === UNIT_ID)
  // Some devices do have such addresses, and then they have many.
  const warning = objections.find(({ isWarning }) => isWarning)
  return [
    ...checkSettings(settings),
    ...(isMixed ? [mixing] : []),
    ...objections.filter((each) => !each.isWarning || each === warning),
  ]
}

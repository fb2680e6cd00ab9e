// From the library's values to those of a typed record.
import type { DataValue, StatusCode, Variant } from 'node-opcua-client'
import { shortestDecimal, Unusable } from '../../src/plugin.ts'
import { ua } from './library.ts'

const { DataType, VariantArrayType } = ua

const unsigned = ([high, low]: readonly number[]) => (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0)
const finite = (number: number) => (Number.isFinite(number) ? number : null)

const NO_TIME = Date.UTC(1601, 0)

/** OPC UA writes the start of its calendar where it has no time. */
export const millisecondsOf = (date: Date | null) => (date && +date > NO_TIME ? +date : undefined)

/** Without the bits that tell of an overflow or a limit. */
export const nameOf = ({ name }: StatusCode) => name.split('#')[0]

export const isBad = ({ value }: StatusCode) => value >>> 31 === 1

export const refusal = (status: StatusCode) => new Unusable(`the server says ${nameOf(status)}`)

function scalarOf(type: Variant['dataType'], value: unknown): unknown {
  if (value === null || value === undefined) return null
  switch (type) {
    case DataType.Float:
      return finite(shortestDecimal(value as number))
    case DataType.Double:
      return finite(value as number)
    case DataType.Int64:
      return BigInt.asIntN(64, unsigned(value as number[]))
    case DataType.UInt64:
      return unsigned(value as number[])
    case DataType.DateTime:
      return millisecondsOf(value as Date) === undefined ? null : value
    case DataType.LocalizedText:
      return (value as { text: string }).text
    case DataType.QualifiedName:
    case DataType.StatusCode:
      return (value as { name: string }).name
    case DataType.NodeId:
    case DataType.ExpandedNodeId:
      return String(value)
    case DataType.Variant:
      return contentOf(value as Variant)
    case DataType.ExtensionObject:
    case DataType.DataValue:
    case DataType.DiagnosticInfo:
      return new Unusable('it is a structure. Describe the nodes of its members instead')
    default:
      return value
  }
}

/** The last index runs fastest. */
function nested(items: unknown[], [count, ...inner]: readonly number[]): unknown[] {
  if (inner.length === 0 || items.length === 0) return items
  const size = items.length / count
  return Array.from({ length: count }, (_, i) => nested(items.slice(i * size, (i + 1) * size), inner))
}

function contentOf({ dataType, arrayType, value, dimensions }: Variant): unknown {
  if (arrayType === VariantArrayType.Scalar || value === null) return scalarOf(dataType, value)
  const items = Array.from(value, (item) => scalarOf(dataType, item))
  return arrayType === VariantArrayType.Matrix && dimensions ? nested(items, dimensions) : items
}

export function readingOf({ statusCode, value }: DataValue, acceptsUncertain: boolean): unknown {
  const isUncertain = statusCode.value >>> 30 === 1
  return isBad(statusCode) || (isUncertain && !acceptsUncertain) ? refusal(statusCode) : contentOf(value)
}

export const sourceTimeOf = ({ sourceTimestamp }: DataValue) => millisecondsOf(sourceTimestamp)

/** A bad value often has no source timestamp. */
export const timeOf = (value: DataValue) => sourceTimeOf(value) ?? millisecondsOf(value.serverTimestamp)

import type { Agent, Outcomes } from '../../core/agent.ts'
import { cellAt, missingCells, withColumn } from '../../core/batch.ts'
import { Unusable } from '../../core/errors.ts'
import type { UnitSymbols } from '../../core/format.ts'
import type { Cell } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { rejectRows, type Target } from '../../scalars/transform.ts'
import { knownUnit } from '../../units/catalogue.ts'
import { areConvertible, conversion, createConverter, IDENTITY, isIdentity } from '../../units/convert.ts'
import { unitsSpelled } from '../../units/spellings.ts'

/** Converts each value from the unit that its record names. */
export interface RecordUnitStep extends Target {
  readonly kind: 'recordUnit'
  readonly unitName: string
  readonly unitColumn: number
  readonly unit: string
  readonly difference?: boolean
  readonly symbols?: UnitSymbols
}

type Converter = ((value: number) => number) | Unusable

const MOST_SPELLINGS = 1000

export function createRecordUnitAgent(step: RecordUnitStep, outcomes: Outcomes): Agent {
  const { name, column, unitName, unitColumn, difference, symbols = {} } = step
  const to = knownUnit(step.unit)
  const converters = new Map<string, Converter>()

  function converterFrom(spelling: string): Converter {
    const symbol = spelling.trim()
    const units = Object.hasOwn(symbols, symbol)
      ? symbols[symbol]
      : unitsSpelled(symbol).map(({ name }) => ({ unit: name, ...IDENTITY }))
    const from = units.find(({ unit }) => areConvertible(knownUnit(unit), to))
    if (from) {
      const convert = createConverter(conversion(knownUnit(from.unit), to, difference))
      const own = createConverter({ factor: from.factor, offset: difference ? 0 : from.offset })
      return isIdentity(from) ? convert : (value) => convert(own(value))
    }
    const why = units.length > 0 ? `does not convert to unit:${to.name}` : 'is not a known unit'
    return new Unusable(`is in ${show(spelling)}, which ${why}`)
  }

  function convert(value: number, spelling: Cell): number | Unusable {
    if (typeof spelling !== 'string') return new Unusable(`has no unit in ${unitName}`)
    if (converters.size >= MOST_SPELLINGS) converters.clear()
    const converter = converters.get(spelling) ?? converterFrom(spelling)
    converters.set(spelling, converter)
    if (converter instanceof Unusable) return converter
    const converted = converter(value)
    return Number.isFinite(converted) ? converted : new Unusable('is too large to convert')
  }

  return {
    process(batch) {
      const converted = missingCells(batch.size)
      let reason: string | undefined
      function convertCell(cell: Cell, spelling: Cell): Cell {
        if (Array.isArray(cell))
          return cell.map((item, i) => convertCell(item, (spelling as Cell[])?.[i] ?? null))
        const result = cell === null ? null : convert(Number(cell), spelling)
        if (!(result instanceof Unusable)) return result
        reason ??= `${name}: ${show(cell)} ${result.why}`
        return null
      }
      const kept = rejectRows(batch, outcomes, (row) => {
        reason = undefined
        converted[row] = convertCell(
          cellAt(batch.columns[column], row),
          cellAt(batch.columns[unitColumn], row),
        )
        return reason
      })
      return withColumn(kept, column, converted)
    },
  }
}

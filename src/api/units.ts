import { UsageError } from '../core/errors.ts'
import { aliases, type Unit, unitNamed } from '../units/catalogue.ts'
import { areConvertible, convert, whyNotConvertible } from '../units/convert.ts'
import { nearestUnit, unitsSpelled } from '../units/spellings.ts'

function meanings(text: string): Unit[] {
  // A bare C or F is far more often a temperature than QUDT's coulomb or faraday.
  const isAlias = aliases().some(([spelling]) => spelling === text)
  const named = isAlias ? undefined : unitNamed(text.replace(/^unit:/, ''))
  const units = [...(named ? [named] : []), ...(text.startsWith('unit:') && named ? [] : unitsSpelled(text))]
  if (units.length > 0) return units
  const meant = nearestUnit(text)
  throw new UsageError(
    `there is no unit "${text}". ${meant ? `Did you mean ${meant}?` : 'Try "streamconnect units search".'}`,
  )
}

/**
 * Takes QUDT names, symbols and codes. A symbol with several meanings is read so that the two convert.
 *
 * @example
 * convertUnits(212, '°F', 'DEG_C') // 100
 * convertUnits(9, '°F', 'K', { difference: true }) // 5
 */
export function convertUnits(value: number, from: string, to: string, { difference = false } = {}): number {
  const [sources, targets] = [meanings(from), meanings(to)]
  for (const source of sources) {
    const target = targets.find((unit) => areConvertible(source, unit))
    if (target) return convert(value, source, target, difference)
  }
  throw new UsageError(whyNotConvertible(sources[0], targets[0]))
}

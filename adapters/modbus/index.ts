import {
  BINARY_TERMS,
  type Catalogue,
  plural,
  type SourceDefinition,
  typeOfBinary,
} from '../../src/plugin.ts'
import { sourceUrl } from './address.ts'
import { blocksOf, pointOf } from './blocks.ts'
import { check } from './check.ts'
import {
  type AddressTerms,
  holdsBits,
  type ModbusSettings,
  TABLE_TERMS,
  tablesIn,
  UNIT_ID,
} from './settings.ts'

const source: SourceDefinition<ModbusSettings> = {
  typed: true,
  endless: true,
  url: sourceUrl,
  positionTerms: [],
  seriesTerms: [UNIT_ID],
  seriesKeys: [UNIT_ID],
  propertyTerms: [...TABLE_TERMS, ...BINARY_TERMS],
  typeOf(terms) {
    const [table] = tablesIn(terms)
    return table && (holdsBits(table) ? 'boolean' : typeOfBinary(terms as AddressTerms))
  },
  check: (settings, _finite, _format, fields) => check(settings, fields),
  explain(settings, _finite, fields) {
    const points = fields.flatMap(({ terms }) =>
      tablesIn(terms).length > 0 ? pointOf(terms as AddressTerms) : [],
    )
    const requests = plural(blocksOf(points, settings).length, 'request')
    return `polls ${plural(settings.unitId.length, 'Modbus unit')} every ${settings.interval / 1000} s, with ${requests} each`
  },
  discover: async (settings, _, options) => (await import('./discover.ts')).discover(settings, options),
  create: async (settings, context) => (await import('./source.ts')).createModbusSource(settings, context),
}

export const modbus: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { Modbus: source },
}

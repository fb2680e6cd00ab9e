// Checks a raw data model against the protocol and the format that will serve it.

import type { Catalogue } from '../core/catalogue.ts'
import { withoutCredentials } from '../core/credentials.ts'
import { fact } from '../core/facts.ts'
import type { FormatSettings, RawField } from '../core/format.ts'
import type { Settings } from '../core/settings.ts'
import { placeholdersOf } from '../core/template.ts'
import { impliedFormat } from '../formats/parquet/decoder.ts'
import { RECORDS_AS_JSON } from '../formats/typed-record.ts'
import type { RawModel } from '../model/model.ts'
import { nameOf } from '../model/model.ts'
import type { RawReading } from '../plan/draft.ts'
import type { Selector } from '../plan/identity.ts'
import type { Problems } from '../plan/problems.ts'
import { RawSchema } from '../plan/raw-schema.ts'
import { planFleet, warnOfUnfilled } from './fleet.ts'

const impliedBy = (protocol: Settings) => impliedFormat('path' in protocol && protocol.path)

/** Only a typed source has none. */
export const formatOf = ({ format, protocol }: RawModel): FormatSettings =>
  format ?? impliedBy(protocol) ?? RECORDS_AS_JSON

/** An address that takes one of a fleet's `columns` is checked row by row. */
export function checkSource(
  raw: RawModel,
  fields: readonly RawField[],
  { sources, formats }: Catalogue,
  problems: Problems,
  columns: readonly string[] = [],
): void {
  const [{ protocol }, format, finite] = [raw, formatOf(raw), raw.type === 'DataSet']
  const source = sources[protocol.type]
  // Without its protocol, it is not known which properties the format has to find.
  if (!source) return
  if (finite && source.endless)
    problems.add(protocol, 'url', 'this protocol never ends. Make its raw data model a sc:DataStream')
  if (source.typed)
    problems.noEffect(raw, ['format'], 'here, since this protocol yields typed records. Remove it')
  for (const { field, term, message, isWarning } of source.check?.(protocol, finite, format, fields) ?? []) {
    const isLeftToRows =
      field && placeholdersOf(field.terms).some((each) => each.term === term && columns.includes(each.name))
    if (!isLeftToRows) problems[isWarning ? 'warn' : 'add'](field?.terms ?? protocol, term, message)
  }
  for (const { field, term, message } of formats[format.type]?.check?.(format, fields) ?? [])
    problems.add(field?.terms ?? format, term, message)
}

/** `raw` is `stated` with any other protocol that a run puts in its place. `table` is that of its sc:forEach. */
export function planRawModel(
  raw: RawModel,
  stated: RawModel,
  table: RawReading | undefined,
  catalogue: Catalogue,
  problems: Problems,
): RawReading {
  const [source, statedSource] = [raw, stated].map(({ protocol }) => catalogue.sources[protocol.type])
  const {
    example = raw,
    supplied = [],
    fleet,
  } = table ? planFleet(raw, stated, table, statedSource?.propertyTerms ?? [], problems) : {}
  if (fleet && source?.endpoints)
    problems.noEffect(raw, ['forEach'], 'here, since this protocol lists its own endpoints')
  const provided = source?.provides?.(example.protocol) ?? []
  const supply = {
    names: [...provided, ...supplied],
    eventTime: source?.eventTime,
    isLive: stated.type === 'DataStream',
    propertyTerms: statedSource?.propertyTerms,
    otherTerms: Object.values(statedSource ? catalogue.sources : {}).flatMap(
      (each) => each.propertyTerms ?? [],
    ),
    typeOf: statedSource?.typeOf,
    unitSymbols: catalogue.formats[formatOf(raw).type]?.unitSymbols,
  }
  const schema = new RawSchema(example, formatOf(raw), supply, problems)
  warnOfUnfilled(example, provided, problems)
  if (statedSource && !statedSource.typed && !raw.stated.terms.format && !impliedBy(raw.protocol))
    problems.add(raw, undefined, `sc:${stated.type} needs sc:format, which says how the data is written`)
  else checkSource(example, schema.fields, catalogue, problems, supplied)
  return { raw, schema, fleet }
}

/** What the source is asked for, which picks a series as `sc:where` does. */
export function requestSlots(raw: RawModel, { sources }: Catalogue): Selector[] {
  const { protocol } = raw
  const { seriesTerms = [], seriesKeys = [] } = sources[protocol.type] ?? {}
  const facts = seriesTerms.flatMap((term) => {
    const value: unknown = protocol[term as keyof Settings]
    const request =
      typeof value === 'string' ? withoutCredentials(value).replace(/^\w+:\/\/[^/?]*/, '') : value
    return fact(term, request, protocol.stated.terms[term])
  })
  const namedBy = seriesKeys.flatMap((name) => fact('field', name))
  return facts.length > 0 ? [{ name: `the request of ${nameOf(raw)}`, facts, namedBy }] : []
}

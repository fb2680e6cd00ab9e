// A raw data model with sc:forEach is read once for each row of a table.

import { isCredentialName } from '../core/credentials.ts'
import type { Leaf } from '../core/schema.ts'
import { mapPlaceholders, type Placeholder, partOfUrl, placeholdersOf } from '../core/template.ts'
import { listOf, show } from '../core/text.ts'
import { nameOf, type RawModel, type RawProperty } from '../model/model.ts'
import type { RawReading } from '../plan/draft.ts'
import type { FleetPlan } from '../plan/plan.ts'
import type { Problems } from '../plan/problems.ts'
import { planReading } from '../steps/lookup/table.ts'

const MOST_ENDPOINTS = 100_000

interface Column {
  readonly name: string
  readonly leaf: Leaf
  readonly property: RawProperty
}

const columnsOf = ({ raw, schema }: RawReading): Column[] =>
  schema.shape.fields.flatMap(({ name, shape }) => {
    const property = raw.schema.find(({ runtimeName }) => runtimeName === name) as RawProperty
    return shape.kind === 'leaf' ? { name, leaf: shape, property } : []
  })

/** A body or a header is hidden as a whole, though what fills it may be no more than a device's name. */
function isCredential(place: Placeholder): boolean {
  const { name, rule, text, before } = place
  const [, label = ''] = /([\w-]+)"?\s*[=:]\s*"?(?:\w+ )?$/.exec(before) ?? []
  if (isCredentialName(name) || (rule.kind === 'UrlValue' && partOfUrl(place) === 'login')) return true
  if (rule.kind === 'UrlValue') return before.includes('?') && isCredentialName(label)
  return rule.kind === 'SecretValue' && (text === `{${name}}` || isCredentialName(label))
}

/** The table has read and calibrated its value already, so only its type and unit are left to state. */
function asRawProperty({ name, leaf, property }: Column): RawProperty {
  const { type, stated, domainProperty } = property
  const { runtimeName, runtimeType, unit } = stated.terms
  return {
    type,
    stated: { ...stated, terms: { runtimeName, runtimeType, unit: leaf.unit ? unit : undefined } },
    runtimeName: name,
    runtimeType: leaf.type === 'any' ? undefined : leaf.type,
    unit: leaf.unit,
    difference: leaf.difference,
    domainProperty,
    qualities: [],
  }
}

const namesIn = ({ runtimeName, schema = [], items }: RawProperty): (string | undefined)[] => [
  runtimeName,
  ...[...schema, ...(items ? [items] : [])].flatMap(namesIn),
]

/** The raw properties with the table's columns among them. One that says nothing of its own is the table's. */
function withColumns(own: readonly RawProperty[], columns: readonly Column[]) {
  const schema = own.map((property) => {
    const column = columns.find(({ name }) => name === property.runtimeName)
    const isBare = Object.keys(property.stated.terms).length === 1
    return column && (isBare || column.property.stated.id === property.stated.id)
      ? asRawProperty(column)
      : property
  })
  const taken = new Set(own.flatMap(namesIn))
  const added = columns.filter(({ name }) => !taken.has(name))
  return { schema: [...schema, ...added.map(asRawProperty)], added: added.map(({ name }) => name) }
}

/** Lets the terms of its address, such as a node id, take a `{column}` as those of a protocol do. */
function asTemplate(property: RawProperty, addressTerms: readonly string[]): RawProperty {
  const { schema, items, stated } = property
  const terms = Object.entries(stated.terms).map(([term, cause]) => [
    term,
    addressTerms.includes(term) ? { ...cause, template: {} } : cause,
  ])
  return {
    ...property,
    stated: { ...stated, terms: Object.fromEntries(terms) },
    schema: schema?.map((each) => asTemplate(each, addressTerms)),
    items: items?.type ? asTemplate(items, addressTerms) : items,
  }
}

function checkPlaces(
  raw: RawModel,
  places: readonly Placeholder[],
  table: RawModel,
  names: readonly string[],
  problems: Problems,
): void {
  const { protocol } = raw
  const has = `${nameOf(table)} has ${listOf(names.map(show))}`
  for (const { name, term, rule } of places)
    if (rule.kind === 'IntegerValue' && !names.includes(name))
      problems.add(protocol, term, `nothing fills {${name}}. ${has}`)
  const terms = places.filter(({ name }) => names.includes(name)).map(({ term }) => term)
  if (terms.length === 0 && !problems.isMisread(protocol))
    problems.add(
      raw,
      'forEach',
      `every row would read the same, since the protocol names no {column}. ${has}`,
    )
  else if (protocol.stated.terms.clientId && !terms.includes('clientId'))
    problems.warn(
      protocol,
      'clientId',
      'rows that share a broker would take this id from each other. Put a {column} in it',
    )
}

export interface PlannedFleet {
  /** With the table's columns among its properties, and a stand-in for each of their values in its protocol. */
  readonly example: RawModel
  /** The raw properties that a row supplies. */
  readonly supplied: readonly string[]
  readonly fleet?: FleetPlan
}

/**
 * `raw` is `stated` with any other protocol that a run puts in its place, and then has no rows.
 * `addressTerms` are the `propertyTerms` of the stated one.
 */
export function planFleet(
  raw: RawModel,
  stated: RawModel,
  table: RawReading,
  addressTerms: readonly string[],
  problems: Problems,
): PlannedFleet {
  const columns = columnsOf(table)
  const names = columns.map(({ name }) => name)
  const own = raw.schema.map((property) => asTemplate(property, addressTerms))
  const inProtocol = placeholdersOf(stated.protocol)
  const places = [...inProtocol, ...own.flatMap(placeholdersOf)]
  const secret = names.filter((name) => inProtocol.some((each) => each.name === name && isCredential(each)))
  const shown = columns.filter(({ name }) => !secret.includes(name))
  const { schema, added } = withColumns(own, shown)
  const standIn = ({ name, rule }: Placeholder) =>
    names.includes(name) ? `${Math.max(1, rule.minInclusive ?? 1)}` : undefined
  const example = { ...raw, schema, protocol: mapPlaceholders(raw.protocol, standIn) }
  if (raw.protocol !== stated.protocol) return { example, supplied: added }

  checkPlaces(raw, places, table.raw, names, problems)
  // Rows that differ in their credentials alone are told apart by the first other column.
  const naming = shown.filter(
    ({ name }, i) => places.some((place) => place.name === name) || (i === 0 && secret.length > 0),
  )
  const refresh = raw.type === 'DataStream' ? (raw.refresh ?? table.raw.refresh) : undefined
  const keys = [columns.map(({ leaf }) => leaf.column)]
  const fleet = {
    table: { ...planReading(table), keys, refresh, maxRows: MOST_ENDPOINTS },
    columns: columns.map(({ name, leaf }) => ({
      name,
      column: leaf.column,
      isTime: leaf.type === 'dateTime',
    })),
    naming: naming.map(({ name }) => name),
    secret,
  }
  return { example, supplied: shown.map(({ name }) => name), fleet }
}

/** `raws` are all those of the model. */
export function checkRefresh(raws: readonly RawModel[], problems: Problems): void {
  const streams = raws.filter(({ type, stated }) => type === 'DataStream' && stated.terms.forEach)
  for (const raw of raws)
    if (!streams.some((stream) => stream === raw || stream.forEach === raw))
      problems.noEffect(raw, ['refresh'], 'here. It belongs on a sc:lookup, or on a stream with sc:forEach')
}

/** `provided` are the names that the protocol itself reads from such a place. */
export function warnOfUnfilled(
  { protocol }: RawModel,
  provided: readonly string[],
  problems: Problems,
): void {
  for (const { name, term, rule } of placeholdersOf(protocol)) {
    if (rule.kind !== 'UrlValue' || !/^\w[\w -]*$/.test(name) || provided.includes(name)) continue
    const message = `nothing fills {${name}}, so it is sent as it stands. Give the raw data model a sc:forEach whose table has that column`
    problems.warn(protocol, term, message)
  }
}

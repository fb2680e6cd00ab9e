// Which columns say whose reading a record is.
import { headOf, wordsOf } from './names.ts'
import { type Column, isInList } from './survey.ts'
import { isTimeText } from './table/cells.ts'
import { best, distinct } from './tally.ts'

const THING =
  'device|dev|sensor|stations?|stn|site|node|mote|meter|logger|machine|asset|unit|host|entity|probe|channel|location|inverter|turbine|well|tag|client|gateway|thing|equipment|source|plant|receiver|transmitter|instrument|room|building|pump|tank|buoy|gauge|borehole|vehicle|zählpunkt|zähler|messstelle|gerät|anlage|compteur|capteur|contador|estaci[oó]n|locatie'
const MARK = 'id|ids|no|nr|num|number|code|name|key|eui|index|identifier|serial|sn'
const DEVICE = new RegExp(
  `^(?!unit( code| name)?$|source$)((${THING}) ?(${MARK})?|(code|id) (${THING}))$|^(serial( ?(no|number))?|sn|mac( address)?|imei|topic|icao|mpan|mprn?|nmi|cups|(.* )?ean( code)?)$`,
)
const SERIES =
  /^(id|name|n|key|metric|parameter|param|var|variable|measurement|field|series|point|element|pollutant)( name| code| id)?$/
const IDENTIFIER = /(^| )(id|uid|uuid|guid|eui|serial|sn|imei|mac|code|cd|zip|postcode|wban|usaf)$|^id /

/** 2 for a name of a device, 1 for one of a series or of anything, and otherwise 0. */
export function identityRank({ label, isSupplied, isRecordKey }: Column): number {
  const words = wordsOf(headOf(label))
  return isSupplied || DEVICE.test(words) ? 2 : Number(isRecordKey || SERIES.test(words))
}

/** Its digits name something rather than measure it. */
export const isIdentifier = (column: Column) =>
  identityRank(column) > 1 || IDENTIFIER.test(wordsOf(headOf(column.label)))

/** How many of the records differ in their time or their keys. */
export function countApart(
  size: number,
  keys: readonly Column[],
  times?: readonly (number | null)[],
): number {
  return new Set(
    Array.from({ length: size }, (_, i) =>
      [times && (times[i] ?? `row ${i}`), ...keys.map(({ values }) => values[i])].join('\0'),
    ),
  ).size
}

const FEWEST_SHARED = 5

/**
 * One or two columns that tell apart the records that the keys do not: a few codes, as a second instrument's number, or
 * values that come again at every time, as the depths of a chain of sensors. `isCode` says that it measures nothing.
 */
export function lastKeysAmong(
  columns: readonly Column[],
  keys: readonly Column[],
  times: readonly (number | null)[],
  isCode: (column: Column) => boolean,
) {
  const size = times.length
  const apart = countApart(size, keys, times)
  if (apart === size) return []
  function isFew(column: Column): boolean {
    if (size - apart < FEWEST_SHARED || !isCode(column)) return false
    const kinds = distinct(column.values)
    return (
      kinds.length <= Math.min(50, size / 4) && kinds.every((value) => !/^-?\d*[.,]\d/.test(String(value)))
    )
  }
  const isGrid = (column: Column) => apart > 1 && (apart - 1) * distinct(column.values).length < size
  const usable = columns.filter((column) => !isInList(column) && !column.values.includes(null))
  const codes = usable.filter(isFew)
  const tellApart = (some: Column[], rows = size) =>
    rows - countApart(rows, [...keys, ...some], times) <=
    (rows - (rows < size ? countApart(rows, keys, times) : apart)) / 10
  const isMostlyShared = apart <= size * 0.6
  const one = [...codes, ...(isMostlyShared ? usable.filter(isGrid) : [])].find((column) =>
    tellApart([column]),
  )
  if (one || !isMostlyShared) return one ? [one] : []
  const pairs = codes
    .slice(0, 8)
    .flatMap((first, i, all) => all.slice(i + 1).map((second) => [first, second]))
  return pairs.find((pair) => tellApart(pair, Math.min(size, 2000)) && tellApart(pair)) ?? []
}

/** Where one column holds values in several units, the column that says which quantity each is. */
export function quantityKeyAmong(columns: readonly Column[], units: Column): Column | undefined {
  const { length } = units.values
  const telling = columns.filter(
    (column) =>
      column !== units &&
      column.values.length === length &&
      !column.values.includes(null) &&
      countApart(length, [column]) <= length / 2 &&
      countApart(length, [column]) === countApart(length, [column, units]),
  )
  return best(telling, (column) => identityRank(column) - distinct(column.values).length / length)
}

/** Its words come round in a fixed order, as those of sensors that are read one after another. */
function takesTurns({ values }: Column): boolean {
  const { length } = distinct(values)
  const again = values.filter((value, i) => value === values[i - length] && value !== values[i - 1])
  return (
    /\p{L}/u.test(String(values[0])) &&
    values.length >= 4 * length &&
    again.length > 0.9 * (values.length - length)
  )
}

/**
 * What the protocol supplies, the device, and whatever else tells records of one time apart. A record without
 * its key is rejected, so a column with gaps is none.
 */
export function keysAmong(columns: readonly Column[], times?: readonly (number | null)[]): Column[] {
  const size = columns[0]?.values.length ?? 0
  const usable = columns.filter(
    (column) =>
      !isInList(column) &&
      !column.values.includes(null) &&
      !(column.label && !identityRank(column) && isTimeText(String(column.values[0]))),
  )
  const kinds = new Map(usable.map((column) => [column, distinct(column.values).length]))
  const recurs = (column: Column) => (kinds.get(column) as number) < size || size === 1
  const keys = usable.filter(({ isSupplied, isRecordKey }) => isSupplied || isRecordKey)

  const named = usable.filter((column) => identityRank(column) > 1)
  const devices =
    named.length > 0
      ? named
      : usable.filter((column) => /^id$/i.test(column.label) && recurs(column) && size > 1)
  const device = best(
    devices,
    (column) => (kinds.get(column) as number) + (/id$/i.test(column.label) ? 0.5 : 0),
  )
  if (device && keys.length === 0) keys.push(device)

  const countWith = (some: readonly Column[]) => countApart(size, some, times)
  // In a snapshot of many devices, each comes only once.
  const isSnapshot = countWith([]) === 1
  const others = usable.filter((column) =>
    identityRank(column) > 0
      ? recurs(column) || isSnapshot
      : times &&
        ((kinds.get(column) as number) <= size / 2 || (isSnapshot && size > FEWEST_SHARED && column.label)) &&
        (!column.label || /\p{L}/u.test(String(column.values[0]))),
  )
  for (let count = countWith(keys); count < size * 0.95 && keys.length < 4; ) {
    const counts = new Map(others.slice(0, 20).map((column) => [column, countWith([...keys, column])]))
    const next = best(
      counts,
      ([column, reached]) => reached * (1 + identityRank(column)) - (kinds.get(column) as number) / size,
    )
    if (!next || (!times && !recurs(next[0]))) break
    const isSeries = identityRank(next[0]) > 0 && next[1] >= 1.5 * count
    if (!isSeries && next[1] - count < (size - count) / 4) break
    keys.push(next[0])
    count = next[1]
  }
  const rota = keys.length === 0 && usable.find(takesTurns)
  return rota ? [rota] : keys
}

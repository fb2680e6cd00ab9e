// Which values are read in one request.
import { bytesNeeded, createBinaryReader, type Unusable } from '../../src/plugin.ts'
import {
  type AddressTerms,
  holdsBits,
  type ModbusSettings,
  TABLE_TERMS,
  type Table,
  tablesIn,
} from './settings.ts'

/** The addresses from `start` up to, but without, `end`. */
export interface Range {
  readonly table: Table
  readonly start: number
  readonly end: number
}

export interface Point extends Range {
  /** Takes the data of a reply that begins at the address `from`. */
  read(data: Buffer, from: number): unknown | Unusable
}

export interface Block extends Range {
  readonly points: readonly Point[]
}

export function pointOf(terms: AddressTerms): Point {
  const [table] = tablesIn(terms)
  const start = terms[table] as number
  if (holdsBits(table)) {
    const read = (data: Buffer, from: number) =>
      ((data[(start - from) >> 3] >> ((start - from) & 7)) & 1) === 1
    return { table, start, end: start + 1, read }
  }
  const reader = createBinaryReader(terms)
  const end = start + Math.ceil(bytesNeeded(terms) / 2)
  return { table, start, end, read: (data, from) => reader(data.subarray(2 * (start - from))) }
}

const blockOf = (points: readonly Point[]): Block => ({
  table: points[0].table,
  start: points[0].start,
  end: Math.max(...points.map(({ end }) => end)),
  points,
})

/** No value is split between two requests, since it could change between them. */
export function blocksOf(
  points: readonly Point[],
  { maxRegisters, maxUnused }: Pick<ModbusSettings, 'maxRegisters' | 'maxUnused'>,
): Block[] {
  return TABLE_TERMS.flatMap((table) => {
    const most = maxRegisters * (holdsBits(table) ? 16 : 1)
    const groups: Point[][] = []
    let end = 0
    const sorted = points
      .filter((each) => each.table === table)
      .sort((a, b) => a.start - b.start || a.end - b.end)
    for (const point of sorted) {
      const group = groups.at(-1)
      const joins = group && point.start - end <= maxUnused && point.end - group[0].start <= most
      if (joins) group.push(point)
      else groups.push([point])
      end = joins ? Math.max(end, point.end) : point.end
    }
    return groups.map(blockOf)
  })
}

/** Nothing if all its values are at the same addresses. */
export function halvesOf({ points }: Block): Block[] | undefined {
  const cuts = points.flatMap(({ start, end }, i) =>
    i > 0 && (start !== points[i - 1].start || end !== points[i - 1].end) ? i : [],
  )
  const cut = cuts[cuts.length >> 1]
  return cut ? [blockOf(points.slice(0, cut)), blockOf(points.slice(cut))] : undefined
}

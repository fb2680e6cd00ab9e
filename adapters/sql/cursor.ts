// Reads each row once, by a column that rises. Rows may share its value, and one may be committed after a higher one.
// So each poll starts a little behind the highest value, and knows the rows that it has had from there on.
import { digestOf, FatalError, readIso } from '../../src/plugin.ts'
import type { Cell, Column } from './database.ts'
import type { Overlap } from './settings.ts'

/** The cursor's value as the server wrote it, and a digest of the row. */
export type Mark = readonly [value: string, digest: string]

export interface CursorPosition {
  /** The lowest value that a new row may have. */
  readonly from?: string
  /** The rows from there on that have been read, lowest first. */
  readonly marks: readonly Mark[]
}

const USUAL_OVERLAP = { count: 100, duration: 10_000 }
const MOST_MARKS = 100_000
const MICROSECONDS = 1000n

const isTime = ({ kind }: Column) => kind === 'time' || kind === 'instant'

/** A whole number in the order of the values: for a time, microseconds. Undefined if the value has none. */
function rankOf(column: Column, value: string): bigint | undefined {
  if (!isTime(column) && /^\d+(\.\d*)?$|^-\d+$/.test(value)) return BigInt(value.split('.')[0])
  if (!isTime(column)) return Number.isFinite(Number(value)) ? BigInt(Math.floor(Number(value))) : undefined
  const { local = Number.NaN, offset = 0 } = readIso(value) ?? {}
  const [, finer = ''] = /\.\d{3}(\d{1,3})/.exec(value) ?? []
  return Number.isNaN(local)
    ? undefined
    : BigInt(local - offset) * MICROSECONDS + BigInt(finer.padEnd(3, '0'))
}

/** A time is spelled as `example` is: with an offset, or without. */
function valueAt(column: Column, rank: bigint, example: string): string {
  if (!isTime(column)) return `${rank}`
  const finer = ((rank % MICROSECONDS) + MICROSECONDS) % MICROSECONDS
  const text = new Date(Number((rank - finer) / MICROSECONDS)).toISOString().replace('T', ' ').slice(0, -1)
  return `${text}${`${finer}`.padStart(3, '0')}${readIso(example)?.offset === undefined ? '' : '+00'}`
}

export class Cursor {
  readonly column: Column
  private readonly index: number
  /** In ranks. Undefined for values that have an order but no distance, such as text. */
  private readonly overlap?: bigint
  private readonly onShortened: () => void
  private readonly ranks = new WeakMap<Mark, bigint | undefined>()

  constructor(
    columns: readonly Column[],
    index: number,
    overlap: Overlap | undefined,
    onShortened: () => void,
  ) {
    const column = columns[index]
    const wanted = isTime(column) ? 'a duration such as "PT5M"' : 'a count such as 1000'
    if (overlap && column.kind === 'other')
      throw new FatalError(
        `sc:overlap needs a cursor that is a number or a time, and ${column.name} is neither`,
      )
    if (overlap && overlap.size > 0 && overlap.isDuration !== isTime(column))
      throw new FatalError(`for the column ${column.name}, sc:overlap must be ${wanted}`)
    const size = overlap?.size ?? (isTime(column) ? USUAL_OVERLAP.duration : USUAL_OVERLAP.count)
    this.overlap = column.kind === 'other' ? undefined : BigInt(size) * (isTime(column) ? MICROSECONDS : 1n)
    this.column = column
    this.index = index
    this.onShortened = onShortened
  }

  markOf = (row: readonly Cell[]): Mark => [`${row[this.index]}`, digestOf(row, 12)]

  /** Those of the rows, which come in the cursor's order, that are not among the marks. */
  async *newAmong(batches: AsyncIterable<Cell[][]>, { marks }: CursorPosition): AsyncGenerator<Cell[][]> {
    const known = new Map<string, string[]>()
    for (const [value, digest] of marks) known.get(value)?.push(digest) ?? known.set(value, [digest])
    let tied: Cell[][] = []
    const newInTie = () => {
      const rows = tied
      tied = []
      const digests = known.get(`${rows[0]?.[this.index]}`) ?? []
      // One row that has the id of one before it is that row, updated.
      if (this.column.kind === 'integer' && rows.length === 1 && digests.length === 1) return []
      const counts = new Map<string, number>()
      for (const digest of digests) counts.set(digest, (counts.get(digest) ?? 0) + 1)
      return rows.filter((row) => {
        const [, digest] = this.markOf(row)
        return (counts.set(digest, (counts.get(digest) ?? 0) - 1).get(digest) as number) < 0
      })
    }
    for await (const rows of batches) {
      const found = rows.flatMap((row) => {
        const earlier = tied.length > 0 && `${tied[0][this.index]}` !== `${row[this.index]}` ? newInTie() : []
        if (!known.has(`${row[this.index]}`)) return [...earlier, row]
        tied.push(row)
        return earlier
      })
      if (found.length > 0) yield found
    }
    const last = newInTie()
    if (last.length > 0) yield last
  }

  /** The position once these further rows have been read. */
  after(position: CursorPosition, added: readonly Mark[]): CursorPosition {
    const { column, overlap } = this
    const all = [...position.marks, ...added]
    if (added.length === 0) return position
    if (overlap === undefined) return this.fromValue(all, added[added.length - 1][0])
    const ranked = all.map((mark) => ({ mark, rank: this.rankOf(mark) as bigint }))
    const unranked = ranked.find(({ rank }) => rank === undefined)
    if (unranked)
      throw new FatalError(
        `${column.name} is ${unranked.mark[0]} in a row, which no cursor can pass. Leave such rows out in sc:query`,
      )
    ranked.sort((a, b) => Number(a.rank - b.rank))
    const {
      mark: [example],
      rank: highest,
    } = ranked[ranked.length - 1]
    let floor = highest - overlap
    const surplus = ranked.at(-MOST_MARKS - 1)
    if (surplus && surplus.rank >= floor) {
      if (surplus.rank === highest) throw this.tooManyTies()
      floor = surplus.rank + 1n
      this.onShortened()
    }
    const before = position.from === undefined ? floor : (rankOf(column, position.from) as bigint)
    if (before > floor) floor = before
    return {
      from: valueAt(column, floor, example),
      marks: ranked.flatMap(({ mark, rank }) => (rank >= floor ? [mark] : [])),
    }
  }

  private rankOf(mark: Mark): bigint | undefined {
    if (!this.ranks.has(mark)) this.ranks.set(mark, rankOf(this.column, mark[0]))
    return this.ranks.get(mark)
  }

  private fromValue(all: readonly Mark[], from: string): CursorPosition {
    const marks = all.filter(([value]) => value === from)
    if (marks.length > MOST_MARKS) throw this.tooManyTies()
    return { from, marks }
  }

  private tooManyTies = () =>
    new FatalError(
      `more than ${MOST_MARKS} rows share one ${this.column.name}. Name a finer column in sc:nextFrom`,
    )
}

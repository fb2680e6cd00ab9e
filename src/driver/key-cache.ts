import type { Column, TextColumn } from '../core/batch.ts'
import type { Cell } from '../core/schema.ts'

const [FEWEST_SLOTS, MOST_SLOTS] = [1 << 6, 1 << 18]
/** Few keys get many slots each, up to this. One key does not, since a server may run a thousand such steps. */
const SPARSE_SLOTS = 1 << 12
/** Odd, and large enough that the small codes of two columns seldom give one slot. */
const SPREAD = 40_503

/**
 * Finds a row's key by numbers, with no text built or hashed: by a text's code from the decoder, or by a number itself.
 * They only say where to look. The cells there must equal the row's, so a stale or shared number merely costs time.
 */
export class KeyCache<Entry> {
  private entries: (Entry | undefined)[] = []
  /** For each slot, the cells of its key. */
  private cells: Cell[] = []
  /** For texts that came without a code. */
  private readonly codes = new Map<string, number>()
  private columns: readonly Column[] = []
  private givenCodes: readonly (Uint32Array | undefined)[] = []
  /** Where the key is one column, which is usual. */
  private sole?: Column
  private soleCodes?: Uint32Array
  private slot = 0

  /** Turns to the key columns of a batch. `keys` is how many are in use. */
  begin(columns: readonly Column[], keys: number): void {
    this.columns = columns
    this.givenCodes = columns.map((column) => (column as TextColumn).codes)
    this.sole = columns.length === 1 ? columns[0] : undefined
    this.soleCodes = this.givenCodes[0]
    let slots = Math.max(FEWEST_SLOTS, this.entries.length)
    const wanted = Math.max(2 * keys, Math.min(32 * keys, SPARSE_SLOTS))
    while (slots < wanted && slots < MOST_SLOTS) slots *= 4
    if (slots === this.entries.length) return
    this.entries = new Array(slots).fill(undefined)
    this.cells = new Array(slots * columns.length).fill(null)
  }

  get(row: number): Entry | undefined {
    const { sole, cells } = this
    if (!sole) return this.getBySeveral(row)
    const cell = sole[row]
    this.slot = (this.soleCodes?.[row] || this.codeOf(cell)) & (cells.length - 1)
    return cells[this.slot] === cell ? this.entries[this.slot] : undefined
  }

  private getBySeveral(row: number): Entry | undefined {
    const { columns, cells } = this
    let hash = 0
    for (let i = 0; i < columns.length; i++)
      hash = (Math.imul(hash, SPREAD) + (this.givenCodes[i]?.[row] || this.codeOf(columns[i][row]))) | 0
    const slot = hash & (this.entries.length - 1)
    this.slot = slot
    for (let i = 0; i < columns.length; i++)
      if (cells[slot * columns.length + i] !== columns[i][row]) return undefined
    return this.entries[slot]
  }

  /** For the row that was last asked for. */
  set(row: number, entry: Entry): void {
    const { columns, slot } = this
    for (let i = 0; i < columns.length; i++) this.cells[slot * columns.length + i] = columns[i][row]
    this.entries[slot] = entry
  }

  private codeOf(cell: Cell): number {
    if (typeof cell !== 'string') return Number(cell) | 0
    const { codes } = this
    const known = codes.get(cell)
    if (known !== undefined) return known
    if (codes.size >= this.entries.length) codes.clear()
    return codes.set(cell, codes.size).size - 1
  }
}

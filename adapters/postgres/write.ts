import { type Parcel, type RefusedEvent, rowsOf, Unusable } from '../../src/plugin.ts'
import { type Lines, linesOf } from './copy-text.ts'
import type { Session } from './session.ts'
import type { Table } from './table.ts'

/** Bad data, a broken constraint or a view's check, a value past a limit, and a trigger's own error. */
const FAULTS_OF_ROWS = /^(22|23|44|54|P0)/

/** Writes parcels of one schema in the session's transaction, all but the events that it gives back. */
export async function writeEvents(
  session: Session,
  table: Table | Unusable,
  parcels: readonly Parcel[],
): Promise<RefusedEvent[]> {
  if (table instanceof Unusable)
    return parcels.flatMap((parcel) =>
      Array.from(parcel.times, (_, index) => ({ parcel, index, reason: table.why })),
    )
  const refusals: RefusedEvent[] = []
  const encoded = new Map<Parcel, Lines>()
  const linesIn = (parcel: Parcel): Lines => {
    const refuse = (index: number, reason: string) => refusals.push({ parcel, index, reason })
    if (!encoded.has(parcel)) encoded.set(parcel, linesOf(rowsOf(parcel), table.columns, refuse))
    return encoded.get(parcel) as Lines
  }
  const attempt = (pieces: Iterable<Buffer>) => session.attempt(FAULTS_OF_ROWS, () => table.write(pieces))

  /** Halves what the server refuses until the rows at fault are found. */
  async function writeRange(parcel: Parcel, from: number, to: number): Promise<void> {
    const { bytes, starts } = linesIn(parcel)
    const error = starts[from] < starts[to] && (await attempt([bytes.subarray(starts[from], starts[to])]))
    if (!error) return
    if (to - from === 1)
      return void refusals.push({ parcel, index: from, reason: `PostgreSQL says: ${error.message}` })
    const middle = (from + to) >> 1
    await writeRange(parcel, from, middle)
    await writeRange(parcel, middle, to)
  }

  // The server reads one parcel while the next is encoded.
  function* all() {
    for (const parcel of parcels) yield linesIn(parcel).bytes
  }
  if (await attempt(all())) for (const parcel of parcels) await writeRange(parcel, 0, parcel.times.length)
  return refusals
}

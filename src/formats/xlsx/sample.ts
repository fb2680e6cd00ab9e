import { DEFAULT_LIMITS } from '../limits.ts'
import type { SheetRow } from './workbook.ts'

/** The first rows of each sheet of a whole workbook, as the decoder sees them. It throws if that is unreadable. */
export async function sheetRows(
  workbook: Buffer,
  most = Infinity,
): Promise<{ name: string; rows: SheetRow[] }[]> {
  const { Workbook } = await import('./workbook.ts')
  const book = new Workbook(workbook, DEFAULT_LIMITS)
  return [...book.sheets.keys()].map((name) => {
    const rows: SheetRow[] = []
    for (const portion of book.rows(name)) {
      for (const row of portion) rows.push(row)
      if (rows.length >= most) break
    }
    return { name, rows: rows.slice(0, most) }
  })
}

// Where the columns of a sensor come from.
import type { Scalar } from '../core/schema.ts'

/** For each list around a value, the index to take, or null to keep the whole list. */
export type Picks = readonly (number | null)[]

/** The value is missing in each row that does not have this name in that column. */
export interface Tag {
  readonly column: number
  readonly name: string
}

export type ColumnSource =
  | { readonly from: number; readonly picks: Picks; readonly tag?: Tag }
  | { readonly constant: Scalar | null }
  | { readonly arrival: true }

/** Lays out a sensor's columns. Names and nesting are the plan's business, so most are only reordered. */
export interface StructureStep {
  readonly kind: 'structure'
  readonly columns: readonly ColumnSource[]
  /** The sensor's event time is not its source's, so the source's watermark says nothing but when it ends. */
  readonly hasOwnTime?: boolean
}

export const copyOfColumn = (from: number): ColumnSource => ({ from, picks: [] })

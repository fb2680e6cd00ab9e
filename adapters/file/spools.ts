// The hidden files of a Parquet sink, which are there only while a file is unfinished.
import type { SetMemo } from './file-set.ts'
import { statOf } from './listing.ts'
import { hiddenBeside } from './names.ts'

export const spoolOf = (path: string) => hiddenBeside(path, 'spool')
export const draftOf = (path: string) => hiddenBeside(path, 'draft')

export const hasSpools = (memo: unknown) =>
  Boolean(
    (memo as SetMemo | undefined)?.files?.some(([path]) => statOf(spoolOf(path)) ?? statOf(draftOf(path))),
  )

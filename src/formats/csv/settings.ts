import type { NotationSettings } from '../cells/notation.ts'

export interface CsvSettings extends NotationSettings {
  readonly delimiter?: string
  readonly commentPrefix?: string
  readonly header: boolean
  readonly skipRows?: number
  readonly skipAfterHeader?: number
  readonly skipFooter?: number
  readonly timeColumns?: string
  readonly extraFields?: boolean
  readonly shortRows?: boolean
  readonly maxColumns: number
  readonly maxRecordLines: number
}

/** Those that are detected, the least likely to stand inside a value first. A space means runs of blanks. */
export const DELIMITERS = ['\t', ';', '|', ',', ' ']

/** The delimiter that a spreadsheet's `sep=;` line names. */
export const announcedDelimiter = (line: string) => /^"?sep=([\t -~])"?[\s,;]*$/i.exec(line)?.[1]

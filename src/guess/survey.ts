// What a look at a sample finds, in the same form for every format.
import { EACH } from '../core/format.ts'
import type { Path, Scalar } from '../core/schema.ts'

/** What a person may know, and a sample may not show. */
export interface Hints {
  /** For times that state none: an IANA zone or an offset. */
  readonly timeZone?: string
  /** Whether 03/04/2026 is in April (`dmy`) or March (`mdy`). `ymd` is for 26/04/03. */
  readonly dateOrder?: 'dmy' | 'mdy' | 'ymd'
  readonly decimalChar?: '.' | ','
  readonly encoding?: string
  /** The path to the records of a JSON or XML document. */
  readonly records?: Path
  readonly sheet?: string
}

/** A doubt that a hint would settle, worded for the command line's flag and for a form that asks. */
export interface Question {
  readonly hint: keyof Hints
  readonly withFlag: string
  readonly inForm: string
}

/** Something that the sample leaves open. */
export type Concern = string | Question

/** Terms by their local names, with values as a model's settings hold them. */
export type Terms = Record<string, Scalar | readonly (Scalar | Path)[] | undefined>

/** One node of the model, and what the sample leaves open about it. */
export interface Statement {
  readonly terms: Terms
  readonly doubts: Concern[]
}

export type Steps = readonly (string | typeof EACH)[]

export interface Column {
  /** In a table it is just the name. */
  readonly path: Steps
  /** What the source calls it. It is empty in a table with no header. */
  readonly label: string
  /** One for each record, or inside a list for each item. Text is trimmed, and null if it is empty. */
  readonly values: readonly (Scalar | null)[]
  /** Its position, where that finds it rather than its name. */
  readonly index?: number
  /** How `sc:parts` can refer to it. */
  readonly reference?: Path
  /** As `sc:outer`. */
  readonly outer?: true | number
  /** As `sc:preamble`. */
  readonly preamble?: string
  /** Its empty cells were given the value above them. */
  readonly isFilledDown?: boolean
  readonly isSupplied?: boolean
  /** It holds the keys of an object of records, or the labels of series. */
  readonly isRecordKey?: boolean
  /** What a row or an object of units says of it. */
  readonly captions?: readonly string[]
  /** Headings that may be merged over it and its neighbours. */
  readonly groups?: readonly string[]
  /** The pattern of its values, where they are hours from the header. */
  readonly clockFormat?: string
  /** What the source's own schema says of it. */
  readonly type?: 'string' | 'boolean' | 'long' | 'double'
  readonly unit?: string
}

export interface Survey {
  readonly type: 'Csv' | 'Xlsx' | 'Json' | 'Xml' | 'SenML' | 'Text' | 'Avro' | 'Parquet' | 'InfluxLine'
  readonly format: Statement
  readonly columns: readonly Column[]
  /** Text around the records: titles, comments, footers, and outer values as `name: value`. */
  readonly remarks: readonly string[]
  /** It chose itself how many records to look at, and there were more. */
  readonly isPartial?: boolean
  /** The lines above a table's header. */
  readonly titles?: readonly string[]
  /** For each record, the index of its document. */
  readonly origins: readonly number[]
}

export interface Property extends Statement {
  readonly path: Steps
  readonly label: string
  readonly isSupplied?: boolean
  /** The terms of its protocol, as Turtle. */
  readonly statements?: readonly string[]
  /** It only serves another raw property. */
  isHelper?: boolean
  functionality?: 'Timestamp' | 'Key'
  /** The unit that values with a unit of their own are published in. */
  publishedUnit?: string
}

export const question = (
  hint: Question['hint'],
  doubt: string,
  advice: Omit<Question, 'hint'>,
): Question => ({ hint, withFlag: doubt + advice.withFlag, inForm: doubt + advice.inForm })

export const isInList = ({ path }: { readonly path: Steps }) => path.includes(EACH)

const FILLED_DOWN =
  'an empty cell is taken to repeat the last one above it. If it does not, remove sc:fillDown'

export const propertyFor = (column: Column, terms: Terms = {}, doubts: Concern[] = []): Property => ({
  path: column.path,
  label: column.label,
  isSupplied: column.isSupplied,
  terms: {
    column: column.index,
    outer: column.outer,
    preamble: column.preamble,
    fillDown: column.isFilledDown,
    ...terms,
  },
  doubts: column.isFilledDown ? [...doubts, FILLED_DOWN] : doubts,
})

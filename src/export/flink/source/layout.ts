// Where each raw field stands among the physical columns of Flink's JSON and CSV formats.
import type { RawField } from '../../../core/format.ts'
import type { FeedPlan } from '../../../plan/plan.ts'
import type { Notation } from '../expressions/cells.ts'
import type { Refusals } from '../refusals.ts'
import type { Options } from '../sql.ts'
import { csvLayout } from './csv-layout.ts'
import { jsonLayout } from './json-layout.ts'
import type { Misreading } from './misreadings.ts'

export interface Layout {
  /** The names of the physical columns, which all hold text. */
  readonly columns: readonly string[]
  readonly options: Options
  /** What a record must satisfy to be readable at all. */
  readonly conditions: readonly string[]
  readonly notation?: Notation
  cellOf(field: RawField): string
  /** What the format would get wrong, given the fields that are taken as text. */
  misreadings(texts: readonly RawField[]): Misreading[]
}

/** `head` is the start of the file, if the source is one that can be read. */
export function layoutOf(feed: FeedPlan, head: Buffer | undefined, refusals: Refusals): Layout | undefined {
  const { format } = feed
  if (format.type !== 'Json' && format.type !== 'Csv')
    return refusals.add(format, undefined, 'the export reads sc:Json and sc:Csv')
  const isUtf8 = format.encoding ? /^utf-?8$/i.test(format.encoding) : !head || isUtf8Start(head)
  if (!isUtf8) return refusals.add(format, 'encoding', 'Flink reads only UTF-8')
  return (format.type === 'Json' ? jsonLayout : csvLayout)(feed, head, refusals)
}

function isUtf8Start(head: Buffer): boolean {
  try {
    return !new TextDecoder('utf-8', { fatal: true }).decode(head, { stream: true }).includes('\0')
  } catch {
    return false
  }
}

// Watches raw records for signs that their model no longer fits them.
import { type Batch, cellAt } from '../../core/batch.ts'
import type { Layout, RawField } from '../../core/format.ts'
import { listOf, plural, show } from '../../core/text.ts'

/** A field in which the records no longer fit the raw data model. */
export interface Drift {
  readonly key: string
  readonly change: 'appeared' | 'vanished' | 'changed type'
  /** The key of the device that shows it, on a stream. */
  readonly device?: string
  readonly message: string
}

const MOST_WATCHED_KEYS = 1000

/** Compares each layout with those before it, and reports each change of each key once. */
export function createDriftWatch(report: (drift: Drift) => void): (layout: Layout) => void {
  let known: Map<string, string> | undefined
  const reported = new Set<string>()

  function note(key: string, change: Drift['change'], detail = '') {
    if (reported.has(`${change} ${key}`)) return
    reported.add(`${change} ${key}`)
    report({ key, change, message: `the key ${show(key)} ${change}${detail}` })
  }

  return (layout) => {
    known ??= new Map(layout)
    for (const [key, kind] of layout) {
      const before = known.get(key)
      if (before === undefined && known.size >= MOST_WATCHED_KEYS) continue
      if (before === undefined) note(key, 'appeared')
      else if (![kind, 'null'].includes(before) && kind !== 'null')
        note(key, 'changed type', ` from ${before} to ${kind}`)
      if (before === undefined || kind !== 'null') known.set(key, kind)
    }
    for (const key of known.keys()) if (!layout.has(key)) note(key, 'vanished')
  }
}

const RECORDS_TO_JUDGE = 1000

/** Warns of described properties that the first records never hold, which is how a misspelt key shows. */
export function createAbsenceWatch(fields: readonly RawField[], warn: (message: string) => void) {
  let absent = fields.map((_, column) => column)
  let records = 0

  function end() {
    const names = [...new Set(absent.map((column) => show(fields[column].name)))]
    if (records > 0 && names.length > 0) {
      warn(
        `no value for ${listOf(names)} in the first ${plural(records, 'record')}. If that is wrong, check sc:runtimeName`,
      )
    }
    absent = []
  }

  function see({ rows, columns, flaws }: Batch) {
    if (absent.length === 0) return
    const sound = rows.filter((row) => !flaws?.has(row))
    records += sound.length
    absent = absent.filter((column) => rows.every((row) => cellAt(columns[column], row) === null))
    if (records >= RECORDS_TO_JUDGE) end()
  }

  return { see, end }
}

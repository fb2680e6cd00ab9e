// One bad value of a typed record is null, counted and named, and costs no other.
import { type Batch, cellAt } from '../../core/batch.ts'
import { type Clock, elapsedOn } from '../../core/clock.ts'
import type { BadValue, RawField } from '../../core/format.ts'
import type { Log } from '../../core/log.ts'
import { show } from '../../core/text.ts'

/** A value that keeps going bad gets so many warnings in a period, and is then only counted. */
const MOST_WARNINGS = 5
const PERIOD = 600_000

interface Watched {
  readonly column: number
  /** The reason that the log last gave, while it holds. */
  why?: string
  since: number
  warnings: number
}

/** Follows the values of one endpoint, and logs each change of their state. */
export class BadValueWatch {
  /** For the batch that is being built: by row, then by the value's name. */
  private found = new Map<number, Map<string, BadValue>>()
  private readonly watched = new Map<string, Watched>()
  private readonly label: string
  private readonly fields: readonly RawField[]
  private readonly counts: Map<string, number>
  private readonly context: { clock: Clock; log: Log }

  constructor(
    label: string,
    fields: readonly RawField[],
    counts: Map<string, number>,
    context: BadValueWatch['context'],
  ) {
    this.label = label
    this.fields = fields
    this.counts = counts
    this.context = context
  }

  note = (row: number, bad: BadValue): void => {
    const ofRow = this.found.get(row) ?? new Map()
    this.found.set(row, ofRow.set(this.fields[bad.column].name, bad))
  }

  /** Call it with each batch, after its bad values were noted. */
  see({ rows, columns }: Batch): void {
    const { found, watched, counts } = this
    if (found.size === 0 && watched.size === 0) return
    this.found = new Map()
    const now = elapsedOn(this.context.clock)
    for (const [name, state] of watched) {
      if (now - state.since < PERIOD) continue
      if (state.why === undefined) watched.delete(name)
      else watched.set(name, { ...state, since: now, warnings: 0 })
    }
    for (const row of rows) {
      const ofRow = found.get(row)
      for (const [name, bad] of ofRow ?? []) {
        counts.set(name, (counts.get(name) ?? 0) + 1)
        this.wentBad(name, bad, now)
      }
      for (const [name, state] of watched) {
        if (state.why === undefined || state.warnings >= MOST_WARNINGS || ofRow?.has(name)) continue
        if (cellAt(columns[state.column], row) === null) continue
        state.why = undefined
        const outage = `${this.label}: ${name}`
        this.context.log.info(`${outage} is good again`, { outage, isOver: true })
      }
    }
  }

  private wentBad(name: string, { column, value, why }: BadValue, now: number): void {
    const state = this.watched.get(name) ?? { column, since: now, warnings: 0 }
    this.watched.set(name, state)
    if (state.why === why || state.warnings >= MOST_WARNINGS) return
    state.why = why
    const outage = `${this.label}: ${name}`
    const reason = value === undefined ? why : `${show(value)} ${why}`
    const then = ++state.warnings < MOST_WARNINGS ? '' : '. It keeps changing, so for now it is only counted'
    this.context.log.warn(`${outage} is bad, and is taken as missing: ${reason}${then}`, {
      outage,
      isOver: false,
    })
  }
}

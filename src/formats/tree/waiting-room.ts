import type { RawField } from '../../core/format.ts'
import { tooMuchHeld } from '../limits.ts'
import type { RecordWriter, TreeRecord } from './record-writer.ts'

export interface RecordSink {
  add(record: TreeRecord): void
  /** More is known of the objects around the records. */
  reconsider?(): void
  /** One top-level value has ended, or has broken off. */
  finish(isWhole: boolean): void
}

/** The keys outside the records whose values are worth keeping. */
export function outerNames(fields: readonly RawField[]): Set<unknown> {
  const outward = fields.filter(({ terms, isUnit }) => terms.outer || isUnit)
  return new Set(outward.flatMap(({ path, terms }) => [...path, ...(terms.parts ?? []).flat()]))
}

/** Writes records in their order, each once the outer values that it needs have come or can come no more. */
export function createWaitingRoom(writer: RecordWriter, limit: number): RecordSink {
  let held: TreeRecord[] = []
  let size = 0

  /** With `whyNot`, those that still wait are rejected. */
  function release(whyNot?: (name: string) => string) {
    for (const record of held) {
      const awaited = whyNot && writer.awaited(record)
      writer.write(awaited ? { ...record, problem: whyNot(awaited) } : record)
    }
    held = []
  }

  return {
    add(record) {
      if (held.length === 0 && !writer.awaited(record)) return writer.write(record)
      held.push(record)
      size += record.raw?.length ?? 16 * Object.keys(record.value ?? {}).length
      if (size > limit) release((name) => tooMuchHeld(`the records that come before ${name} take`, limit))
    },
    reconsider() {
      if (held.length === 0 || held.some((record) => writer.awaited(record))) return
      release()
      size = 0
    },
    finish(isWhole) {
      if (held.length > 0) release(isWhole ? undefined : (name) => `the document breaks off before ${name}`)
      size = 0
    },
  }
}

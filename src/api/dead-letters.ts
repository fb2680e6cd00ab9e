import type { DeadLetter } from '../core/agent.ts'
import { publicDeadLetter } from '../runtime/outbox/dead-letters.ts'
import type { Retry } from '../runtime/retry.ts'
import { openReader } from '../store/folder.ts'
import type { DeadLetterReader, StoredDeadLetter } from '../store/store.ts'

/** A dead letter as a state folder keeps it. */
export interface StoredLetter extends DeadLetter {
  readonly id: number
  /** When it was written, in epoch milliseconds. */
  readonly time: number
}

export interface LetterFilter {
  /** The name of the sensor whose letter it is. */
  readonly sensor?: string
  readonly kind?: DeadLetter['kind']
  /** Text that its reason holds, in any case. */
  readonly reason?: string
  /** Epoch milliseconds. */
  readonly since?: number
}

/** Chooses one page of dead letters, oldest first. */
export interface LetterQuery extends LetterFilter {
  /** The `next` of the page before. */
  readonly after?: number
  /** Pages backwards, newest first: from the newest with `Infinity`, and then from the `next` of the page before. */
  readonly before?: number
  /** The default is 100. */
  readonly limit?: number
}

/** One page of `readDeadLetters`. */
export interface LetterPage {
  readonly letters: readonly StoredLetter[]
  /** Absent on the last page. */
  readonly next?: number
  /** How many have gone to keep within their quota. */
  readonly discarded: number
}

const LETTERS_PER_READ = 200

export const matching =
  ({ sensor, kind, reason = '', since = -Infinity }: LetterFilter) =>
  (letter: StoredDeadLetter) =>
    letter.sensor === (sensor ?? letter.sensor) &&
    letter.kind === (kind ?? letter.kind) &&
    letter.time >= since &&
    letter.reason.toLowerCase().includes(reason.toLowerCase())

export interface RetryCounts {
  /** How many letters were taken again. Those that were dropped again are new letters. */
  retried: number
  /** How many stay as they were, by the reason. */
  readonly kept: Map<string, number>
}

/** Chooses the letters that match, late ones only where their kind is named, and counts what becomes of them. */
export function retryOf(filter: LetterFilter): { retry: Retry; counts: RetryCounts } {
  const isMatch = matching(filter)
  const counts: RetryCounts = { retried: 0, kept: new Map() }
  const retry: Retry = {
    isChosen: (letter) => isMatch(letter) && (letter.kind !== 'late' || filter.kind === 'late'),
    onLetter(_, whyNot) {
      if (whyNot) counts.kept.set(whyNot, (counts.kept.get(whyNot) ?? 0) + 1)
      else counts.retried++
    },
  }
  return { retry, counts }
}

const storedLetter = (letter: StoredDeadLetter): StoredLetter => ({
  id: letter.id,
  time: letter.time,
  ...publicDeadLetter(letter),
})

export function* lettersIn(reader: DeadLetterReader, query: LetterQuery): Generator<StoredLetter> {
  let read = reader.letters(query.after ?? 0, LETTERS_PER_READ)
  for (; read.length > 0; read = reader.letters(read[read.length - 1].id, LETTERS_PER_READ)) {
    yield* read.filter(matching(query)).map(storedLetter)
  }
}

/** Ids rise by one, so the newest is found by halving. */
function newestId(reader: DeadLetterReader): number {
  let id = 0
  for (let step = 2 ** 40; step >= 1; step /= 2) if (reader.letters(id + step - 1, 1).length > 0) id += step
  return id
}

function* lettersBefore(
  reader: DeadLetterReader,
  before: number,
  filter: LetterFilter,
): Generator<StoredLetter> {
  for (let end = Math.min(before - 1, newestId(reader)); end > 0; end -= LETTERS_PER_READ) {
    const read = reader.letters(Math.max(0, end - LETTERS_PER_READ), LETTERS_PER_READ)
    if (read[0].id > end) return
    yield* read
      .filter((letter) => letter.id <= end && matching(filter)(letter))
      .reverse()
      .map(storedLetter)
  }
}

export function pageOf(reader: DeadLetterReader, query: LetterQuery = {}): LetterPage {
  const letters: StoredLetter[] = []
  const discarded = reader.discardedDeadLetters
  const all =
    query.before === undefined ? lettersIn(reader, query) : lettersBefore(reader, query.before, query)
  for (const letter of all) {
    if (letters.length >= (query.limit ?? 100)) return { letters, next: letters.at(-1)?.id, discarded }
    letters.push(letter)
  }
  return { letters, discarded }
}

/**
 * A page of the dead letters in a state folder, whether or not a run holds it.
 *
 * @example
 * const folder = stateFolderFor(await load('rig.ttl'))
 * const { letters, next } = readDeadLetters(folder, { kind: 'rejected', limit: 20 })
 * if (next !== undefined) readDeadLetters(folder, { kind: 'rejected', after: next })
 */
export function readDeadLetters(folder: string, query?: LetterQuery): LetterPage {
  const reader = openReader(folder)
  try {
    return pageOf(reader, query)
  } finally {
    reader.close()
  }
}

/** The values in a reason differ from record to record; the property and the rule make its sort. */
export const sortOf = ({ sensor, kind, reason }: DeadLetter) =>
  `${sensor} ${kind} ${reason.replace(/".*["…]|[{[].*[}\]…]|-?\b\d[\w.:+-]*/g, '')}`

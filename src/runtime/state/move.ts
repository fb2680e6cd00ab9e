// Moves a part of one store into another, as when a union joins two served streams, or is removed again.
// All is copied before anything is removed, so a kill in between loses nothing.
import type { StateEntry } from '../../core/agent.ts'
import { digestOf } from '../../core/digest.ts'
import type { PipelinePlan } from '../../plan/plan.ts'
import type { Commit, StateReader, Store, StoredDeadLetter } from '../../store/store.ts'
import { queueOf } from '../outbox/destination.ts'
import { type Origin, originOf } from './origins.ts'
import { generationOf } from './resume.ts'
import {
  FINGERPRINTS,
  feedSpace,
  healthSpace,
  ORIGINS,
  pastHoursSpace,
  QUEUES,
  SCHEMAS,
  SEQUENCES,
  savedIn,
  stepSpace,
  TALLIES,
} from './spaces.ts'

const BYTES_PER_COMMIT = 16 << 20
const LETTERS_PER_COMMIT = 1000

/** The spaces of a pipeline's inputs and steps that a store has, with their fingerprints. */
function fingerprintsFor(store: StateReader, { feeds, sensors }: PipelinePlan): StateEntry[] {
  const names = sensors.map(({ name }) => name)
  const longestFirst = [...names, ...savedIn(store, SEQUENCES).keys()].sort((a, b) => b.length - a.length)
  const ownerOf = (space: string) =>
    longestFirst.find((name) => space.startsWith(stepSpace(name, { stateName: '' })))
  return [...store.load(FINGERPRINTS)].filter(
    ([space]) => feeds.some(({ id }) => feedSpace(id) === space) || names.includes(ownerOf(space) as string),
  )
}

/** Puts the positions and the steps' state that `from` has of this pipeline in place of any others. */
export function stateCopy(
  from: StateReader,
  pipeline: PipelinePlan,
): Required<Pick<Commit, 'cleared' | 'state'>> {
  const fingerprints = fingerprintsFor(from, pipeline)
  const health = pipeline.sensors.flatMap(({ name }) => [healthSpace(name), pastHoursSpace(name)])
  const cleared = [...fingerprints.map(([space]) => space), ...health.filter((space) => from.holds(space))]
  const spaces = cleared.map((space) => [space, [...from.load(space)]] as const)
  return { cleared, state: [[FINGERPRINTS, fingerprints], ...spaces] }
}

function originEntry(name: string, from: Store, to: Store): StateEntry {
  const { folder = from.id, resets } = originOf(from, name)
  return [name, { folder, resets: resets + generationOf(from) - generationOf(to) } satisfies Origin]
}

/** A queue keeps its numbers, by which its sink knows what it has. Only behind another's events does it get new ones. */
function copyQueue(queue: string, record: unknown, from: Store, to: Store): void {
  const first = from.sequence(queue)
  const origin = originEntry(queue, from, to)
  const isHalfCopied =
    originOf(to, queue).folder === (origin[1] as Origin).folder && to.sequence(queue) === first
  if (to.queued(queue) === 0 || isHalfCopied) {
    const state = [[QUEUES, [[queue, record]]] as const, [ORIGINS, [origin]] as const]
    to.commit({ restarted: [[queue, first]], state })
  }
  for (let next = first, parcels = from.peek(queue, BYTES_PER_COMMIT); parcels.length > 0; ) {
    to.commit({ parcels: parcels.map((parcel) => [queue, parcel]) })
    next += parcels.length
    parcels = from.peek(queue, BYTES_PER_COMMIT, next)
  }
}

function* letterPagesOf(store: Store): Iterable<StoredDeadLetter[]> {
  for (let page = store.letters(0, LETTERS_PER_COMMIT); page.length > 0; ) {
    yield page
    page = store.letters(page[page.length - 1].id, LETTERS_PER_COMMIT)
  }
}

const contentOf = ({ sensor, time, position, raw, reason }: StoredDeadLetter) =>
  digestOf([sensor, time, position, raw, reason], 32)

/** Gives their ids in `from`. A move that was cut short has copied some already. */
function copyLetters(from: Store, to: Store, isWanted: (sensor: string) => boolean): number[] {
  const ids: number[] = []
  const copied = new Set<string>()
  for (const page of letterPagesOf(to)) for (const letter of page) copied.add(contentOf(letter))
  const [theirs, ours] = [generationOf(from), generationOf(to)]
  const renumbered = (letter: StoredDeadLetter) => ({
    ...letter,
    generation: letter.generation - theirs + ours,
  })
  for (const page of letterPagesOf(from)) {
    const wanted = page.filter(({ sensor }) => isWanted(sensor))
    to.commit({ letters: wanted.filter((letter) => !copied.has(contentOf(letter))).map(renumbered) })
    ids.push(...wanted.map(({ id }) => id))
  }
  return ids
}

/**
 * Copies what `from` has of the pipeline, and gives the commit that removes it there. With `isLast`, the events and
 * dead letters of sensors that are gone come too.
 */
export function copyPipeline(from: Store, to: Store, pipeline: PipelinePlan, isLast: boolean): Commit {
  const isWanted = (sensor: string) => isLast || pipeline.sensors.some(({ name }) => name === sensor)
  const named = pipeline.sensors.flatMap(({ sinks }) => sinks.map(queueOf))
  const queues = [...from.load(QUEUES)].filter(([queue]) => isLast || named.includes(queue))
  const copy = stateCopy(from, pipeline)
  const feeds = pipeline.feeds.map(({ id }) => feedSpace(id)).filter((space) => copy.cleared.includes(space))
  const published = savedIn<number>(to, SEQUENCES)
  const sequences = [...savedIn<number>(from, SEQUENCES)].filter(
    ([sensor, count]) => isWanted(sensor) && count > (published.get(sensor) ?? 0),
  )
  to.commit({
    cleared: copy.cleared,
    state: [
      ...copy.state,
      [ORIGINS, feeds.map((space) => originEntry(space, from, to))],
      [SEQUENCES, sequences],
      [TALLIES, [...from.load(TALLIES)].filter(([sensor]) => isWanted(sensor))],
      [SCHEMAS, [...from.load(SCHEMAS)]],
    ],
  })
  for (const [queue, record] of queues) copyQueue(queue, record, from, to)
  const without = (names: readonly string[]) => names.map((name): StateEntry => [name, undefined])
  return {
    removedLetters: copyLetters(from, to, isWanted),
    restarted: queues.map(([queue]) => [queue, 0]),
    cleared: copy.cleared,
    state: [
      [FINGERPRINTS, without(copy.cleared)],
      [QUEUES, without(queues.map(([queue]) => queue))],
    ],
  }
}

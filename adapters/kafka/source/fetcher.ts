// Rounds of fetching, in which no partition holds up another. Its invariants:
// - A partition is asked for again only once its last answer is used, or its back-off is over.
// - An answer that misses its round is kept for the next, and is used only at the offset that it was asked for.
// - A partition without an answer counts as having more, so that event time waits for it.
import { FatalError, type SourceContext } from '../../../src/plugin.ts'
import { type Loss, type Message, readBatches } from '../wire/batch-reader.ts'
import { type Cluster, EARLIEST } from '../wire/cluster.ts'
import { explained, isOfType } from '../wire/errors.ts'
import type { Offsets, Partition } from '../wire/partition.ts'
import { errorFor } from '../wire/requests.ts'
import { atMost } from '../wire/waiting.ts'
import { type Answer, type FetchRequest, fetchFrom } from './fetch.ts'
import type { Outages } from './outages.ts'

/** What one round of fetching found in one partition. */
export interface Fetched {
  readonly partition: Partition
  readonly entries: readonly (Message | Loss)[]
  readonly next: number
  /** It has records past `next`, if only behind a transaction that is still open. */
  readonly hasMore: boolean
}

export interface Wanted extends Omit<FetchRequest, 'maxBytes'> {
  /** Where to stop. Without it, there is no end. */
  readonly to?: Offsets
  /** Messages, over all partitions. */
  readonly most?: number
  readonly maxUnpackedSize: number
}

interface Outcome {
  readonly from: number
  /** A broker that throttles a client answers with nothing. */
  readonly answer?: Answer
  /** Where the partition starts, if `from` is not in it. */
  readonly earliest?: number
  readonly error?: unknown
}

const BYTES_PER_ROUND = 1 << 20
const LEAST_BYTES_PER_PARTITION = 1 << 15
const UNPACKING_FACTOR = 4
/** How long a round waits for a leader. */
const LONGEST_ROUND = 1000

function afterGap(partition: Partition, from: number, earliest: number, to: number): Fetched {
  const { name } = partition
  if (earliest <= from) {
    throw new FatalError(
      `${name} ends before offset ${from}, where reading had got to, so it was made anew or has lost records. Start again with --reset-state, and with another sc:group if there is one`,
    )
  }
  const next = Math.min(earliest, to)
  const reason = `offsets ${from} to ${next - 1} of ${name} were removed before they were read. Keep the topic's records for longer, or read sooner`
  return { partition, entries: from === EARLIEST ? [] : [{ offset: next - 1, reason }], next, hasMore: true }
}

export class Fetcher {
  /** By partition, the request or the back-off that it waits for. */
  private readonly waiting = new Map<string, Promise<unknown>>()
  private readonly outcomes = new Map<string, Outcome>()
  private readonly cluster: Cluster
  private readonly outages: Outages
  private readonly context: Pick<SourceContext, 'clock' | 'clientId'>

  constructor(cluster: Cluster, outages: Outages, context: Fetcher['context']) {
    this.cluster = cluster
    this.outages = outages
    this.context = context
  }

  /** It throws if none of the partitions can be read, or if trying again cannot help. */
  async round(partitions: readonly Partition[], wanted: Wanted): Promise<Fetched[]> {
    const { maxUnpackedSize } = wanted
    const maxBytes = Math.max(LEAST_BYTES_PER_PARTITION, Math.floor(BYTES_PER_ROUND / partitions.length))
    const asked = await this.askLeaders(partitions, { ...wanted, maxBytes })
    const outcomes = this.takeOutcomes(partitions, wanted.from)
    const busy = [...outcomes.values()].filter(({ answer }) => answer?.bytes.length).length
    const most = Math.ceil((wanted.most ?? Infinity) / Math.max(1, busy))
    const round: Fetched[] = []
    for (const partition of partitions) {
      const [from, to = Infinity] = [
        wanted.from.get(partition.name) as number,
        wanted.to?.get(partition.name),
      ]
      const { answer, earliest } = outcomes.get(partition) ?? {}
      if (earliest !== undefined) round.push(afterGap(partition, from, earliest, to))
      else if (!answer) round.push({ partition, entries: [], next: from, hasMore: from < to })
      else {
        const slice = { ...answer, from, to, most, maxUnpackedSize }
        const { entries, next } = await readBatches(answer.bytes, slice, maxBytes * UNPACKING_FACTOR)
        // An answer to an earlier round does not know where the partition ends by now.
        const end = asked.has(partition) ? answer.end : Infinity
        round.push({ partition, entries, next, hasMore: next < Math.min(end, to) })
      }
    }
    return round
  }

  /** Gives those that it has asked for. */
  private async askLeaders(partitions: readonly Partition[], request: FetchRequest): Promise<Set<Partition>> {
    const { cluster, outages, outcomes, waiting } = this
    const free = partitions.filter(({ name }) => !waiting.has(name) && !outcomes.has(name))
    const asking = cluster.byLeader(free).flatMap((own) => {
      const answered = this.hold(own, this.askLeader(own, request))
      return own.every(outages.has) ? [] : answered
    })
    if (asking.length > 0) await atMost(this.context.clock, LONGEST_ROUND, Promise.all(asking))
    else if (!partitions.some(({ name }) => outcomes.has(name)))
      await atMost(this.context.clock, LONGEST_ROUND, Promise.race(waiting.values()))
    return new Set(free)
  }

  private async askLeader(own: readonly Partition[], request: FetchRequest): Promise<void> {
    const { cluster } = this
    // The caller may move on in its offsets while this waits.
    const from = new Map(own.map(({ name }) => [name, request.from.get(name) as number]))
    const found = new Map<string, Omit<Outcome, 'from'>>()
    try {
      for (const answer of await fetchFrom(await cluster.leaderOf(own[0]), own, { ...request, from }))
        found.set(answer.name, answer.errorCode === 0 ? { answer } : { error: errorFor(answer.errorCode) })
      const outside = own.filter(({ name }) => isOfType(found.get(name)?.error, 'OFFSET_OUT_OF_RANGE'))
      for (const [name, earliest] of await cluster.offsetsAt(outside, EARLIEST)) found.set(name, { earliest })
    } catch (error) {
      for (const { name } of own) if (!found.get(name)?.answer) found.set(name, { error })
    }
    for (const [name, offset] of from) this.outcomes.set(name, { ...found.get(name), from: offset })
  }

  /** Starts the back-off of each partition that has failed. */
  private takeOutcomes(partitions: readonly Partition[], from: Offsets): Map<Partition, Outcome> {
    const { cluster, outages } = this
    const taken = new Map<Partition, Outcome>()
    for (const partition of partitions) {
      const outcome = this.outcomes.get(partition.name)
      this.outcomes.delete(partition.name)
      if (!outcome || outcome.from !== from.get(partition.name)) continue
      taken.set(partition, outcome)
      if (!outcome.error) outages.succeeded(partition)
    }
    const isAllDown = partitions.every((each) => taken.get(each)?.error || outages.has(each))
    for (const [partition, { error }] of taken) {
      if (!error) continue
      const reason = explained(error, this.context.clientId)
      if (isAllDown || reason instanceof FatalError) throw error
      // Its leader may have moved by then.
      this.hold(
        [partition],
        outages
          .failed(partition, reason, cluster.closed)
          .then(cluster.refresh)
          .catch(() => {}),
      )
    }
    return taken
  }

  private hold(partitions: readonly Partition[], work: Promise<void>): Promise<void> {
    const done = work.then(() => {
      for (const { name } of partitions) this.waiting.delete(name)
    })
    for (const { name } of partitions) this.waiting.set(name, done)
    return done
  }
}

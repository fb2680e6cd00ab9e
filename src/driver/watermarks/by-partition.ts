import { NO_WATERMARK, type Partitions } from '../../core/batch.ts'

/** A burst reaches several idle partitions at slightly different moments. This is how far apart they may be. */
const SETTLING_TIME = 2000

/**
 * The watermark of an input that comes in partitions: that of the slowest one which has unread records or has
 * had one lately. An idle one is taken to stand where the furthest stood a moment ago. Silence is judged by what
 * the source last knew, never by the clock alone, so a source that is slow or cut off makes nothing late.
 */
export class PartitionMarks {
  /** The highest mark of any partition. */
  furthest: number
  private readonly marks: Map<string, number>
  private readonly heardAt = new Map<string, number>()
  /** Where `furthest` stood at some times, oldest first. */
  private readonly history: { at: number; furthest: number }[] = []
  private settled = NO_WATERMARK
  private status?: Partitions
  private since?: number
  /** The batch's own partition, and the slowest mark of the others. */
  private own?: string
  private others = NO_WATERMARK
  private readonly idleTimeout?: number

  constructor(idleTimeout?: number, saved: Iterable<readonly [string, number]> = []) {
    this.idleTimeout = idleTimeout
    this.marks = new Map(saved)
    this.furthest = Math.max(NO_WATERMARK, ...this.marks.values())
  }

  get mark(): number {
    const { own } = this
    return Math.min(this.others, own === undefined ? this.furthest : this.markOf(own))
  }

  /** For how long the source has known that there is nothing to read, given when its last record came. */
  silenceSince(heardAt: number): number {
    const { status, since = Infinity } = this
    return !status || status.behind.size > 0 ? 0 : status.asOf - Math.max(heardAt, since)
  }

  /** A batch with no partition metadata, such as a heartbeat, moves none of them. */
  begin(status: Partitions | undefined, arrival: number, hasRows: boolean): void {
    this.own = status?.current
    this.others = NO_WATERMARK
    if (!status) return
    const { all, current, behind, asOf } = status
    // A data set's partition that has been read to its end holds nothing back.
    const patience = status.patience === undefined ? -Infinity : (this.idleTimeout ?? status.patience)
    this.status = status
    this.since ??= arrival
    if (hasRows && current !== undefined) this.heardAt.set(current, arrival)
    this.settle(arrival, asOf - Math.min(patience, SETTLING_TIME))

    this.others = Infinity
    for (const name of all) {
      if (name === current) continue
      const isAwaited = behind.has(name) || asOf - (this.heardAt.get(name) ?? this.since) < patience
      const mark = this.markOf(name)
      this.others = Math.min(this.others, isAwaited ? mark : Math.max(mark, this.settled))
    }
  }

  observe(mark: number): void {
    const { own } = this
    if (own !== undefined && mark > this.markOf(own)) this.marks.set(own, mark)
    if (mark > this.furthest) this.furthest = mark
  }

  /** Without the marks that are later than this time. */
  upTo = (time: number) =>
    new PartitionMarks(
      this.idleTimeout,
      this.save().filter(([, mark]) => mark <= time),
    )

  save = () => [...this.marks]

  private markOf = (name: string) => this.marks.get(name) ?? NO_WATERMARK

  private settle(now: number, until: number): void {
    const { history, furthest } = this
    if (furthest > (history.at(-1)?.furthest ?? this.settled)) history.push({ at: now, furthest })
    while (history.length > 0 && history[0].at <= until) this.settled = history.splice(0, 1)[0].furthest
    if (until === Infinity) this.settled = Infinity
  }
}

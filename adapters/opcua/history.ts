// Reads the raw history of many nodes in time order, a page of each at a time.
import type { DataValue, HistoryData, HistoryReadResponse, HistoryReadResult } from 'node-opcua-client'
import type { Unusable } from '../../src/plugin.ts'
import { statusIn } from './channel.ts'
import { ua } from './library.ts'
import type { Node } from './nodes.ts'
import type { Change } from './records.ts'
import type { Session } from './session.ts'
import { isBad, nameOf, refusal, timeOf } from './values.ts'

/** About so many values are held at once, over all nodes. */
const BUFFERED = 200_000
const [SMALLEST_PAGE, LARGEST_PAGE] = [20, 2000]
/** Servers keep few continuation points, so few nodes are read at once. */
const AT_ONCE = 5
/** These say nothing of whether a node has a history. */
const PASSING =
  /^Bad(Timeout|OutOfMemory|Resource|TooBusy|ServerTooBusy|NoContinuationPoints|ContinuationPoint|Communication|NoCommunication|Internal|Unexpected)/
const UNSUPPORTED =
  /^Bad(ServiceUnsupported|NotImplemented|NotSupported|HistoryOperationUnsupported|UserAccessDenied)$/

interface Page {
  readonly values: DataValue[]
  readonly hasMore: boolean
  readonly refusal?: Unusable
}

/** At least `count` values from `start` towards `end`, if there are so many. It leaves no continuation point open. */
async function readPage(
  session: Session,
  { id }: Node,
  start: number,
  end: number,
  count: number,
): Promise<Page> {
  const historyReadDetails = new ua.ReadRawModifiedDetails({
    startTime: new Date(start),
    endTime: new Date(end),
    numValuesPerNode: count,
    isReadModified: false,
    returnBounds: false,
  })
  async function ask(continuationPoint?: Buffer, releaseContinuationPoints = false) {
    const request = new ua.HistoryReadRequest({
      historyReadDetails,
      timestampsToReturn: ua.TimestampsToReturn.Source,
      releaseContinuationPoints,
      nodesToRead: [{ nodeId: id, continuationPoint }],
    })
    return (await session.send<HistoryReadResponse>(request)).results?.[0] as HistoryReadResult
  }
  let values: DataValue[] = []
  let point: Buffer | undefined
  try {
    do {
      const { statusCode, historyData, continuationPoint } = await ask(point)
      if (PASSING.test(statusCode.name)) throw new Error(`the server's history answers ${nameOf(statusCode)}`)
      if (isBad(statusCode) && statusCode.name !== 'BadNoData')
        return { values, hasMore: false, refusal: refusal(statusCode) }
      values = values.concat((historyData as HistoryData | null)?.dataValues ?? [])
      point = continuationPoint?.length ? continuationPoint : undefined
    } while (point && values.length < count)
  } catch (error) {
    const status = statusIn(error) ?? ''
    if (!UNSUPPORTED.test(status)) throw error
    return { values: [], hasMore: false, refusal: refusal(ua.StatusCodes[status as 'Bad']) }
  }
  if (point) await ask(point, true)
  // Some servers give no continuation point where they stop at the count that was asked for.
  return { values, hasMore: values.length >= count }
}

async function forEachFew<Item>(items: readonly Item[], work: (item: Item) => Promise<void>): Promise<void> {
  const queue = items.values()
  const worker = async () => {
    for (const item of queue) await work(item)
  }
  await Promise.all(Array.from({ length: AT_ONCE }, worker))
}

class Cursor {
  changes: Change[] = []
  hasMore = true
  refusal?: Unusable
  /** The next page starts in this millisecond, of whose values it has had `seen`. */
  from: number
  private seen = 0
  readonly node: Node
  private readonly to: number

  constructor(node: Node, from: number, to: number) {
    this.node = node
    this.from = from
    this.to = to
  }

  async advance(session: Session, size: number): Promise<void> {
    const { node, from, to } = this
    const page = await readPage(session, node, from, to, size + this.seen)
    const all = page.values
      .map((value) => ({ index: node.index, time: timeOf(value) ?? Number.NaN, value: node.read(value) }))
      .filter(({ time }) => time >= from && time < to)
      .sort((a, b) => a.time - b.time)
    const fresh = all.slice(this.seen)
    this.changes = this.changes.concat(fresh)
    this.refusal = page.refusal
    this.hasMore = page.hasMore && fresh.length > 0
    this.from = all.at(-1)?.time ?? from
    this.seen = all.filter(({ time }) => time === this.from).length
  }
}

/** Those whose attributes say that they have a history. */
export async function withHistory(session: Session, nodes: readonly Node[]): Promise<Node[]> {
  const ids = nodes.map(({ id }) => id)
  const levels = await session.read(ids, ua.AttributeIds.AccessLevel)
  const flags = await session.read(ids, ua.AttributeIds.Historizing)
  return nodes.filter(
    (_, i) => levels[i].value.value & ua.AccessLevelFlag.HistoryRead || flags[i].value.value,
  )
}

export class History {
  private readonly cursors: readonly Cursor[]
  private readonly pageSize: number
  private readonly session: Session

  /** From `from` up to, and without, each node's own end. */
  constructor(session: Session, nodes: readonly Node[], from: number, endOf: (node: Node) => number) {
    this.session = session
    this.cursors = nodes.map((node) => new Cursor(node, from, endOf(node)))
    this.pageSize = Math.max(SMALLEST_PAGE, Math.min(LARGEST_PAGE, Math.floor(BUFFERED / nodes.length)))
  }

  /** Gives each node's last value before the start, the nodes that have no history, and those with a value in it. */
  async open() {
    const before: Omit<Change, 'time'>[] = []
    await forEachFew(this.cursors, async (cursor) => {
      const { node, from } = cursor
      await cursor.advance(this.session, this.pageSize)
      if (cursor.refusal || from <= 0) return
      // It reads backwards. Those in the start's own millisecond may come first.
      const own = cursor.changes.filter(({ time }) => time === from).length
      const { values } = await readPage(this.session, node, from, 0, own + 1)
      const last = values.find((value) => (timeOf(value) ?? from) < from)
      if (last) before.push({ index: node.index, value: node.read(last) })
    })
    const refused = this.cursors.flatMap(({ node, refusal }) => (refusal ? { node, refusal } : []))
    const known = new Set(
      [...before, ...this.cursors.flatMap(({ changes }) => changes[0] ?? [])].map(({ index }) => index),
    )
    return { before, refused, known }
  }

  /** Runs of changes in time order, together with `others`. No millisecond is split between two. */
  async *read(others: readonly Change[] = []): AsyncGenerator<Change[]> {
    const { cursors, pageSize } = this
    const queues = [...cursors, { changes: [...others] }]
    for (let horizon = -Infinity; horizon < Infinity; ) {
      const open = cursors.filter(({ hasMore }) => hasMore)
      horizon = open.reduce((earliest, { from }) => Math.min(earliest, from), Infinity)
      const due = queues.flatMap((queue) => {
        const { changes } = queue
        queue.changes = changes.filter(({ time }) => time >= horizon)
        return changes.filter(({ time }) => time < horizon)
      })
      if (due.length > 0) yield due.sort((a, b) => a.time - b.time)
      const low = open.filter(({ from, changes }) => from === horizon || changes.length < pageSize / 2)
      await forEachFew(low, async (cursor) => {
        await cursor.advance(this.session, pageSize)
        if (cursor.refusal)
          throw new Error(`the history of ${cursor.node.field.name} broke off: ${cursor.refusal.why}`)
      })
    }
  }
}

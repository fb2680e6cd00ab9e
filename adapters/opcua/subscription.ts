// Monitors nodes, and fetches their changes only as fast as they are taken. The server queues the rest.
import type {
  CreateMonitoredItemsResponse,
  CreateSubscriptionResponse,
  DataValue,
  MonitoredItemCreateResult,
  NodeId,
  PublishResponse,
} from 'node-opcua-client'
import { listOf, plural } from '../../src/plugin.ts'
import { ua } from './library.ts'
import { findUnits, type Node } from './nodes.ts'
import type { Change } from './records.ts'
import type { Session } from './session.ts'
import type { OpcUaSettings } from './settings.ts'
import { unitConflict } from './units.ts'
import { isBad, nameOf, refusal, sourceTimeOf, timeOf } from './values.ts'

export interface Notification extends Change {
  /** Its time is not the source's own. */
  readonly isUnstamped: boolean
}

const PUBLISHING_INTERVAL = 100
const KEEP_ALIVE = 1000
/** How long the server keeps a subscription from which nothing is fetched, as while the sinks are behind. */
const LIFETIME = 600_000
const MOST_PER_MESSAGE = 10_000
const OVERFLOW = 0x480
/** The node may come, or be allowed, later. */
const ABSENT = /^Bad(NodeIdUnknown|NotReadable|UserAccessDenied|AttributeIdInvalid)$/

export class Subscription {
  /** The last message was cut short. */
  hasMore = false
  /** As the server has granted them, in milliseconds. */
  publishingInterval = PUBLISHING_INTERVAL
  private keepAlive = KEEP_ALIVE
  /** A server may bound the items of one subscription, so there can be several. This one takes new items. */
  private current = 0
  private readonly sequences = new Map<number, number>()
  private acknowledgements: { subscriptionId: number; sequenceNumber: number }[] = []
  /** By client handle, which is the place in this list. */
  private readonly items: ({ node: Node; isUnit: boolean; queueSize: number } | undefined)[] = []
  private readonly absent = new Set<Node>()
  /** Their first value is news as of now, however old its timestamp. */
  private readonly returning = new Set<Node>()
  private readonly session: Session
  private readonly settings: OpcUaSettings
  private readonly warn: (message: string) => void

  constructor(session: Session, settings: OpcUaSettings, warn: Subscription['warn']) {
    this.session = session
    this.settings = settings
    this.warn = warn
  }

  /** Gives a bad value for each node that the server refuses. */
  async monitor(nodes: readonly Node[]): Promise<Notification[]> {
    if (this.sequences.size === 0) await this.open()
    await findUnits(this.session, nodes)
    const results = await this.createItems(nodes, false)
    await this.createItems(
      nodes.filter(({ unitId }) => unitId),
      true,
    )
    const queueless = nodes.filter(
      (_, i) => !isBad(results[i].statusCode) && results[i].revisedQueueSize <= 1,
    )
    if (queueless.length > 0 && this.settings.queueSize > 1)
      this.warn(
        `the server queues no changes for ${listOf(
          queueless.map(({ field }) => field.name),
          'and',
          5,
        )}, so only the last in each ${this.publishingInterval} ms arrives`,
      )
    return nodes.flatMap((node, i) => {
      const { statusCode } = results[i]
      if (ABSENT.test(nameOf(statusCode))) this.absent.add(node)
      const value = refusal(statusCode)
      return isBad(statusCode)
        ? { index: node.index, time: this.session.serverTime, value, isUnstamped: true }
        : []
    })
  }

  /** Monitors the absent nodes that the server now has. */
  async retryAbsent(): Promise<void> {
    const absent = [...this.absent]
    const values = await this.session.read(absent.map(({ id }) => id))
    const back = new Set(absent.filter((_, i) => !isBad(values[i].statusCode)))
    if (back.size === 0) return
    for (const node of back) {
      this.absent.delete(node)
      this.returning.add(node)
    }
    // The item of a node that was removed may come to life again, beside its new one.
    for (const [handle, item] of this.items.entries())
      if (item && back.has(item.node)) this.items[handle] = undefined
    await this.monitor([...back])
  }

  /** The changes in the server's next message. A keep-alive has none, and silence is an error. */
  async next(): Promise<Notification[]> {
    const request = new ua.PublishRequest({ subscriptionAcknowledgements: this.acknowledgements })
    request.requestHeader.timeoutHint = this.keepAlive + 2 * this.settings.timeout
    const response = await this.session.send<PublishResponse>(request, this.keepAlive)
    const { subscriptionId, moreNotifications, notificationMessage } = response
    const { sequenceNumber, notificationData } = notificationMessage
    this.hasMore = moreNotifications
    this.acknowledgements = []
    if (!notificationData?.length) return []

    const last = this.sequences.get(subscriptionId) ?? 0
    if (last > 0 && sequenceNumber > last + 1) throw new Error('a message of the subscription was lost')
    this.sequences.set(subscriptionId, sequenceNumber)
    this.acknowledgements = [{ subscriptionId, sequenceNumber }]
    const changes = notificationData.flatMap((data) => {
      if (data instanceof ua.StatusChangeNotification)
        throw new Error(`the server ended the subscription with ${nameOf(data.status)}`)
      return data instanceof ua.DataChangeNotification ? (data.monitoredItems ?? []) : []
    })
    this.watchQueues(changes)
    // Units go first, since the values beside them may already be in the new unit.
    const withheld = changes.flatMap(({ clientHandle, value }) => {
      const item = this.items[clientHandle]
      return item?.isUnit ? this.followUnit(item.node, value) : []
    })
    const values = changes.flatMap(({ clientHandle, value }) => {
      const item = this.items[clientHandle]
      return item && !item.isUnit ? this.notificationOf(item.node, value) : []
    })
    return values.concat(withheld)
  }

  private notificationOf(node: Node, value: DataValue): Notification {
    if (nameOf(value.statusCode) === 'BadNodeIdUnknown') this.absent.add(node)
    const time = (this.returning.delete(node) ? undefined : timeOf(value)) ?? this.session.serverTime
    return {
      index: node.index,
      time,
      value: node.read(value),
      isUnstamped: sourceTimeOf(value) === undefined,
    }
  }

  private followUnit(node: Node, unit: DataValue): Notification[] {
    const conflict = unitConflict(node.field, unit)
    // A new item starts with the node's value, which is then no longer withheld.
    if (node.conflict && !conflict) this.absent.add(node)
    if (node.conflict || !conflict) return []
    node.conflict = conflict
    return [{ index: node.index, time: this.session.serverTime, value: conflict, isUnstamped: true }]
  }

  /** Not every server flags an overflow, so a full queue counts as one. */
  private watchQueues(changes: readonly { clientHandle: number; value: DataValue }[]): void {
    const counts = new Map<number, number>()
    for (const { clientHandle, value } of changes) {
      const item = this.items[clientHandle]
      const count = (counts.get(clientHandle) ?? 0) + 1
      counts.set(clientHandle, count)
      if (
        item &&
        ((value.statusCode.value & OVERFLOW) === OVERFLOW || (count > 1 && count === item.queueSize))
      )
        this.warn(
          `${item.node.field.name} filled the server's queue of ${plural(item.queueSize, 'change')}, so some may be lost. Raise sc:queueSize or sc:samplingInterval`,
        )
    }
  }

  private async open(): Promise<void> {
    const request = new ua.CreateSubscriptionRequest({
      requestedPublishingInterval: PUBLISHING_INTERVAL,
      requestedMaxKeepAliveCount: KEEP_ALIVE / PUBLISHING_INTERVAL,
      requestedLifetimeCount: LIFETIME / PUBLISHING_INTERVAL,
      maxNotificationsPerPublish: MOST_PER_MESSAGE,
      publishingEnabled: true,
    })
    const granted = await this.session.send<CreateSubscriptionResponse>(request)
    this.current = granted.subscriptionId
    this.sequences.set(this.current, 0)
    this.publishingInterval = granted.revisedPublishingInterval
    this.keepAlive = granted.revisedPublishingInterval * granted.revisedMaxKeepAliveCount
  }

  private async createItems(
    nodes: readonly Node[],
    isUnit: boolean,
    isFresh = false,
  ): Promise<MonitoredItemCreateResult[]> {
    const { samplingInterval, queueSize } = isUnit ? { ...this.settings, queueSize: 1 } : this.settings
    const results = await this.session.inParts('monitor', nodes, async (part) => {
      // Their first values may come before the answer does.
      const items = part.map((node) => ({ node, isUnit, queueSize }))
      const itemsToCreate = items.map((item) => ({
        itemToMonitor: {
          nodeId: isUnit ? (item.node.unitId as NodeId) : item.node.id,
          attributeId: ua.AttributeIds.Value,
        },
        monitoringMode: ua.MonitoringMode.Reporting,
        requestedParameters: {
          clientHandle: this.items.push(item) - 1,
          samplingInterval,
          queueSize,
          discardOldest: true,
        },
      }))
      const request = new ua.CreateMonitoredItemsRequest({
        subscriptionId: this.current,
        timestampsToReturn: ua.TimestampsToReturn.Both,
        itemsToCreate,
      })
      const { results } = await this.session.send<CreateMonitoredItemsResponse>(request)
      for (const [i, item] of items.entries()) item.queueSize = results?.[i]?.revisedQueueSize ?? queueSize
      return results
    })

    const surplus = results.flatMap(({ statusCode }, i) =>
      nameOf(statusCode) === 'BadTooManyMonitoredItems' ? i : [],
    )
    if (surplus.length === 0 || (isFresh && surplus.length === nodes.length)) return results
    const hasRoom = await this.open().then(
      () => true,
      () => false,
    )
    const again = hasRoom
      ? await this.createItems(
          surplus.map((i) => nodes[i]),
          isUnit,
          true,
        )
      : []
    for (const [i, result] of again.entries()) results[surplus[i]] = result
    return results
  }
}

// The requests of one session. None of them changes a value.
import type {
  ClientSession,
  DataValue,
  NodeId,
  ReadResponse,
  RequestHeader,
  ResponseHeader,
} from 'node-opcua-client'
import { Unusable } from '../../src/plugin.ts'
import { type Channel, statusIn } from './channel.ts'
import { ua } from './library.ts'
import { formatNodeId, type NodeAddress } from './node-id.ts'
import { millisecondsOf } from './values.ts'

/** The nodes of namespace 0 that say how many operations a request may hold. */
const LIMIT_NODES = { read: 11705, history: 12165, browse: 11710, translate: 11712, monitor: 11714 }
const MOST_OPERATIONS = 1000
const TOO_MUCH = /^Bad(TooManyOperations|(Request|Response|TcpMessage)TooLarge|EncodingLimitsExceeded)$/
const [SERVER_STATE, NAMESPACES] = [2259, 2255]
const WATCH_INTERVAL = 5000

export type Service = keyof typeof LIMIT_NODES

export class Session {
  /** By its own clock, at its last answer. */
  serverTime = 0
  private namespaces: readonly string[] = []
  /** The index that each namespace was found at, or -1. */
  private readonly used = new Map<string, number>()
  private readonly limits = new Map<Service, number>()
  private watchdog?: NodeJS.Timeout
  private readonly channel: Channel
  private readonly session: ClientSession
  private readonly signal: AbortSignal
  private readonly abort = () => this.channel.fail(this.signal.reason)

  constructor(channel: Channel, session: ClientSession, signal: AbortSignal) {
    this.channel = channel
    this.session = session
    this.signal = signal
    signal.addEventListener('abort', this.abort)
  }

  async start(): Promise<void> {
    const stated = await this.readStandard(Object.values(LIMIT_NODES))
    for (const [i, service] of (Object.keys(LIMIT_NODES) as Service[]).entries())
      this.limits.set(service, Math.min(Number(stated[i]) || Infinity, MOST_OPERATIONS))
    this.namespaces = await this.readNamespaces()
    // It also keeps the session alive between polls, and while the sinks are behind.
    const interval = Math.min(WATCH_INTERVAL, this.session.timeout / 3)
    this.watchdog = setInterval(() => this.watch().catch((error) => this.channel.fail(error)), interval)
  }

  async close(): Promise<void> {
    clearInterval(this.watchdog)
    this.signal.removeEventListener('abort', this.abort)
    await this.channel.close(() => this.session.close(true))
  }

  /** It goes past the library's session, which would make a new one by itself where this one has lapsed. */
  async send<Response extends { responseHeader: ResponseHeader }>(
    request: { requestHeader: RequestHeader },
    extraTime?: number,
  ): Promise<Response> {
    request.requestHeader.authenticationToken = this.session.authenticationToken as NodeId
    const response = await this.channel.send<Response>(request, extraTime)
    const { serviceResult, timestamp } = response.responseHeader
    if (serviceResult.isBad()) throw new Error(`the server answers ${serviceResult.name}`)
    this.serverTime = millisecondsOf(timestamp) ?? Date.now()
    return response
  }

  /** One result for each item, in requests as large as the server says that it takes, or then turns out to. */
  async inParts<Item, Result>(
    service: Service,
    items: readonly Item[],
    ask: (part: Item[]) => Promise<readonly Result[] | null>,
  ): Promise<Result[]> {
    const results: Result[] = []
    while (results.length < items.length) {
      const part = items.slice(results.length, results.length + (this.limits.get(service) ?? MOST_OPERATIONS))
      try {
        const answers = await ask(part)
        if (answers?.length !== part.length) throw new Error('the server left out some results')
        results.push(...answers)
      } catch (error) {
        if (part.length === 1 || !TOO_MUCH.test(statusIn(error) ?? '')) throw error
        this.limits.set(service, part.length >> 1)
      }
    }
    return results
  }

  read(nodeIds: readonly NodeId[], attributeId = ua.AttributeIds.Value): Promise<DataValue[]> {
    return this.inParts('read', nodeIds, async (part) => {
      const nodesToRead = part.map((nodeId) => ({ nodeId, attributeId }))
      const request = new ua.ReadRequest({
        nodesToRead,
        maxAge: 0,
        timestampsToReturn: ua.TimestampsToReturn.Both,
      })
      return (await this.send<ReadResponse>(request)).results
    })
  }

  /** The index of a namespace holds for this session only. */
  resolve({ namespace, identifier }: NodeAddress): NodeId | Unusable {
    const index = typeof namespace === 'number' ? namespace : this.namespaces.indexOf(namespace)
    if (typeof namespace === 'string') this.used.set(namespace, index)
    if (index < 0) return new Unusable(`the server has no namespace ${namespace}`)
    // The library's parser would cut a name at a semicolon.
    return identifier.startsWith('s=')
      ? new ua.NodeId(ua.NodeId.NodeIdType.STRING, identifier.slice(2), index)
      : ua.coerceNodeId(`ns=${index};${identifier}`)
  }

  /** As a model should name it. */
  textOf(nodeId: NodeId): string {
    const own = new ua.NodeId(nodeId.identifierType, nodeId.value, nodeId.namespace).toString()
    const namespace = this.namespaces[nodeId.namespace] || nodeId.namespace
    return formatNodeId({ namespace, identifier: own.replace(/^ns=\d+;/, '') })
  }

  private async readStandard(numbers: readonly number[]): Promise<unknown[]> {
    return (await this.read(numbers.map((number) => ua.makeNodeId(number)))).map(({ value }) => value.value)
  }

  private async readNamespaces(): Promise<string[]> {
    const [state, namespaces] = await this.readStandard([SERVER_STATE, NAMESPACES])
    if (state && state !== ua.ServerState.Test)
      throw new Error(`the server's state is ${ua.ServerState[state as number]}`)
    return (namespaces as string[] | null) ?? []
  }

  /** A controller that gets a new program can renumber its namespaces with no restart. */
  private async watch(): Promise<void> {
    const namespaces = await this.readNamespaces()
    if ([...this.used].some(([uri, index]) => namespaces.indexOf(uri) !== index))
      throw new Error("the server's namespaces have changed")
  }
}

// Turns the messages of an MQTT subscription into the metrics of known devices.
import {
  type Chunk,
  type Delivery,
  elapsedOn,
  messageOf,
  type Reading,
  type SourceContext,
  show,
} from '../../src/plugin.ts'
import type { Connection } from '../mqtt/connection.ts'
import { createMqttSource } from '../mqtt/source.ts'
import { createTopicReader } from '../mqtt/topics.ts'
import type { Device } from './device.ts'
import { Nodes } from './nodes.ts'
import { decodePayload, type Payload } from './payload.ts'
import { Rebirths } from './rebirths.ts'
import type { SparkplugSettings } from './settings.ts'
import { type EdgeNode, nameOf, nodeNamedBy, type Sender, senderOf, wholeNodesOf } from './topics.ts'

export interface Message {
  readonly sender: Sender
  readonly device: Device
  readonly payload: Payload
  /** One of the model's topics matches it. */
  readonly isWanted: boolean
}

/** Each node gets one warning in this time. */
const QUIET_TIME = 60_000

export class Listener {
  private readonly source
  private readonly rebirths: Rebirths
  private readonly nodes: Nodes
  private readonly matches: (topic: string) => unknown
  private warned = { since: 0, nodes: new Set<string>() }
  private onSubscribed?: (connection: Connection) => void
  private readonly settings: SparkplugSettings
  private readonly context: SourceContext

  constructor(settings: SparkplugSettings, context: SourceContext) {
    this.settings = settings
    this.context = context
    const topic = settings.topic.map(wholeNodesOf)
    this.source = createMqttSource({ ...settings, topic }, context, (connection) =>
      this.onSubscribed?.(connection),
    )
    this.matches = createTopicReader(settings.topic)
    this.rebirths = new Rebirths(settings, context.clock)
    this.nodes = new Nodes({
      onMissed: (node, what) => this.missed(node, what),
      onBirthOrDeath: (node) => this.rebirths.cancel(node),
    })
    // A node that reports by exception may have nothing to say for hours.
    for (const node of topic.map(nodeNamedBy)) if (node) this.rebirths.ask(node)
  }

  /** The deliveries of MQTT. Hand each chunk to `messageIn`, in their order. */
  async *read(reading: Reading): AsyncGenerator<Delivery> {
    const over = new AbortController()
    this.nodes.reconnected()
    this.onSubscribed = (connection) => void this.rebirths.sendOn(connection, over.signal)
    try {
      yield* this.source.read(reading)
    } finally {
      over.abort()
    }
  }

  /** Nothing if it holds no metrics, and a text that says why if it cannot be read. */
  messageIn({ document, bytes }: Chunk): Message | string | undefined {
    const topic = String(document.position.topic)
    const sender = document.ignored ? undefined : senderOf(topic)
    if (!sender) return undefined
    const isWanted = this.matches(topic) !== undefined
    let payload: Payload
    try {
      payload = decodePayload(bytes)
    } catch (error) {
      // Its aliases are void, and the sequence shows the loss of any other message.
      if (sender.kind !== 'DATA') this.nodes.forget(sender)
      return isWanted ? `the message is not Sparkplug B: ${messageOf(error)}` : undefined
    }
    const device = this.nodes.follow(sender, payload)
    if (device && isWanted && !device.knowsAll(payload))
      this.missed(sender, 'a birth was missed, so metrics that come by alias alone are skipped')
    return device && { sender, device, payload, isWanted }
  }

  private missed(node: EdgeNode, what?: string): void {
    const { clock, log } = this.context
    this.rebirths.ask(node)
    if (elapsedOn(clock) - this.warned.since >= QUIET_TIME)
      this.warned = { since: elapsedOn(clock), nodes: new Set() }
    if (!what || this.warned.nodes.has(nameOf(node))) return
    this.warned.nodes.add(nameOf(node))
    const then = this.settings.rebirth
      ? 'The node is asked for a rebirth'
      : 'With sc:rebirth false, the node is not asked for a rebirth'
    log.warn(`${show(nameOf(node))}: ${what}. ${then}`)
  }
}

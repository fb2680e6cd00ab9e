import { type Clock, elapsedOn } from '../../src/plugin.ts'
import type { Connection } from '../mqtt/connection.ts'
import { encodePayload } from './payload.ts'
import type { SparkplugSettings } from './settings.ts'
import { commandTopicOf, type EdgeNode, nameOf } from './topics.ts'

const REQUEST = { name: 'Node Control/Rebirth', datatype: 11, booleanValue: true }

/** Asks nodes for their births. Every host of the plant gets those, so each node is asked only so often. */
export class Rebirths {
  private connection?: Connection
  /** By node, when it was last asked, the earliest first. */
  private readonly asked = new Map<string, number>()
  private readonly due = new Map<string, EdgeNode>()
  private readonly settings: SparkplugSettings
  private readonly clock: Clock

  constructor(settings: SparkplugSettings, clock: Clock) {
    this.settings = settings
    this.clock = clock
  }

  /** Sends the requests that had to wait, until `signal` aborts. */
  async sendOn(connection: Connection, signal: AbortSignal): Promise<void> {
    this.connection = connection
    const { rebirth, rebirthInterval } = this.settings
    while (rebirth && !signal.aborted) {
      for (const [name, time] of this.asked)
        if (elapsedOn(this.clock) - time >= rebirthInterval) this.asked.delete(name)
      for (const node of this.due.values()) this.ask(node)
      await this.clock.sleep(Math.min(rebirthInterval, 1000), signal)
    }
  }

  ask(node: EdgeNode): void {
    if (!this.settings.rebirth) return
    const name = nameOf(node)
    const client = this.connection?.client
    this.due.set(name, node)
    if (this.asked.has(name) || !client?.connected) return
    this.due.delete(name)
    this.asked.set(name, elapsedOn(this.clock))
    const payload = encodePayload({ timestamp: this.clock.now(), metrics: [REQUEST] })
    client.publish(commandTopicOf(node), payload, { qos: 0 }, () => {})
  }

  /** It has been born, or has died. */
  cancel(node: EdgeNode): void {
    this.due.delete(nameOf(node))
  }
}

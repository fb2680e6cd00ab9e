// Follows the sessions of edge nodes: their births, their deaths and the numbers of their messages.
import { Device } from './device.ts'
import type { Payload } from './payload.ts'
import { type EdgeNode, nameOf, type Sender } from './topics.ts'

/** Of nodes, and of one node's devices. Past it the earliest is forgotten, as if it had died. */
const MOST = 100_000

interface Session extends EdgeNode {
  /** The node itself is the one without a name. */
  readonly devices: Map<string, Device>
  /** The bdSeq of its birth. */
  readonly number?: bigint
  nextSeq?: number
  /** Our connection was down since its last message. */
  wasUnheard?: boolean
}

export interface NodeListener {
  /** Only its births can make up for what was missed. */
  onMissed(node: EdgeNode, what?: string): void
  onBirthOrDeath(node: EdgeNode): void
}

function put<Value>(map: Map<string, Value>, key: string, value: Value): Value {
  map.set(key, value)
  if (map.size > MOST) map.delete(map.keys().next().value as string)
  return value
}

function sessionNumberIn({ metrics = [] }: Payload, node?: Device): bigint | undefined {
  const metric = metrics.find((each) => (node?.nameOf(each) ?? each.name) === 'bdSeq')
  const number = metric?.longValue ?? metric?.intValue
  return number === undefined ? undefined : BigInt(number)
}

export class Nodes {
  private readonly sessions = new Map<string, Session>()
  private readonly listener: NodeListener

  constructor(listener: NodeListener) {
    this.listener = listener
  }

  reconnected(): void {
    for (const session of this.sessions.values()) {
      session.wasUnheard = true
      this.listener.onMissed(session)
    }
  }

  /** Gives the device whose metrics the message holds, or nothing for a death. */
  follow(sender: Sender, payload: Payload): Device | undefined {
    const { group, node, device: id, kind } = sender
    const name = nameOf(sender)
    if (!id && kind === 'DEATH') return void this.end(sender, payload)
    if (!id && kind === 'BIRTH') {
      put(this.sessions, name, { group, node, devices: new Map(), number: sessionNumberIn(payload) })
      this.listener.onBirthOrDeath(sender)
    } else if (!this.sessions.has(name)) this.listener.onMissed(sender)
    const session = this.sessions.get(name) ?? put(this.sessions, name, { group, node, devices: new Map() })
    this.count(session, payload)
    const { devices } = session
    if (kind === 'DEATH') return void devices.delete(id)
    if (kind === 'BIRTH') return put(devices, id, new Device(payload))
    return devices.get(id) ?? put(devices, id, new Device())
  }

  /** For a birth or death that cannot be read. */
  forget(sender: Sender): void {
    this.sessions.get(nameOf(sender))?.devices.delete(sender.device)
  }

  /** A broker may send the will of an earlier session after the next has begun. */
  private end(node: EdgeNode, payload: Payload): void {
    const session = this.sessions.get(nameOf(node))
    const number = sessionNumberIn(payload, session?.devices.get(''))
    if (number !== undefined && number !== (session?.number ?? number)) return
    this.sessions.delete(nameOf(node))
    this.listener.onBirthOrDeath(node)
  }

  private count(session: Session, payload: Payload): void {
    const { nextSeq, wasUnheard } = session
    const seq = payload.seq === undefined ? undefined : Number(payload.seq % 256n)
    session.nextSeq = seq === undefined ? undefined : (seq + 1) % 256
    session.wasUnheard = false
    // It may have been born again meanwhile, with other aliases.
    if (wasUnheard && (seq === undefined || seq !== nextSeq)) session.devices.clear()
    if (seq !== undefined && nextSeq !== undefined && seq !== nextSeq)
      this.listener.onMissed(session, `messages were lost: number ${seq} came in place of ${nextSeq}`)
  }
}

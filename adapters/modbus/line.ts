// One connection to a gateway, or one serial line, for all in this process who poll over it. Its invariants:
// - One request is under way at a time, and a unit's requests are not mixed with another's.
// - Units that answer go before those that are only tried again.
// - It opens when a request needs it, and closes with its last user.
import { setTimeout as sleep } from 'node:timers/promises'
import { FatalError } from '../../src/plugin.ts'
import { type Target, targetOf } from './address.ts'
import { dataLength, type Framing, type Reply, type Request, rtuFraming, tcpFraming } from './framing.ts'
import { type Port, serialPortAt, socketTo } from './ports.ts'
import { type ModbusSettings, SERIAL_TERMS } from './settings.ts'

/** For how many timeouts a late reply is reckoned with in RTU. */
const PATIENCE = 10
/** After so many timeouts without a byte, the connection itself may be dead, and is made anew. */
const MOST_SILENCES = 3
const BITS_PER_BYTE = 11

/** Each is kept after its last user, since it knows which replies are overdue. */
const lines = new Map<string, Line>()

export class Line {
  private readonly target: Target
  private readonly framing: Framing
  private readonly users = new Set<{ settings: ModbusSettings }>()
  private readonly waiting = { answering: [] as (() => void)[], silent: [] as (() => void)[] }
  private isTaken = false
  private port?: Port
  private silences = 0
  private pending?: { resolve(reply: Reply): void; reject(error: unknown): void }

  /** The line is the caller's to use until `signal` aborts. */
  static join(settings: ModbusSettings, signal: AbortSignal): Line {
    const target = targetOf(settings.url) as Target
    const key = JSON.stringify(target)
    const line = lines.get(key) ?? new Line(target)
    lines.set(key, line)
    const [other] = line.users
    const differing = other && SERIAL_TERMS.find((term) => other.settings[term] !== settings[term])
    if (differing)
      throw new FatalError(`this line is in use with another sc:${differing}. Give all its users the same`)
    signal.throwIfAborted()
    const user = { settings }
    line.users.add(user)
    signal.addEventListener('abort', () => {
      line.users.delete(user)
      if (line.users.size === 0) line.drop(new Error('the connection was closed'))
    })
    return line
  }

  private constructor(target: Target) {
    this.target = target
    this.framing = target.isRtu ? rtuFraming(() => performance.now()) : tcpFraming()
  }

  async inTurn<Result>(isAnswering: boolean, work: () => Promise<Result>): Promise<Result> {
    const { answering, silent } = this.waiting
    if (this.isTaken) await new Promise<void>((start) => (isAnswering ? answering : silent).push(start))
    this.isTaken = true
    try {
      return await work()
    } finally {
      const next = answering.shift() ?? silent.shift()
      this.isTaken = next !== undefined
      next?.()
    }
  }

  /** Only `inTurn`. Gives nothing if no reply comes in time, and throws if the line fails. */
  async ask(request: Request, settings: ModbusSettings): Promise<Reply | undefined> {
    const byteTime = 'device' in this.target ? (1000 * BITS_PER_BYTE) / settings.baudRate : 0
    // Frames on a serial line are parted by the time of 3.5 bytes.
    if (byteTime > 0) await sleep(Math.max(2, Math.ceil(3.5 * byteTime)) + 1)
    const { stream } = this.port ?? (await this.open(settings))
    const frame = this.framing.frame(request)
    if (!frame) return undefined
    const timeout = settings.timeout + byteTime * (frame.length + 5 + dataLength(request))
    let [timer, reply]: [NodeJS.Timeout?, Reply?] = []
    try {
      reply = await new Promise<Reply | undefined>((resolve, reject) => {
        this.pending = { resolve, reject }
        // If this process was busy, a reply that came in time is read first.
        timer = setTimeout(() => setImmediate(resolve, undefined), timeout)
        stream.write(frame)
      })
    } finally {
      clearTimeout(timer)
      this.pending = undefined
      reply ??= this.framing.giveUp(PATIENCE * timeout)
    }
    if (reply === undefined && byteTime === 0 && ++this.silences >= MOST_SILENCES) this.drop()
    return reply
  }

  private async open(settings: ModbusSettings): Promise<Port> {
    const { target, framing } = this
    const port =
      'device' in target ? await serialPortAt(target.device, settings) : socketTo(target.host, target.port)
    const fail = (error: unknown) => this.port === port && this.drop(error)
    this.port = port
    this.silences = 0
    framing.restart()
    port.stream.on('error', fail).on('close', () => fail(new Error('the other end closed the connection')))
    port.stream.on('data', (bytes: Buffer) => {
      this.silences = 0
      try {
        const reply = framing.receive(bytes)
        if (reply !== undefined) this.pending?.resolve(reply)
      } catch (error) {
        fail(error)
      }
    })
    return new Promise((resolve, reject) => {
      this.pending = { resolve() {}, reject }
      port.stream.once(port.opening, () => resolve(port))
      if (this.users.size === 0) fail(new Error('the connection was closed'))
    })
  }

  private drop(error?: unknown): void {
    const { port } = this
    this.port = undefined
    port?.close()
    this.pending?.reject(error)
  }
}

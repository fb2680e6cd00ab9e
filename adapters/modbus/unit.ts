import { Unusable } from '../../src/plugin.ts'
import { type Block, blocksOf, halvesOf, type Point } from './blocks.ts'
import type { Line } from './line.ts'
import type { ModbusSettings } from './settings.ts'

const EXCEPTIONS: Readonly<Record<number, string>> = {
  1: 'illegal function',
  2: 'illegal data address',
  3: 'illegal data value',
  4: 'device failure',
  5: 'still at work',
  6: 'device busy',
  10: 'the gateway has no path to it',
  11: 'it does not answer the gateway',
}
/** What devices answer to an address that they lack, or to a request that is too long for them. */
const OF_THE_RANGE = [2, 3, 4]
const OF_A_GATEWAY = [10, 11]

const exception = (code: number) => `exception ${code}${EXCEPTIONS[code] ? ` (${EXCEPTIONS[code]})` : ''}`

/** The unit gave no reply at all. */
export class Silence extends Error {}

/** One device on a line. It learns which values it can give in one request. */
export class Unit {
  readonly id: number
  isAnswering = true
  private blocks: Block[]
  private readonly points: readonly Point[]
  private readonly settings: ModbusSettings

  constructor(id: number, points: readonly Point[], settings: ModbusSettings) {
    this.id = id
    this.points = points
    this.settings = settings
    this.blocks = blocksOf(points, settings)
  }

  /** Each point's value, or an `Unusable`. Throws a `Silence`, or whatever the line fails with. */
  poll(line: Line, signal: AbortSignal): Promise<unknown[]> {
    return line.inTurn(this.isAnswering, async () => {
      this.isAnswering = false
      const values = new Map<Point, unknown>()
      const [left, done] = [[...this.blocks], [] as Block[]]
      let silence: string | undefined
      while (left.length > 0 && !silence) {
        signal.throwIfAborted()
        const block = left.shift() as Block
        const reply = await line.ask({ ...block, unit: this.id }, this.settings)
        const halves = typeof reply === 'number' && OF_THE_RANGE.includes(reply) && halvesOf(block)
        if (halves) left.unshift(...halves)
        else if (reply === undefined || OF_A_GATEWAY.includes(reply as number)) {
          silence = reply ? exception(reply as number) : `no reply in ${this.settings.timeout / 1000} s`
          // It may be only an address that the unit keeps silent about, so from now on the others go first.
          left.push(block)
        } else {
          done.push(block)
          const why =
            typeof reply === 'number' ? `the unit answers ${exception(reply)}` : 'the reply is garbled'
          for (const point of block.points)
            values.set(point, Buffer.isBuffer(reply) ? point.read(reply, block.start) : new Unusable(why))
        }
      }
      this.blocks = [...done, ...left]
      this.isAnswering = done.length > 0
      if (!this.isAnswering) throw new Silence(silence)
      return this.points.map((point) => values.get(point) ?? new Unusable(silence as string))
    })
  }
}

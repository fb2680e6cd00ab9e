// The frames of Modbus TCP and RTU. Only the four functions that read can be put into one.
import type { Range } from './blocks.ts'
import { holdsBits, TABLES } from './settings.ts'

export interface Request extends Range {
  readonly unit: number
}

/** The data, the code of an exception, or a reply that cannot be trusted. */
export type Reply = Buffer | number | 'garbled'

export interface Framing {
  /** The frame to send, or nothing while its reply could not be told from a late one. */
  frame(request: Request): Buffer | undefined
  /** Takes all that arrives, and gives the reply to the request at hand once that is whole. */
  receive(bytes: Buffer): Reply | undefined
  /** Ends the wait for a reply, which may yet come within `patience`. */
  giveUp(patience: number): 'garbled' | undefined
  /** The bytes from here on are those of a new connection. */
  restart(): void
}

const EXCEPTION = 0x80

export const dataLength = ({ table, start, end }: Range) =>
  holdsBits(table) ? Math.ceil((end - start) / 8) : 2 * (end - start)

function bodyOf({ unit, table, start, end }: Request): Buffer {
  const body = Buffer.from([unit, TABLES[table].code, 0, 0, 0, 0])
  body.writeUInt16BE(start, 2)
  body.writeUInt16BE(end - start, 4)
  return body
}

/** The three bytes that a reply with its data starts with. */
const headOf = (request: Request) =>
  (request.unit << 16) | (TABLES[request.table].code << 8) | dataLength(request)

function replyIn(body: Buffer, request: Request): Reply | undefined {
  if (body.length < 3 || body[0] !== request.unit) return undefined
  if (body[1] === TABLES[request.table].code + EXCEPTION) return body[2]
  const fits = body.readUIntBE(0, 3) === headOf(request) && body.length === 3 + dataLength(request)
  return fits ? body.subarray(3) : undefined
}

/** A reply repeats the number of its request, so a late one is simply passed over. */
export function tcpFraming(): Framing {
  let received = Buffer.alloc(0)
  let transaction = 0
  let asked: Request | undefined
  return {
    frame(request) {
      asked = request
      transaction = (transaction + 1) & 0xffff
      return Buffer.from([transaction >> 8, transaction & 0xff, 0, 0, 0, 6, ...bodyOf(request)])
    },
    receive(bytes) {
      let reply: Reply | undefined
      received = Buffer.concat([received, bytes])
      while (received.length >= 6) {
        // The protocol's number is 0, and no body is longer than 254 bytes.
        const length = received.readUInt32BE(2)
        if (length > 254)
          throw new Error('the other end does not speak Modbus TCP. Check the port, or try modbus+rtu://')
        if (received.length < 6 + length) break
        if (asked && received.readUInt16BE(0) === transaction)
          reply ??= replyIn(received.subarray(6, 6 + length), asked) ?? 'garbled'
        received = received.subarray(6 + length)
      }
      return reply
    },
    giveUp: () => undefined,
    restart() {
      received = Buffer.alloc(0)
    },
  }
}

export function crc16(bytes: Uint8Array): number {
  let crc = 0xffff
  for (const byte of bytes) {
    crc ^= byte
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ 0xa001 : crc >> 1
  }
  return crc
}

const LONGEST_FRAME = 256

/**
 * A reply names only its unit, its function and its length. So after a timeout, no request whose reply would
 * look the same is sent until the late reply has come, or can no longer be expected.
 */
export function rtuFraming(now: () => number): Framing {
  /** By their heads, the replies that are overdue, and until when they may come. */
  const overdue = new Map<number, number>()
  let received = Buffer.alloc(0)
  let asked: { request: Request; frame: Buffer } | undefined

  function take(frame: Buffer): Reply | undefined {
    const head = frame.readUIntBE(0, 3)
    // Some RS-485 adapters echo what they send.
    if (overdue.delete(head) || !asked || frame.equals(asked.frame)) return undefined
    // An exception has no length to tell whose it is.
    const isUnclear =
      frame[1] > EXCEPTION && [...overdue.keys()].some((other) => other >> 8 === (head >> 8) - EXCEPTION)
    const reply = isUnclear ? undefined : replyIn(frame.subarray(0, -2), asked.request)
    if (reply !== undefined) asked = undefined
    return reply
  }

  return {
    frame(request) {
      for (const [head, until] of overdue) if (until <= now()) overdue.delete(head)
      if (overdue.has(headOf(request))) return undefined
      const body = bodyOf(request)
      const crc = crc16(body)
      asked = { request, frame: Buffer.from([...body, crc & 0xff, crc >> 8]) }
      received = Buffer.alloc(0)
      return asked.frame
    },
    // Adapters hide the pauses between frames, so a frame is whatever has its length and its checksum.
    receive(bytes) {
      let reply: Reply | undefined
      received = Buffer.concat([received.subarray(-LONGEST_FRAME), bytes])
      for (let at = 0; at + 5 <= received.length; at++) {
        const end = at + 5 + (received[at + 1] > EXCEPTION ? 0 : received[at + 2])
        const isKnown = received[at] === asked?.request.unit || overdue.has(received.readUIntBE(at, 3))
        if (!isKnown || end > received.length || crc16(received.subarray(at, end)) !== 0) continue
        reply = take(received.subarray(at, end)) ?? reply
        received = received.subarray(end)
        at = -1
      }
      return reply
    },
    giveUp(patience) {
      if (!asked) return undefined
      const { request } = asked
      asked = undefined
      const hasCome =
        received.length === 5 + dataLength(request) && received.readUIntBE(0, 3) === headOf(request)
      if (hasCome) return 'garbled'
      overdue.set(headOf(request), now() + patience)
      return undefined
    },
    restart() {
      received = Buffer.alloc(0)
    },
  }
}

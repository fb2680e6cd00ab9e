// Avro's logical types: times and decimals.
import { DAY, isInTimeRange } from '../../time/civil.ts'
import { formatIso } from '../../time/iso.ts'
import { DIGITS } from '../tree/values.ts'

export interface TimeType {
  /** The QUDT unit that it counts. */
  readonly unit: string
  /** How many of those make a millisecond. A date has none. */
  readonly perMillisecond?: bigint
  /** The part of an ISO 8601 time in UTC that it holds. */
  readonly part: readonly [from: number, to: number]
}

const PRECISIONS = [
  ['millis', 'MilliSEC', 1n],
  ['micros', 'MicroSEC', 1000n],
  ['nanos', 'NanoSEC', 1_000_000n],
] as const
const PARTS = { timestamp: [0, 24], 'local-timestamp': [0, 23], time: [11, 23] } as const

export const TIME_TYPES = new Map<string | undefined, TimeType>([
  ['date', { unit: 'DAY', part: [0, 10] }],
  ...Object.entries(PARTS).flatMap(([kind, part]) =>
    PRECISIONS.map(
      ([name, unit, perMillisecond]) => [`${kind}-${name}`, { unit, perMillisecond, part }] as const,
    ),
  ),
])

/** A value of a logical time type. In a tree it is a number, and it can also be read as ISO 8601. */
export class Moment {
  private readonly count: number | bigint
  private readonly type: TimeType

  constructor(count: number | bigint, type: TimeType) {
    this.count = count
    this.type = type
  }

  get unit(): string {
    return this.type.unit
  }

  /** Not kept, since a batch holds on to its records. */
  get text(): string {
    const { perMillisecond: per, part } = this.type
    const whole = BigInt(this.count)
    const time = per ? Number(whole / per - (whole % per < 0n ? 1n : 0n)) : Number(whole) * DAY
    return isInTimeRange(time) ? formatIso(time).slice(part[0], part[1]) : String(whole)
  }

  get [DIGITS](): string {
    return String(this.count)
  }

  toJSON(): string {
    return this.text
  }
}

export function decimalText(bytes: Buffer, scale: number): string {
  const unscaled = BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString('hex')}`))
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
  return (
    (unscaled < 0n ? '-' : '') + (scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits)
  )
}

/** Nothing if the number has more digits than the type. Without a size, it takes as few bytes as it needs. */
export function decimalBytes(value: number | bigint, scale: number, precision: number, size?: number) {
  const [, whole, fraction = '', exponent = 0] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(
    String(value),
  ) as string[]
  const shift = scale + Number(exponent) - fraction.length
  if (shift < 0) return undefined
  const unscaled = BigInt(whole + fraction) * 10n ** BigInt(shift)
  const needed = (unscaled < 0n ? ~unscaled : unscaled).toString(2).length + 1
  const length = size ?? Math.ceil(needed / 8)
  if (String(unscaled).replace('-', '').length > precision || needed > 8 * length) return undefined
  return Buffer.from(
    BigInt.asUintN(8 * length, unscaled)
      .toString(16)
      .padStart(2 * length, '0'),
    'hex',
  )
}

// What each reading of a counter means: an increase, a dip, a wrap, a reset, or nothing to be believed.

import type { ValueSpecification } from '../../core/schema.ts'
import { createJudge } from '../../scalars/specification.ts'
import { createConverter, type Linear } from '../../units/convert.ts'
import { roundToDigits, withoutNoise } from '../../units/rounding.ts'
import type { Limit } from '../filter/agent.ts'

export interface Counter {
  readonly column: number
  /** From raw counts to the values in the column. */
  readonly calibration: Linear
  /** Each increase is multiplied by the factor, and by its event's value in the column. */
  readonly scale?: { readonly factor: number; readonly column?: number }
  readonly rollover?: number
  /** The largest fall that is neither a reset nor a wrap. */
  readonly dip?: number
  readonly valueName: string
  /** What the increase must meet once it is converted. */
  readonly plausible?: {
    readonly linear: Linear
    readonly specifications: readonly ValueSpecification[]
    readonly limits: readonly Limit[]
    readonly dropsEvent: boolean
  }
  /** The most that is believed, scaled and in the unit of the column: for each `per` that has passed, or else for each reading. */
  readonly limit?: { readonly most: number; readonly per?: number }
  /** Gets the `Progress` of each believed reading. */
  readonly progressColumn?: number
}

export type Reading = number | bigint

/**
 * A reading that gave an implausible increase is a glitch or a new meter, and only the next one can tell which.
 * So it is kept as `suspect`, beside the last that was trusted.
 */
export interface Memory {
  /** Of the latest reading. */
  time: number
  trusted: Reading
  /** If it is not `time`. */
  trustedAt?: number
  suspect?: Reading
  /** Until the counter has risen after a fall, that may have been a stray zero. `counted` is the increase since. */
  beforeFall?: { reading: Reading; time: number; counted: Reading }
  /** The sum of all scaled increases, if their progress is wanted. */
  total?: number
}

/** The time that an increase counts from, which the first reading lacks, and the sum of all before and with it. */
export type Progress = [since: number | null, totalBefore: number, total: number]

/** As a share of the previous reading. */
const USUAL_DIP = 0.01

function subtract(a: Reading, b: Reading): Reading {
  const areWhole = [a, b].every((each) => typeof each === 'bigint' || Number.isInteger(each))
  if (!areWhole)
    return withoutNoise(Number(a) - Number(b), Math.max(Math.abs(Number(a)), Math.abs(Number(b))))
  const difference = BigInt(a) - BigInt(b)
  return Number.isSafeInteger(Number(difference)) ? Number(difference) : difference
}

const scaled = (increase: Reading | null, scale?: number) =>
  scale === undefined || increase === null ? increase : roundToDigits(Number(increase) * scale, 15)

/** A counter's reading, and the scale and the bounds that its event has. */
export interface Sample {
  readonly reading: Reading
  readonly time: number
  readonly scale?: number
  readonly bounds: readonly ValueSpecification[]
}

/** A reading that an increase counts from. */
type Base = { reading: Reading; time: number; counted?: Reading }

/** What one reading does to a counter. */
interface Advance {
  readonly increase: Reading | null
  readonly memory: Memory | null
  /** The filter that follows will drop the event for this increase. */
  readonly isDropped?: boolean
  readonly isReset?: boolean
  readonly isOlder?: boolean
  readonly progress?: Progress
}

export function createCounter(counter: Counter) {
  const { calibration, rollover, dip, plausible, limit, progressColumn } = counter
  const { factor, offset } = calibration
  const isFall = (increase: Reading) => (factor > 0 ? increase < 0 : increase > 0)
  const convert = plausible && createConverter(plausible.linear)
  const judges = plausible?.specifications.map((specification) => createJudge(specification)) ?? []

  function isPlausible(increase: Reading | null, { bounds }: Sample): boolean {
    if (!convert) return true
    const value = convert(Number(increase))
    return !judges.some((judge) => judge(value)) && !bounds.some((bound) => createJudge(bound)(value))
  }

  function isDip(before: Reading, now: Reading): boolean {
    const change = subtract(now, before)
    const usual = rollover === undefined ? USUAL_DIP * Math.abs(Number(before) - offset) : 0
    return isFall(change) && Math.abs(Number(change)) <= roundToDigits(dip ?? usual, 15)
  }

  /** Null where a reading is beyond the rollover, so that no wrap explains the fall. */
  function increaseOf(before: Reading, now: Reading): Reading | null {
    const plain = subtract(now, before)
    if (!isFall(plain)) return plain
    if (isDip(before, now)) return 0
    const wrapped = subtract(now, rollover === undefined ? offset : subtract(before, rollover * factor))
    return isFall(wrapped) ? null : wrapped
  }

  function isBelieved(increase: Reading | null, elapsed: number): boolean {
    if (!limit) return true
    const most = limit.per ? (limit.most * elapsed) / limit.per : limit.most
    return increase !== null && Math.abs(Number(increase)) <= roundToDigits(most, 14)
  }

  /** The readings that an increase may count from, the likeliest first. */
  function basesOf({ time, trusted, trustedAt = time, suspect, beforeFall }: Memory): Base[] {
    const bases: Base[] = [{ reading: trusted, time: trustedAt }]
    if (beforeFall) bases.push(beforeFall)
    if (suspect !== undefined) bases.push({ reading: suspect, time })
    return bases
  }

  function advance(memory: Memory, base: Base, counted: Reading, { reading, time, scale }: Sample): Advance {
    const increase = scaled(counted, scale) as Reading
    const hasFallen = isFall(subtract(reading, base.reading))
    const hasDipped = hasFallen && isDip(base.reading, reading)
    const next: Memory = { time, trusted: hasDipped ? base.reading : reading }
    if (limit && hasDipped) next.trustedAt = base.time
    if (limit && hasFallen && !hasDipped) next.beforeFall = { ...base, counted }
    else if (memory.beforeFall && base !== memory.beforeFall && Number(counted) === 0)
      next.beforeFall = memory.beforeFall
    const isReset = hasFallen && !hasDipped && rollover === undefined
    if (progressColumn === undefined) return { increase, memory: next, isReset }
    const { total = 0 } = memory
    next.total = Number(subtract(total, -increase))
    return { increase, memory: next, isReset, progress: [base.time, total, next.total] }
  }

  return (memory: Memory | null, sample: Sample | undefined): Advance => {
    if (!sample) return { increase: null, memory }
    // An older reading is lower, which would pass for a rollover. Its increase is in the newer one's already.
    if (memory && sample.time < memory.time) return { increase: null, memory, isOlder: true }
    const { reading, time, scale } = sample
    if (!memory) return { increase: null, memory: { time, trusted: reading }, progress: [null, 0, 0] }
    for (const base of basesOf(memory)) {
      const whole = increaseOf(base.reading, reading)
      const increase = scaled(whole, scale)
      if (whole === null || !isPlausible(increase, sample) || !isBelieved(increase, time - base.time))
        continue
      if (base.counted === undefined) return advance(memory, base, whole, sample)
      // Only a counter that is back where it was shows that its fall was none.
      if (isFall(subtract(reading, base.reading)) && !isDip(base.reading, reading)) continue
      const rest = subtract(whole, base.counted)
      return advance(memory, base, isFall(rest) ? 0 : rest, sample)
    }
    const { trusted, trustedAt = memory.time } = memory
    const sinceTrusted = scaled(increaseOf(trusted, reading), scale)
    const increase = isBelieved(sinceTrusted, time - trustedAt) ? sinceTrusted : null
    return {
      increase,
      memory: { ...memory, time, trustedAt, suspect: reading },
      isDropped: increase !== null && plausible?.dropsEvent,
    }
  }
}

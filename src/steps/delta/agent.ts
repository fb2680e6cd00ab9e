import type { KeyedAgent } from '../../core/keyed-agent.ts'
import type { ValueSpecification } from '../../core/schema.ts'
import { createJudge } from '../../scalars/specification.ts'
import { createConverter, type Linear } from '../../units/convert.ts'
import { withoutNoise } from '../../units/rounding.ts'

export interface Counter {
  readonly column: number
  /** From raw counts to the values in the column. */
  readonly calibration: Linear
  readonly rollover?: number
  /** What the increase must meet once it is converted. */
  readonly plausible?: {
    readonly linear: Linear
    readonly specifications: readonly ValueSpecification[]
    readonly dropsEvent: boolean
  }
}

export interface DeltaStep {
  readonly kind: 'delta'
  readonly counters: readonly Counter[]
}

type Reading = number | bigint

/**
 * A reading that gave an implausible increase is a glitch or a new meter, and only the next one can tell which.
 * So it is kept as `suspect`, beside the last that was trusted.
 */
type Memory = { time: number; trusted: Reading; suspect?: Reading }

function subtract(a: Reading, b: Reading): Reading {
  const areWhole = [a, b].every((each) => typeof each === 'bigint' || Number.isInteger(each))
  if (!areWhole)
    return withoutNoise(Number(a) - Number(b), Math.max(Math.abs(Number(a)), Math.abs(Number(b))))
  const difference = BigInt(a) - BigInt(b)
  return Number.isSafeInteger(Number(difference)) ? Number(difference) : difference
}

/** What one reading does to a counter. */
interface Advance {
  readonly increase: Reading | null
  readonly memory: Memory | null
  /** The filter that follows will drop the event for this increase. */
  readonly isDropped?: boolean
}

function createCounter({ calibration: { factor, offset }, rollover, plausible }: Counter) {
  const isFall = (increase: Reading) => (factor > 0 ? increase < 0 : increase > 0)
  const convert = plausible && createConverter(plausible.linear)
  const judges = plausible?.specifications.map((specification) => createJudge(specification)) ?? []
  const isPlausible = (increase: Reading | null) =>
    increase !== null && !judges.some((judge) => judge(convert?.(Number(increase)) ?? 0))

  /** Null where a reading is beyond the rollover, so that no wrap explains the fall. */
  function increaseOf(before: Reading, now: Reading): Reading | null {
    const plain = subtract(now, before)
    if (!isFall(plain)) return plain
    const wrapped = subtract(now, rollover === undefined ? offset : subtract(before, rollover * factor))
    return isFall(wrapped) ? null : wrapped
  }

  return (memory: Memory | null, reading: Reading | null, time: number): Advance => {
    // An older reading is lower, which would pass for a rollover. Its increase is in the newer one's already.
    if (reading === null || (memory && time < memory.time)) return { increase: null, memory }
    const trusting = { time, trusted: reading }
    if (!memory) return { increase: null, memory: trusting }
    const sinceTrusted = increaseOf(memory.trusted, reading)
    const sinceSuspect = memory.suspect === undefined ? null : increaseOf(memory.suspect, reading)
    const likeliest = [sinceTrusted, sinceSuspect].find(isPlausible)
    if (likeliest !== undefined) return { increase: likeliest, memory: trusting }
    return {
      increase: sinceTrusted,
      memory: { time, trusted: memory.trusted, suspect: reading },
      isDropped: sinceTrusted !== null && plausible?.dropsEvent,
    }
  }
}

export function delta({ counters }: DeltaStep): KeyedAgent<(Memory | null)[]> {
  const advancers = counters.map(createCounter)
  return {
    onEvent(event, key) {
      const before = key.state ?? counters.map(() => null)
      const advances = counters.map(({ column }, i) =>
        advancers[i](before[i], event.get(column) as Reading | null, event.time),
      )
      event.forward()
      for (const [i, { column }] of counters.entries()) event.set(column, advances[i].increase)
      // The other counters' increases would go with a dropped event, so they are left for the next.
      const isLost = advances.some(({ isDropped }) => isDropped)
      key.state = advances.map(({ memory, isDropped }, i) => (isLost && !isDropped && before[i]) || memory)
    },
  }
}

import type { KeyedAgent } from '../core/keyed-agent.ts'
import type { Cell, ValueSpecification } from '../core/schema.ts'
import { createConverter, type Linear } from '../units/convert.ts'
import { withoutNoise } from '../units/rounding.ts'
import { createJudge } from './specification.ts'

export interface Counter {
  readonly column: number
  /** From raw counts to the values in the column. */
  readonly calibration: Linear
  readonly rollover?: number
  /** What the increase must meet once it is converted. */
  readonly plausible?: { readonly linear: Linear; readonly specifications: readonly ValueSpecification[] }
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

function createCounter({ calibration: { factor, offset }, rollover, plausible }: Counter) {
  const isFall = (increase: Reading) => (factor > 0 ? increase < 0 : increase > 0)
  const convert = plausible && createConverter(plausible.linear)
  const judges = plausible?.specifications.map((specification) => createJudge(specification)) ?? []
  return {
    /** Null where a reading is beyond the rollover, so that no wrap explains the fall. */
    increase(before: Reading, now: Reading): Reading | null {
      const plain = subtract(now, before)
      if (!isFall(plain)) return plain
      const wrapped = subtract(now, rollover === undefined ? offset : subtract(before, rollover * factor))
      return isFall(wrapped) ? null : wrapped
    },
    isPlausible: (increase: Reading | null) =>
      increase !== null && !judges.some((judge) => judge(convert?.(Number(increase)) ?? 0)),
  }
}

export function delta(step: DeltaStep): KeyedAgent<(Memory | null)[]> {
  const counters = step.counters.map(createCounter)

  function advance(memory: Memory, reading: Reading, { increase, isPlausible }: (typeof counters)[number]) {
    const sinceTrusted = increase(memory.trusted, reading)
    const sinceSuspect = memory.suspect === undefined ? null : increase(memory.suspect, reading)
    const [likeliest] = [sinceTrusted, sinceSuspect].filter(isPlausible)
    if (likeliest === undefined) memory.suspect = reading
    else Object.assign(memory, { trusted: reading, suspect: undefined })
    return likeliest ?? sinceTrusted
  }

  return {
    onEvent(event, key) {
      const row: Cell[] = event.values()
      key.state ??= counters.map(() => null)
      for (const [i, { column }] of step.counters.entries()) {
        const [reading, memory] = [row[column] as Reading | null, key.state[i]]
        row[column] = null
        // An older reading is lower, which would pass for a rollover. Its increase is in the newer one's already.
        if (reading === null || (memory && event.time < memory.time)) continue
        if (memory) {
          memory.time = event.time
          row[column] = advance(memory, reading, counters[i])
        } else key.state[i] = { time: event.time, trusted: reading }
      }
      event.replace(row)
    },
  }
}

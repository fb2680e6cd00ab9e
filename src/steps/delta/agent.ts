import type { Event, KeyedAgent } from '../../core/keyed-agent.ts'
import type { ValueSpecification } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import type { Stateful } from '../../plan/plan.ts'
import type { StepContext } from '../../plan/step.ts'
import { createJudge } from '../../scalars/specification.ts'
import { formatIso } from '../../time/iso.ts'
import { createConverter, type Linear } from '../../units/convert.ts'
import { roundToDigits, withoutNoise } from '../../units/rounding.ts'

export interface Counter {
  readonly column: number
  /** From raw counts to the values in the column. */
  readonly calibration: Linear
  readonly rollover?: number
  /** The largest fall that is neither a reset nor a wrap. */
  readonly dip?: number
  readonly valueName: string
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

/** As a share of the previous reading. */
const USUAL_DIP = 0.01
const MOST_RESETS_LOGGED = 1000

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
  readonly isReset?: boolean
}

function createCounter({ calibration: { factor, offset }, rollover, dip, plausible }: Counter) {
  const isFall = (increase: Reading) => (factor > 0 ? increase < 0 : increase > 0)
  const convert = plausible && createConverter(plausible.linear)
  const judges = plausible?.specifications.map((specification) => createJudge(specification)) ?? []
  const isPlausible = (increase: Reading | null) =>
    increase !== null && !judges.some((judge) => judge(convert?.(Number(increase)) ?? 0))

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

  return (memory: Memory | null, reading: Reading | null, time: number): Advance => {
    // An older reading is lower, which would pass for a rollover. Its increase is in the newer one's already.
    if (reading === null || (memory && time < memory.time)) return { increase: null, memory }
    if (!memory) return { increase: null, memory: { time, trusted: reading } }
    for (const before of [memory.trusted, memory.suspect]) {
      if (before === undefined) continue
      const increase = increaseOf(before, reading)
      if (!isPlausible(increase)) continue
      if (!isFall(subtract(reading, before))) return { increase, memory: { time, trusted: reading } }
      if (isDip(before, reading)) return { increase, memory: { time, trusted: before } }
      return { increase, memory: { time, trusted: reading }, isReset: rollover === undefined }
    }
    const sinceTrusted = increaseOf(memory.trusted, reading)
    return {
      increase: sinceTrusted,
      memory: { time, trusted: memory.trusted, suspect: reading },
      isDropped: sinceTrusted !== null && plausible?.dropsEvent,
    }
  }
}

export function delta(
  { counters, keying }: Stateful<DeltaStep>,
  { log }: StepContext,
): KeyedAgent<(Memory | null)[]> {
  const advancers = counters.map(createCounter)
  let resets = 0

  function logReset({ valueName, column }: Counter, before: Memory | null, event: Event): void {
    if (++resets > MOST_RESETS_LOGGED) return
    const key = keying.keyColumns.map((each) => ` of ${show(event.get(each))}`).join('')
    const last = resets === MOST_RESETS_LOGGED ? '. Further resets are not logged' : ''
    log.warn(
      `${valueName}${key} fell from ${before?.trusted} to ${event.get(column)} at ${formatIso(event.time)}, which counts as a reset to zero${last}`,
    )
  }

  return {
    onEvent(event, key) {
      const before = key.state ?? counters.map(() => null)
      const advances = counters.map(({ column }, i) =>
        advancers[i](before[i], event.get(column) as Reading | null, event.time),
      )
      for (const [i, { isReset }] of advances.entries()) if (isReset) logReset(counters[i], before[i], event)
      event.forward()
      for (const [i, { column }] of counters.entries()) event.set(column, advances[i].increase)
      // The other counters' increases would go with a dropped event, so they are left for the next.
      const isLost = advances.some(({ isDropped }) => isDropped)
      key.state = advances.map(({ memory, isDropped }, i) => (isLost && !isDropped && before[i]) || memory)
    },
  }
}

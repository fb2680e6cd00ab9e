import type { KeyedAgent } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { formatIso } from '../../time/iso.ts'
import type { Tested } from '../filter/verdicts.ts'

export interface StuckStep {
  readonly kind: 'stuck'
  readonly tests: readonly (Tested & { readonly after: number })[]
  readonly maxGap?: number
}

/** A value, and the times of its first and its latest reading. */
type Plateau = { value: Cell; since: number; until: number }

export function stuck({ tests, maxGap = Infinity }: StuckStep): KeyedAgent<(Plateau | null)[]> {
  function extended(known: Plateau | null, value: Cell, time: number): Plateau | null {
    if (value === null || (known && time < known.until)) return known
    const goesOn = known && known.value === value && time - known.until <= maxGap
    return { value, since: goesOn ? known.since : time, until: time }
  }

  return {
    onEvent(event, key) {
      key.state ??= tests.map(() => null)
      event.forward()
      for (const [i, { column, verdictColumn, after }] of tests.entries()) {
        const value = event.get(column)
        const plateau = extended(key.state[i], value, event.time)
        const isStuck = plateau && plateau.value === value && event.time - plateau.since >= after
        event.set(
          verdictColumn,
          isStuck ? `${show(value)} is stuck: it has not changed since ${formatIso(plateau.since)}` : null,
        )
        key.state[i] = plateau
      }
    },
  }
}

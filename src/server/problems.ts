// What is wrong with a served sensor now, each with what to do about it.
import type { DeadLetter } from '../core/agent.ts'
import type { Drift } from '../steps/schema/drift.ts'

export interface Problem {
  /** With an error, events are not getting through. */
  readonly level: 'error' | 'warning'
  readonly cause: string
  readonly remedy?: string
}

/** What the latest records of a sensor came to. */
export interface Drop {
  readonly kind: DeadLetter['kind']
  readonly reason: string
  readonly isAll: boolean
}

export interface Symptoms {
  readonly failure?: string
  readonly sinksDown: readonly string[]
  readonly sourcesDown: readonly string[]
  readonly drops: readonly Drop[]
  readonly drift: readonly Drift[]
  readonly warning?: string
}

const RETRY = 'then retry its dead letters'
const DROPS: Record<Drop['kind'], [fate: string, remedy: string]> = {
  rejected: ['are rejected', `Mend the device or the description of what arrives, ${RETRY}`],
  filtered: ['are filtered out', `Check the limits and the unit of that value, ${RETRY}`],
  late: ['come too late', "Check the device's clock, or raise the sensor's tolerance"],
  undeliverable: ['are refused by a sink', `Change the sink or what is published, ${RETRY}`],
}

function ofDrop({ kind, reason, isAll }: Drop): Problem[] {
  // Filtering some records is what a limit is for.
  if (kind === 'filtered' && !isAll) return []
  const [fate, remedy] = DROPS[kind]
  const cause = `${isAll ? 'its latest' : 'some'} records ${fate}: ${reason}`
  return [{ level: isAll ? 'error' : 'warning', cause, remedy }]
}

const DRIFT_REMEDIES: Record<Drift['change'], string> = {
  appeared: 'Describe it if you want it. Until then it is ignored',
  vanished: 'Mend the device, or give the value the name that it now has',
  'changed type': 'Mend the device, or state what it sends as a missing value',
}

/** The errors come first. */
export function problemsOf({ failure, sinksDown, sourcesDown, drops, drift, warning }: Symptoms): Problem[] {
  const errors = (causes: readonly string[], remedy?: string) =>
    causes.map((cause): Problem => ({ level: 'error', cause, remedy }))
  const all: Problem[] = [
    ...errors(failure ? [failure] : []),
    ...errors(sinksDown, 'Check that it runs and can be reached. Events wait for it on the disk'),
    ...errors(sourcesDown, 'Check that it runs and can be reached. It is tried again by itself'),
    ...drops.flatMap(ofDrop),
    ...drift.map(
      ({ message, change }): Problem => ({
        level: 'warning',
        cause: message,
        remedy: DRIFT_REMEDIES[change],
      }),
    ),
    ...(warning ? [{ level: 'warning', cause: warning } as const] : []),
  ]
  return all.sort((a, b) => a.level.localeCompare(b.level))
}

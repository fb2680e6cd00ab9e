import { planRun } from '../api/run-plan.ts'
import type { DeadLetter } from '../core/agent.ts'
import { publicDeadLetter } from '../runtime/outbox/dead-letters.ts'
import { Run } from '../runtime/run.ts'
import { Transactions } from '../runtime/transactions.ts'
import { openReader } from '../store/folder.ts'
import { createMemoryStore } from '../store/memory-store.ts'
import type { StoredDeadLetter } from '../store/store.ts'
import type { Adapter } from './adapter.ts'
import type { Compiled } from './compiler.ts'
import { scratchContext, withSamples } from './preview.ts'
import type { Samples } from './samples.ts'

const MOST_TRIED = 50

/** The latest records that a served stream's sensor has rejected or filtered, with what a retry needs. */
export function latestLetters(adapter: Adapter, sensor: string): StoredDeadLetter[] {
  const { letters } = adapter.deadLetters({ sensor, before: Infinity, limit: MOST_TRIED })
  const chosen = letters.filter(({ kind }) => kind === 'rejected' || kind === 'filtered').reverse()
  if (!adapter.isStream || chosen.length === 0) return []
  const reader = openReader(adapter.stateFolder)
  try {
    return chosen.flatMap(({ id }) => reader.letters(id - 1, 1).filter((letter) => letter.id === id))
  } finally {
    reader.close()
  }
}

/** Retries copies of dead letters under a draft, with no sinks and no state. */
export async function previewLetters(
  compiled: Compiled,
  sensor: string,
  letters: readonly StoredDeadLetter[],
  samples: Samples,
) {
  const seen = { tried: 0, untried: [] as string[], deadLetters: [] as DeadLetter[] }
  if (letters.length === 0) return seen
  const loaded = withSamples(compiled, sensor, samples, 0)
  const { plan, catalogue } = planRun(loaded, { sensor, onEvent() {} })
  const store = createMemoryStore(1 << 24)
  store.commit({ letters: letters.map((letter) => ({ ...letter, generation: 0 })) })
  const retry = {
    isChosen: () => true,
    onLetter: (_: unknown, whyNot?: string) => void (whyNot ? seen.untried.push(whyNot) : seen.tried++),
  }
  const onDeadLetter = (letter: DeadLetter) => void seen.deadLetters.push(publicDeadLetter(letter))
  const context = {
    ...scratchContext(catalogue),
    store,
    transactions: new Transactions(),
    commitInterval: 0,
    environment: loaded.environment,
  }
  await new Run(plan, { retry, onDeadLetter }, context).finished
  return seen
}

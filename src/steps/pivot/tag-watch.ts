// A misspelt tag is no error that a model can show, and would be null for ever. So the run says what never came.
import type { Agent } from '../../core/agent.ts'
import { cellAt, END } from '../../core/batch.ts'
import { nearest, show } from '../../core/text.ts'

export interface TagWatchStep {
  readonly kind: 'tagWatch'
  readonly sensor: string
  readonly tags: readonly { readonly name: string; readonly column: number }[]
  /** Holds each record's own tag, for a suggestion. */
  readonly nameColumn?: number
  readonly inputs: number
  readonly isLive: boolean
}

/** From a stream's first record. A data set is judged at its end. */
const PATIENCE = 300_000
const MOST_NAMES = 10_000

export function createTagWatch(step: TagWatchStep, warn: (message: string) => void): Agent {
  const { sensor, tags, nameColumn, inputs, isLive } = step
  const [names, ended] = [new Set<string>(), new Set<number>()]
  let awaited = tags
  let firstArrival: number | undefined

  function report() {
    const unlisted = [...names].filter((name) => !tags.some((tag) => tag.name === name))
    for (const name of new Set(awaited.map((tag) => tag.name))) {
      const meant = nearest(name, unlisted)
      const advice = meant ? `Did you mean ${show(meant)}?` : 'Check its spelling'
      warn(`${sensor}: no value has come for the tag ${show(name)}. ${advice}`)
    }
    awaited = []
  }

  return {
    process(batch) {
      if (awaited.length === 0) return batch
      const { rows, columns, arrival } = batch
      awaited = awaited.filter(({ column }) => rows.every((row) => cellAt(columns[column], row) === null))
      if (nameColumn !== undefined && names.size < MOST_NAMES)
        for (const row of rows) names.add(`${cellAt(columns[nameColumn], row) ?? ''}`)
      if (rows.length > 0) firstArrival ??= arrival
      if (batch.watermark === END) ended.add(batch.input ?? 0)
      if (firstArrival === undefined) return batch
      if (ended.size === inputs || (isLive && arrival - firstArrival >= PATIENCE)) report()
      return batch
    },
  }
}

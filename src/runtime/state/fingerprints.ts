// What saved state depends on. Line numbers, comments, limits and sinks are no part of that.

import { publicUrl } from '../../core/credentials.ts'
import { digestOf } from '../../core/digest.ts'
import type { Shard } from '../../core/source.ts'
import { type FeedPlan, feedsOf, isStateful, type Plan, type StatefulStep } from '../../plan/plan.ts'
import type { ReplayOptions } from '../feed/replay.ts'
import { feedSpace, stepName, stepSpace } from './spaces.ts'

export interface Fingerprint {
  /** For messages. */
  readonly name: string
  readonly digest: string
  /** Only a feed has one. */
  readonly address?: string
  /** What tells the records of a file apart, since a position in a file is a count of them. */
  readonly counting?: string
}

const NO_PART_OF_STATE = new Set(['maxWindows', 'plausible', 'stated', 'view'])

/** In the order of their names, so that neither the order of fields nor a new, absent one matters. */
function canonical(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value === Infinity ? 'Infinity' : value
  if (Array.isArray(value)) return value.map(canonical)
  return Object.entries(value)
    .filter(([name, field]) => field !== undefined && !NO_PART_OF_STATE.has(name))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, field]) => [name, canonical(field)])
}

function digestOfStep({ keying, watermark: { by, inputs }, meanings, ...settings }: StatefulStep): string {
  const { timeColumn, keyColumns, keysAreEvents } = keying
  // Where the keys are all that is remembered, the other columns may change freely.
  const layout = keysAreEvents
    ? keyColumns.map((column) => meanings[column])
    : [timeColumn, keyColumns, meanings]
  return digestOf(canonical([settings, by, inputs, layout]))
}

function addressOf({ protocol }: FeedPlan, redact: (text: string) => string): string {
  const { type, path, url } = protocol as { type: string; path?: string; url?: string }
  const query = redact(url?.match(/\?.*/s)?.[0] ?? '')
  return digestOf([type, path, url && publicUrl(url), query])
}

function countingOf({ protocol, format, countingTerms = [] }: FeedPlan): string | undefined {
  if (!('path' in protocol)) return undefined
  const terms = Object.entries(format).filter(
    ([term, value]) => ['type', ...countingTerms].includes(term) && value,
  )
  return digestOf(canonical(Object.fromEntries(terms)))
}

/** By the space of the state that each stands for. */
export function feedFingerprints(
  plan: Plan,
  { from, to }: ReplayOptions,
  redact: (text: string) => string,
  shard?: Shard,
) {
  return feedsOf(plan).map((feed): [string, Fingerprint] => {
    const address = addressOf(feed, redact)
    const digest = digestOf([address, feed.finite, from, to, ...(shard ? [shard] : [])])
    return [
      feedSpace(feed.id),
      { name: `the input ${feed.name}`, digest, address, counting: countingOf(feed) },
    ]
  })
}

export function stepFingerprints(plan: Plan) {
  const sensors = plan.pipelines.flatMap((pipeline) => pipeline.sensors)
  return sensors.flatMap(({ name, steps }) =>
    steps
      .filter(isStateful)
      .map((step): [string, Fingerprint] => [
        stepSpace(name, step),
        { name: `the ${stepName(step)} step of ${name}`, digest: digestOfStep(step) },
      ]),
  )
}

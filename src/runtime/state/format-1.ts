// The migration from state format 1, whose fingerprints were digests of whole steps.
// A digest can only be matched, so state carries over from there if its part of the model is as it was.

import type { Secret } from '../../core/credentials.ts'
import { publicUrl, redacting } from '../../core/credentials.ts'
import { digestOf } from '../../core/digest.ts'
import type { FeedPlan, StatefulStep } from '../../plan/plan.ts'
import type { FeedFingerprint, Reading, SavedFact, StepFingerprint } from './fingerprints.ts'

export interface Format1Fingerprint {
  readonly name: string
  readonly digest: string
  /** Only a feed has these. */
  readonly address?: string
  readonly counting?: string
}

/** The fields that steps had then, at any depth. */
const STEP_FIELDS = new Set(
  `kind spans timeout within wait isStrict copies from into compared column deadband maxSilence minInterval
   flagColumn counters calibration factor offset rollover after timeColumn keyColumns name label settings
   stateVersion fixed windows type size advance anchor calendar timeZone sizeMonths advanceMonths lateness
   marksPartial gap control on aggregation kept aggregated aggregates areWhole circle turn resolution
   isTimeWeighted`.split(/\s+/),
)

const NEVER_DIGESTED = new Set(['maxWindows', 'plausible', 'stated', 'view'])

function canonical(value: unknown, fields?: ReadonlySet<string>): unknown {
  if (typeof value !== 'object' || value === null) return value === Infinity ? 'Infinity' : value
  if (Array.isArray(value)) return value.map((item) => canonical(item, fields))
  return Object.entries(value)
    .filter(([name, field]) => field !== undefined && (fields ? fields.has(name) : !NEVER_DIGESTED.has(name)))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, field]) => [name, canonical(field, name === 'settings' ? undefined : fields)])
}

export function stepInFormat1(step: StatefulStep): string {
  const { keying, watermark, format1Meanings: meanings, stateName } = step
  const { timeColumn, keyColumns, keysAreEvents } = keying
  const layout = keysAreEvents
    ? keyColumns.map((column) => meanings[column])
    : [timeColumn, keyColumns, meanings]
  const named = { ...step, name: stateName.match(/^agent (.*)/)?.[1] }
  return digestOf([canonical(named, STEP_FIELDS), watermark.by, watermark.inputs, layout])
}

export function feedInFormat1(feed: FeedPlan, { from, to, shard }: Reading, secrets: readonly Secret[]) {
  const { protocol, format, finite, countingTerms = [] } = feed
  const { type, path, url } = protocol as { type: string; path?: string; url?: string }
  const query = url?.match(/\?.*/s)?.[0] ?? ''
  // A parameter such as `signal` was taken for a signature.
  const signals = [...query.matchAll(/[?&][^=&]*signal[^=&]*=([^&#]+)/gi)].map(([, text]) => ({
    text,
    isCertain: true,
  }))
  const redact = redacting([...secrets.filter(({ isCertain }) => isCertain), ...signals])
  const address = digestOf([type, path, url && publicUrl(url), redact(query)])
  const terms = Object.entries(format).filter(
    ([term, value]) => ['type', ...countingTerms].includes(term) && value,
  )
  return {
    address,
    digest: digestOf([address, finite, from, to, ...(shard ? [shard] : [])]),
    counting: 'path' in protocol ? digestOf(canonical(Object.fromEntries(terms))) : undefined,
  }
}

/** Today's fingerprint of state that has the first shape, or one that nothing matches. */
export const migrateStep = (
  saved: Format1Fingerprint,
  step: StatefulStep,
  now: StepFingerprint,
): StepFingerprint => ({
  ...now,
  version: 1,
  facts: saved.digest === stepInFormat1(step) ? now.facts : [...now.facts, FORMAT_1],
})

export function migrateFeed(
  saved: Format1Fingerprint,
  then: ReturnType<typeof feedInFormat1>,
  now: FeedFingerprint,
): FeedFingerprint {
  if (saved.address !== then.address) return { ...now, source: [...now.source, FORMAT_1] }
  const isReadAlike = saved.digest === then.digest && (saved.counting ?? then.counting) === then.counting
  return isReadAlike ? now : { ...now, reading: [...now.reading, FORMAT_1] }
}

/** Stands for whatever was different. */
export const FORMAT_1: SavedFact = ['format 1']

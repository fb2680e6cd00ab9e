import type { Catalogue } from '../core/catalogue.ts'
import { UsageError } from '../core/errors.ts'
import type { Log } from '../core/log.ts'
import type { Shard } from '../core/source.ts'
import { show } from '../core/text.ts'
import { feedsOf, isStateful, type Plan } from '../plan/plan.ts'

/** Shards may be counted from 0 or from 1, so n/n is 0/n. */
export function shardOf(text: string | undefined): Shard | undefined {
  if (text === undefined) return undefined
  const [, index, count] = (/^(\d{1,9})\/(\d{1,9})$/.exec(text) ?? []).map(Number)
  if (!(count > 0 && index <= count))
    throw new UsageError(
      `--shard takes this worker's number and how many there are, such as 0/2 and 1/2, not ${show(text)}`,
    )
  return { index: index % count, count }
}

/** Throws if an input cannot be divided, since each shard would then take all of it. */
export function checkShard(plan: Plan, { sources }: Catalogue, log: Log): void {
  const whole = feedsOf(plan).find(({ protocol }) => !sources[protocol.type].hasPartitions)
  if (whole) throw new UsageError(`--shard divides the partitions of a topic, and ${whole.name} has none`)
  for (const { name, steps, keyColumns } of plan.pipelines.flatMap(({ sensors }) => sensors)) {
    if (steps.some(isStateful) && keyColumns.length === 0)
      log.warn(
        `${name} has no sc:Key, so its results cover only this shard, until a second sensor merges them`,
      )
  }
}

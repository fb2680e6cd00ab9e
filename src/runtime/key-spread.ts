import type { Batch } from '../core/batch.ts'
import type { Log } from '../core/log.ts'
import { originOf } from '../formats/rows/origin-of.ts'
import { isStateful, type SensorPlan, type Step } from '../plan/plan.ts'

const ROWS_OF_A_BATCH = 32
const MOST_KEYS = 10_000

/**
 * A shard has all of a key's records only if they keep to one partition. This samples the rows that enter the
 * sensor's first step with state for each key, and warns of a key that comes in two of this shard's own.
 */
export function watchKeySpread({ name, steps }: SensorPlan, log: Log): (step: Step, batch: Batch) => void {
  let watched = steps.filter(isStateful).find(({ keying }) => !keying.keysAreEvents)
  const partitions = new Map<string, string | number>()
  return (step, batch) => {
    if (step !== watched || watched.keying.keyColumns.length === 0) return
    const { keyColumns } = watched.keying
    for (const row of batch.rows.subarray(0, ROWS_OF_A_BATCH)) {
      const { partition } = originOf(batch.origins, row).position
      if (partition === undefined) return
      const key = keyColumns.map((column) => JSON.stringify(`${batch.columns[column][row]}`)).join(', ')
      const first = partitions.get(key) ?? partition
      if (partitions.size < MOST_KEYS) partitions.set(key, first)
      if (first === partition) continue
      watched = undefined
      return log.warn(
        `${name}: the key ${key} is in the partitions ${first} and ${partition}, so other shards may have some of its records too. This shard's results cover only its part. Key the topic by the sensor's key, or merge the results with a second sensor`,
      )
    }
  }
}

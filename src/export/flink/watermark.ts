// Flink takes its watermark at the table, and ours moves only with an event that has passed.
// So the table repeats every condition.
import type { FeedPlan } from '../../plan/plan.ts'
import type { Inline } from './scope.ts'
import type { Source } from './source.ts'
import { stop, whole } from './sql.ts'
import type { Refuse } from './steps.ts'
import { instantAt } from './times.ts'
import { type AggregatingStep, shiftOf } from './windows.ts'

interface Events {
  readonly feed: FeedPlan
  readonly source: Source
  /** Holds the conditions. */
  readonly scope: Inline
  readonly time: string
}

const TOO_LONG =
  "Flink's watermark has to repeat each test that drops an event, and cannot hold this calculation. Test its operands instead, or use sc:onInvalid sc:SetNull"

function markOf(step: AggregatingStep, { feed, scope, time }: Events, refuse: Refuse): string {
  // Nothing is late in a data set with no tolerance, and its end closes the windows.
  if (feed.ordered) return 'CAST(NULL AS TIMESTAMP_LTZ(3))'
  for (const name of scope.unwritten) refuse(TOO_LONG, 'filter', `${name} `)
  // Flink closes a session 1 ms before its end, where we wait for an event exactly one gap later.
  const lag = step.watermark.tolerance + (step.windows.type === 'session' ? 2 : 1)
  const mark = `${time} + ${whole(shiftOf(step) - lag)}`
  const early = stop('Flink has no watermark before 1970 in a file', `CAST(${time} AS STRING)`, 'BIGINT')
  const checked =
    feed.protocol.type === 'FileSource' ? `CASE WHEN ${time} < 0 THEN ${early} ELSE ${mark} END` : mark
  return instantAt(`CASE WHEN ${scope.condition}\n    THEN ${checked} END`)
}

/** The column of Flink's event time, and what defines it in the table. */
export function watermarkOf(step: AggregatingStep, events: Events, refuse: Refuse) {
  const { source, time } = events
  const rowtime = source.nameFor('rowtime')
  const sql = source.definitionOf(time) ?? refuse('its time must be a raw xsd:dateTime as it is', 'window')
  return {
    rowtime,
    columns: [
      `${rowtime} AS COALESCE(${instantAt(`${sql} + ${shiftOf(step)}`)}, ${instantAt('0')})`,
      `WATERMARK FOR ${rowtime} AS ${markOf(step, events, refuse)}`,
    ],
  }
}

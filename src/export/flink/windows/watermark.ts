// Flink takes its watermark at the table, and ours moves only with an event that has passed.
// So the table repeats every condition.
import type { FeedPlan } from '../../../plan/plan.ts'
import { isTopicWithTolerance, PARTITION } from '../connectors/kafka-source.ts'
import { instantAt, millisecondsOf } from '../expressions/times.ts'
import type { Inline } from '../scope.ts'
import type { Source } from '../source/index.ts'
import { identifier, stop, whole } from '../sql.ts'
import type { Refuse } from '../steps.ts'
import { type AggregatingStep, shiftOf } from './index.ts'

interface Events {
  readonly feed: FeedPlan
  readonly source: Source
  /** Holds the conditions. */
  readonly scope: Inline
  readonly time: string
}

const TOO_LONG =
  "Flink's watermark has to repeat each test that drops an event, and cannot hold this calculation. Test its operands instead, or use sc:onInvalid sc:SetNull"

/** Flink closes a session 1 ms before its end, where we wait for an event exactly one gap later. */
const markAfter = (step: AggregatingStep, time: string) =>
  `${time} + ${whole(shiftOf(step) - step.watermark.tolerance - (step.windows.type === 'session' ? 2 : 1))}`

function markOf(step: AggregatingStep, { feed, scope, time }: Events, refuse: Refuse): string {
  // Nothing is late in a data set with no tolerance, and its end closes the windows.
  if (feed.ordered) return 'CAST(NULL AS TIMESTAMP_LTZ(3))'
  for (const name of scope.unwritten) refuse(TOO_LONG, 'filter', name)
  const mark = markAfter(step, time)
  const early = stop('Flink has no watermark before 1970 in a file', `CAST(${time} AS STRING)`, 'BIGINT')
  const checked =
    feed.protocol.type === 'FileSource' ? `CASE WHEN ${time} < 0 THEN ${early} ELSE ${mark} END` : mark
  return instantAt(`CASE WHEN ${scope.condition}\n    THEN ${checked} END`)
}

const UNDECIDED =
  'with several partitions, the order of fetching would decide whether this event is late. Raise sc:tolerance, or leave it out'

/**
 * A Kafka data set has one result only if no event exceeds the tolerance, or if one partition alone sets the
 * watermark. Otherwise this stops the job.
 */
function guardOf(step: AggregatingStep, { source, time }: Events, rowtime: string) {
  const names = ['partition', 'clock', 'mark', 'furthest', 'lowest', 'highest']
  const [partition, clock, mark, furthest, lowest, highest] = names.map(source.nameFor)
  const isWithin = `${time} >= ${furthest} - ${whole(step.watermark.tolerance)}`
  const isAlone = `${lowest} = ${highest} AND ${mark} = ${markAfter(step, furthest)}`
  return (passed: string) => `SELECT * FROM (
  SELECT *, MIN(${partition}) OVER so_far AS ${lowest}, MAX(${partition}) OVER so_far AS ${highest} FROM (
  SELECT *, MAX(${time}) OVER (PARTITION BY ${partition} ORDER BY ${clock}) AS ${furthest} FROM (
  SELECT *, ${identifier(PARTITION)} AS ${partition}, PROCTIME() AS ${clock},
    ${millisecondsOf(`CURRENT_WATERMARK(${rowtime})`)} AS ${mark} FROM (
  ${passed})))
  WINDOW so_far AS (ORDER BY ${clock}))
  WHERE CASE WHEN ${isWithin} OR (${isAlone}) THEN TRUE
    ELSE ${stop(UNDECIDED, `CAST(${time} AS STRING)`, 'INT')} > 0 END`
}

/** The column of Flink's event time, what defines it in the table, and a guard for the events that have passed. */
export function watermarkOf(step: AggregatingStep, events: Events, refuse: Refuse) {
  const { feed, source, time } = events
  const rowtime = source.nameFor('rowtime')
  const sql = source.definitionOf(time) ?? refuse('its time must be a raw xsd:dateTime as it is', 'window')
  return {
    rowtime,
    guard: isTopicWithTolerance(feed) ? guardOf(step, events, rowtime) : (passed: string) => passed,
    columns: [
      `${rowtime} AS COALESCE(${instantAt(`${sql} + ${shiftOf(step)}`)}, ${instantAt('0')})`,
      `WATERMARK FOR ${rowtime} AS ${markOf(step, events, refuse)}`,
    ],
  }
}

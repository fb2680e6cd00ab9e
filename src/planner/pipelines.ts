import { MOST_EVENTS_AT_ONCE } from '../core/agent.ts'
import type { FeedPlan, PipelinePlan, SensorPlan } from '../plan/plan.ts'
import { isStateful } from '../plan/plan.ts'
import { operatorOf } from '../steps/index.ts'

const [SHORTEST_HEARTBEAT, LONGEST_HEARTBEAT] = [10, 1000]

const inputIdsOf = ({ inputs, control }: SensorPlan) => [
  ...(control === undefined ? [] : [`sensor ${control}`]),
  ...inputs.map((input) => ('feed' in input ? `feed ${input.feed}` : `sensor ${input.sensor}`)),
]

/** Whether the records of one feed reach some sensor by two ways. */
function hasDiamond(sensors: readonly SensorPlan[]): boolean {
  const feedsBehind = new Map<string, string[]>()
  return sensors.some((sensor) => {
    const feeds = inputIdsOf(sensor).flatMap((id) => feedsBehind.get(id) ?? id)
    feedsBehind.set(`sensor ${sensor.name}`, feeds)
    return new Set(feeds).size < feeds.length
  })
}

/** A tenth of the shortest time that any step waits for by the clock. */
function heartbeatOf(sensors: readonly SensorPlan[]): number | undefined {
  const waits = sensors
    .flatMap(({ steps }) => steps)
    .flatMap((step) => {
      if (!isStateful(step)) return []
      const { by, idleTimeout } = step.watermark
      return (by === 'clock' ? operatorOf(step).clockPeriod?.(step) : idleTimeout) ?? []
    })
  return waits.length > 0
    ? Math.max(SHORTEST_HEARTBEAT, Math.min(LONGEST_HEARTBEAT, Math.min(...waits) / 10))
    : undefined
}

function mostRecordsOf(sensors: readonly SensorPlan[]): number {
  const fanOuts = sensors.flatMap(({ steps }) => steps.map((step) => operatorOf(step).fanOut?.(step) ?? 1))
  const widest = Math.max(1, ...fanOuts)
  return widest > 1 ? Math.ceil(MOST_EVENTS_AT_ONCE / widest) : Infinity
}

/** Puts sensors that share an input, or feed one another, into one pipeline. Their order is kept. */
export function groupIntoPipelines(
  feeds: readonly FeedPlan[],
  sensors: readonly SensorPlan[],
): PipelinePlan[] {
  const groups = new Set<readonly string[]>()
  const groupOf = new Map<string, readonly string[]>()
  for (const sensor of sensors) {
    const ids = [`sensor ${sensor.name}`, ...inputIdsOf(sensor)]
    const joined = new Set(ids.map((id) => groupOf.get(id) ?? [id]))
    const merged = [...joined].flat()
    for (const group of joined) groups.delete(group)
    for (const id of merged) groupOf.set(id, merged)
    groups.add(merged)
  }
  const parts = new Map(
    Array.from(groups, (group) => [group, { feeds: [] as FeedPlan[], members: [] as SensorPlan[] }]),
  )
  const partOf = (id: string) => parts.get(groupOf.get(id) ?? [])
  for (const feed of feeds) partOf(`feed ${feed.id}`)?.feeds.push(feed)
  for (const sensor of sensors) partOf(`sensor ${sensor.name}`)?.members.push(sensor)
  return Array.from(parts.values(), ({ feeds, members }) => {
    return {
      feeds,
      sensors: members,
      rejoins: hasDiamond(members),
      mostRecords: mostRecordsOf(members),
      heartbeat: heartbeatOf(members),
    }
  })
}

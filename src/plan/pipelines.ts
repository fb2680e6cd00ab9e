import type { FeedPlan, InputPlan, PipelinePlan, SensorPlan } from './plan.ts'

const idOf = (input: InputPlan) => ('feed' in input ? `feed ${input.feed}` : `sensor ${input.sensor}`)

/** Puts sensors that share an input, or feed one another, into one pipeline. Their order is kept. */
export function groupIntoPipelines(
  feeds: readonly FeedPlan[],
  sensors: readonly SensorPlan[],
): PipelinePlan[] {
  let groups: Set<string>[] = []
  for (const sensor of sensors) {
    const ids = [idOf({ sensor: sensor.name }), idOf(sensor.input)]
    const joined = groups.filter((group) => ids.some((id) => group.has(id)))
    const merged = new Set([...ids, ...joined.flatMap((group) => [...group])])
    groups = [...groups.filter((group) => !joined.includes(group)), merged]
  }
  return groups.map((group) => ({
    feeds: feeds.filter(({ id }) => group.has(idOf({ feed: id }))),
    sensors: sensors.filter(({ name }) => group.has(idOf({ sensor: name }))),
  }))
}

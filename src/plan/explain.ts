import { formatPlace } from '../core/errors.ts'
import type { Plan, SensorPlan } from './plan.ts'

const WIDEST_ALIGNED = 56

function explainSensor({ name, notes }: SensorPlan): string {
  const stageWidth = Math.max(...notes.map(({ stage }) => stage.length))
  const lengths = notes.filter(({ because }) => because.length > 0).map(({ text }) => text.length)
  const textWidth = Math.min(WIDEST_ALIGNED, Math.max(0, ...lengths))
  const lines = notes.map(({ stage, text, because }, i) => {
    const heading = (stage === notes[i - 1]?.stage ? '' : stage).padEnd(stageWidth)
    const cause =
      because.length > 0 ? `${formatPlace(because[0])}  ${because.map((each) => each.text).join(' ; ')}` : ''
    return `  ${heading}  ${text.padEnd(textWidth)}  ${cause}`.trimEnd()
  })
  return [name, ...lines].join('\n')
}

/** Each sensor's steps, each beside the statement that caused it. */
export const explainPlan = ({ pipelines }: Plan): string =>
  pipelines.flatMap(({ sensors }) => sensors.map(explainSensor)).join('\n\n')

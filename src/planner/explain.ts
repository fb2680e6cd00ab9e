import { formatPlace } from '../core/errors.ts'
import type { Plan, SensorPlan } from '../plan/plan.ts'

const WIDEST_ALIGNED = 56

const baseName = (file: string) => file.replace(/.*[\\/]/, '')

function explainSensor({ name, notes }: SensorPlan): string {
  // Folders are left out, unless they tell two files apart.
  const files = [...new Set(notes.flatMap(({ because }) => because.map(({ file }) => file)))]
  const shorten = new Set(files.map(baseName)).size === files.length ? baseName : (file: string) => file
  const places = notes.map(({ because: [first] }) =>
    first ? formatPlace({ ...first, file: shorten(first.file) }) : '',
  )
  const placeWidth = Math.max(...places.map((place) => place.length))
  const stageWidth = Math.max(...notes.map(({ stage }) => stage.length))
  const lengths = notes.filter(({ because }) => because.length > 0).map(({ text }) => text.length)
  const textWidth = Math.min(WIDEST_ALIGNED, Math.max(0, ...lengths))
  const lines = notes.map(({ stage, text, because }, i) => {
    const heading = (stage === notes[i - 1]?.stage ? '' : stage).padEnd(stageWidth)
    const cause = `${places[i].padEnd(placeWidth)}  ${because.map((each) => each.text).join(' ; ')}`
    return `  ${heading}  ${text.padEnd(textWidth)}  ${cause}`.trimEnd()
  })
  return [name, ...lines].join('\n')
}

/** Each sensor's steps, each beside the statement that caused it. */
export const explainPlan = ({ pipelines }: Plan): string =>
  pipelines.flatMap(({ sensors }) => sensors.map(explainSensor)).join('\n\n')

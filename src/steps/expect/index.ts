// sc:expect bears on no event. Its table is read when someone asks for the status.
import { leavesByPath } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { listOf, show } from '../../core/text.ts'
import { isSound, nameOf } from '../../model/model.ts'
import type { Draft } from '../../plan/draft.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { planReading } from '../lookup/table.ts'

declare module '../../model/model.ts' {
  interface Sensor {
    readonly expect?: RawModel
  }
}

const MOST_EXPECTED = 100_000

function planExpected(draft: Draft): undefined {
  const { sensor, problems, context, event, keyColumns } = draft
  if (!sensor.expect || !isSound(sensor.expect)) return
  if (keyColumns.length === 0)
    return problems.add(sensor, 'expect', 'sc:expect lists keys. Give a property sc:functionality sc:Key')
  const table = context.read(sensor.expect)
  const named = (shape: Draft['event']) =>
    leavesByPath(shape).flatMap(([{ column, depth }, path]) =>
      depth === 0 ? { column, name: `${path.at(-1)}` } : [],
    )
  const columns = named(table.schema.shape)
  const keys = keyColumns.flatMap((key) => {
    const { name } = named(event).find(({ column }) => column === key) ?? { name: '' }
    const isOnly = columns.length === 1 && keyColumns.length === 1
    const message = `the table has no column ${show(name)} for that key. It has ${listOf(columns.map((each) => show(each.name)))}`
    return (
      columns.find((each) => isOnly || each.name === name)?.column ??
      problems.add(sensor, 'expect', message) ??
      []
    )
  })
  draft.expected = { ...planReading(table), keys: [keys], maxRows: MOST_EXPECTED }
  draft.note('status', `shows each key of ${nameOf(sensor.expect)}, seen or not`, causesOf(sensor, 'expect'))
}

export const expectStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  check: planExpected,
  operators: {},
}

import type { SensorPlan } from '../../plan/plan.ts'
import { sinkConnector } from './connectors/index.ts'
import type { Context } from './context.ts'
import { eventJson, keyText } from './events.ts'
import { instantAt } from './expressions/times.ts'
import type { Value } from './scope.ts'
import { createTable } from './sql.ts'

const NO_KEY =
  'Flink spells a double differently, and this sink takes the key as text. Make it an xsd:string or xsd:long'

/** For each sink, its table and the statement that fills it from the view `results`. */
export function publishing(plan: SensorPlan, columns: readonly Value[], context: Context) {
  const { event, keyColumns, timeColumn, sinks } = plan
  const json = eventJson(event, columns)
  const isKeyed = keyColumns.length > 0
  return sinks.map(({ settings }, i) => {
    const connector = sinkConnector(settings, isKeyed, context)
    const fields = new Map<string, string | undefined>()
    if (connector?.isKafka && isKeyed) {
      const key = keyText(keyColumns.map((column) => columns[column]))
      const [cause] =
        plan.notes.find(({ stage, about }) => stage === 'structure' && about === 'key')?.because ?? []
      if (!key) context.refusals.addAt(cause, cause.text, NO_KEY)
      fields.set('record_key STRING', key)
    }
    // Kafka has no time before 1970.
    if (connector?.isKafka)
      fields.set(
        "record_time TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'",
        instantAt(`GREATEST(${columns[timeColumn].sql}, 0)`),
      )
    fields.set('event STRING', json)
    const name = `sink${i + 1}`
    return {
      needsCheckpoints: connector?.needsCheckpoints,
      table: createTable(name, [...fields.keys()], connector?.options ?? {}),
      insert: `INSERT INTO ${name} SELECT ${[...fields.values()].join(', ')}\n  FROM results;`,
    }
  })
}

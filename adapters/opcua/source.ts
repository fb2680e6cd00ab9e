import type { Source, SourceContext } from '../../src/plugin.ts'
import { connect } from './connect.ts'
import { readDataSet } from './data-set.ts'
import { resolveNodes } from './nodes.ts'
import { poll } from './poll.ts'
import { createRecordMaker, type Position, Recorder } from './records.ts'
import { nodeFields, type OpcUaSettings } from './settings.ts'
import { subscribe } from './subscribe.ts'

/** Each `read` is one session, in which namespaces, units and limits are found afresh. */
export function createOpcUaSource(settings: OpcUaSettings, context: SourceContext): Source {
  const { url, interval } = settings
  const fields = nodeFields(context.fields)
  const makeRecord = createRecordMaker(fields, url)
  const said = new Set<string>()
  const note = (message: string) => context.log.warn(`${url}: ${message}`)
  const warn = (message: string) => {
    if (!said.has(message)) note(message)
    said.add(message)
  }
  return {
    async *read(reading) {
      const session = await connect(settings, context, warn, reading.signal)
      try {
        const { nodes, values } = resolveNodes(session, fields, settings)
        const reader = { settings, context, reading, session, nodes, warn, note }
        const recorder = new Recorder(makeRecord, values, reading.checkpoint as Position | undefined)
        if (interval) yield* poll(reader, recorder, interval)
        // A sample is finite too, and shows the present values.
        else if (context.finite && !context.throwaway) yield* readDataSet(reader, recorder)
        else yield* subscribe(reader, recorder)
      } catch (error) {
        if (!reading.signal.aborted) throw error
      } finally {
        await session.close()
      }
    },
  }
}

import { type Delivery, FatalError } from '../../src/plugin.ts'
import { History } from './history.ts'
import { findUnits } from './nodes.ts'
import type { Reader } from './reader.ts'
import type { Recorder } from './records.ts'

const FAR_FUTURE = Date.UTC(2200, 0)

/** The history of the nodes, from where an earlier run has stopped. */
export async function* readDataSet(reader: Reader, recorder: Recorder): AsyncGenerator<Delivery> {
  const { session, nodes, settings, reading } = reader
  const { historyFrom = 0, historyTo = FAR_FUTURE } = settings
  const from = Math.max(historyFrom, (recorder.position?.time ?? -Infinity) + 1)
  if (from >= historyTo) return
  await findUnits(session, nodes)
  const history = new History(session, nodes, from, () => historyTo)
  const { before, refused } = await history.open()
  if (refused.length === nodes.length) {
    const why = refused[0]?.refusal.why ?? 'it lacks their namespace'
    throw new FatalError(
      `none of the nodes has a history: ${why}. Check sc:nodeId, or make this a sc:DataStream`,
    )
  }
  reading.connected()
  recorder.hold(before)
  recorder.hold(refused.map(({ node, refusal }) => ({ index: node.index, value: refusal })))
  for await (const changes of history.read()) yield* recorder.record(changes)
}

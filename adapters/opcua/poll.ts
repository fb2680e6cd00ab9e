import { type Delivery, elapsedOn } from '../../src/plugin.ts'
import { compareUnits, findUnits, type Node } from './nodes.ts'
import type { Reader } from './reader.ts'
import type { Recorder } from './records.ts'
import { isBad } from './values.ts'

/** One record for each poll, with the poll's time. */
export async function* poll(reader: Reader, recorder: Recorder, interval: number): AsyncGenerator<Delivery> {
  const { session, nodes, context, reading } = reader
  const { clock } = context
  const ids = nodes.map(({ id }) => id)
  await findUnits(session, nodes)
  let bad = new Set<Node>()
  for (let due = elapsedOn(clock); !reading.signal.aborted; ) {
    const time = clock.now()
    const values = await session.read(ids)
    const before = bad
    bad = new Set(nodes.filter((_, i) => isBad(values[i].statusCode)))
    await compareUnits(session, nodes)
    // A node that has only now appeared may have a unit.
    await findUnits(
      session,
      [...before].filter((node) => !bad.has(node)),
    )
    recorder.hold(nodes.map((node, i) => ({ index: node.index, value: node.read(values[i]) })))
    yield recorder.snapshot(time, time)
    // Polls keep to a grid. After a stall, those that were missed are not made up for.
    due += interval * Math.max(1, Math.ceil((elapsedOn(clock) - due) / interval))
    await clock.sleep(due - elapsedOn(clock), reading.signal)
  }
}

import { setMaxListeners } from 'node:events'
import {
  Backoff,
  elapsedOn,
  nestedRecord,
  type Source,
  type SourceContext,
  typedRecord,
} from '../../src/plugin.ts'
import { pointOf } from './blocks.ts'
import { Line } from './line.ts'
import { type AddressTerms, type ModbusSettings, tablesIn, UNIT_ID } from './settings.ts'
import { Silence, Unit } from './unit.ts'

export function createModbusSource(settings: ModbusSettings, context: SourceContext): Source {
  const { url, interval, timeout } = settings
  const { clock } = context
  context.guard?.url(url)
  const fields = context.fields.filter(({ terms }) => tablesIn(terms).length > 0)
  const points = fields.map(({ terms }) => pointOf(terms as AddressTerms))
  /** In the order in which they were last tried. */
  const members = new Set(
    [...new Set(settings.unitId)].map((id) => ({
      unit: new Unit(id, points, settings),
      backoff: new Backoff(`unit ${id} of ${url}`, context),
      isResting: false,
    })),
  )
  let start: number | undefined

  /** Polls keep to a grid. Those that were missed are not made up for. */
  function nextPoll(): number {
    start ??= elapsedOn(clock)
    // A timer can fire a little early.
    const passed = elapsedOn(clock) - start + Math.min(2, interval / 2)
    return start + interval * (Math.floor(passed / interval) + 1)
  }

  /** Units that answer go first. Of the others, one is tried, and more as long as there is time. */
  async function* pollAll(line: Line, signal: AbortSignal) {
    const deadline = nextPoll() - timeout
    const answering = [...members].filter(({ unit }) => unit.isAnswering)
    const silent = [...members].filter(
      ({ unit, isResting }) => !unit.isAnswering && !(isResting && answering.length > 0),
    )
    let silence: unknown
    let answers = 0
    for (const member of [...answering, ...silent]) {
      const { unit, backoff } = member
      if (!unit.isAnswering && silence && answers > 0 && elapsedOn(clock) > deadline) break
      members.delete(member)
      members.add(member)
      try {
        const values = await unit.poll(line, signal)
        backoff.succeeded()
        answers++
        const record = { [UNIT_ID]: unit.id, ...nestedRecord(fields, values) }
        yield { chunks: [typedRecord(record, { position: { url, unitId: unit.id } })] }
      } catch (error) {
        // Some gateways hang up when they are asked for a unit that they lack.
        if (signal.aborted || !(error instanceof Silence || answers > 0)) throw error
        silence = error
        if (members.size === 1) break
        member.isResting = true
        backoff.failed(error, signal).then(() => {
          member.isResting = false
        })
      }
    }
    if (answers === 0) throw silence
  }

  return {
    async *read({ signal }) {
      const over = new AbortController()
      setMaxListeners(0, over.signal)
      const end = () => over.abort()
      signal.addEventListener('abort', end)
      try {
        const line = Line.join(settings, over.signal)
        while (!signal.aborted) {
          yield* pollAll(line, over.signal)
          await clock.sleep(nextPoll() - elapsedOn(clock), signal)
        }
      } catch (error) {
        if (!signal.aborted) throw error
      } finally {
        signal.removeEventListener('abort', end)
        end()
      }
    },
  }
}

import assert from 'node:assert/strict'
import type { LoadedModel } from '../api/load.ts'
import { FatalError } from '../core/errors.ts'
import type { SinkDefinition } from '../core/sink.ts'
import {
  assertArrived,
  type Case,
  fedStream,
  feeding,
  loadText,
  numbersFrom,
  type Subject,
  start,
  until,
  wholeMessage,
  withEach,
  withStateFolder,
} from './harness.ts'

/** The other end of a sink, made anew for each case. */
export interface Receiver {
  /** What stands in the brackets of `sc:sink [ … ]`. */
  readonly sink: string
  /** The JSON of each event that has arrived so far, whatever form the sink gave it. Only its `n` is read. */
  received(): Promise<readonly string[]> | readonly string[]
  close?(): Promise<unknown> | unknown
}

/** The sink that `sinkSuite` tests. `open` sets up the other end, from which the suite reads what arrived. */
export interface SinkSubject extends Subject {
  open(): Promise<Receiver> | Receiver
  /** A write that comes again under the same sequence doubles nothing. */
  readonly isExact?: boolean
}

const NUMBERS = numbersFrom(0, 60)
const DELIVERIES = [0, 20, 40].map((from) =>
  numbersFrom(from, 20).map((n) => wholeMessage(JSON.stringify({ n }))),
)

/** The answer to its first write gets lost, and so does what it has not saved of its memo, as when the process is killed just then. */
const losingAnAnswer = (definition: SinkDefinition): SinkDefinition => ({
  ...definition,
  async create(settings, context) {
    const { memo } = context
    let committed = memo.get()
    const save = () => {
      committed = memo.get()
      return memo.save()
    }
    const sink = await definition.create(settings, { ...context, memo: { ...memo, save } })
    let writes = 0
    return {
      ...sink,
      open: (head, footer) => sink.open(head, footer),
      close: () => sink.close().then(() => sink.close()),
      async write(parcels, sequence) {
        const refusals = await sink.write(parcels, sequence)
        if (++writes > 1) return refusals
        memo.set(committed)
        throw new Error('the case lost this answer')
      },
    }
  },
})

/** A sink of JSON that takes nothing, so that its queue is left for another. */
const BROKEN: SinkDefinition = {
  label: () => 'the broken sink',
  create: async () => ({
    async open() {},
    write: () => Promise.reject(new FatalError('the case broke this sink')),
    async close() {},
  }),
}

/** Shows that a sink keeps order, takes over another's queue, and survives a restart or a lost answer. */
export function sinkSuite(subject: SinkSubject): Case[] {
  function publishingTo(sink: string) {
    const sensor = `<urn:case:sensor> sc:source <urn:case:raw> ; sc:schema ( [ sc:runtimeName "n" ] ) ; sc:sink [ ${sink} ] .`
    return loadText(
      subject,
      fedStream('a sc:Json', '[ sc:runtimeName "n" ; sc:runtimeType xsd:int ]') + sensor,
    )
  }

  async function leaveQueued(state: string) {
    const loaded = withEach(await publishingTo('a sc:Discard'), 'sinks', () => BROKEN)
    const { ended } = start(feeding(loaded, DELIVERIES.slice(0, 2)), { state, onEvent: undefined })
    await assert.rejects(ended, /the case broke this sink/)
  }

  const publishing =
    (
      isExact: boolean | undefined,
      runs: (loaded: LoadedModel) => LoadedModel[],
      prepare?: typeof leaveQueued,
    ) =>
    async () => {
      const receiver = await subject.open()
      const arrived = async () => (await receiver.received()).map((json) => JSON.parse(json).n)
      await withStateFolder(async (state) => {
        await prepare?.(state)
        for (const loaded of runs(await publishingTo(receiver.sink)))
          await start(loaded, { state, reroute: true, onEvent: undefined }).ended
        await until(async () => (await arrived()).includes(NUMBERS.at(-1)), 'the last event')
        assertArrived(await arrived(), NUMBERS, isExact)
      }).finally(() => receiver.close?.())
    }

  return [
    {
      name: 'every event arrives once, in order',
      run: publishing(true, (loaded) => [feeding(loaded, DELIVERIES)]),
    },
    {
      name: 'it goes on after a restart',
      run: publishing(true, (loaded) => [
        feeding(loaded, DELIVERIES.slice(0, 1)),
        feeding(loaded, DELIVERIES),
      ]),
    },
    {
      name: 'it takes over the events that were queued for another sink',
      run: publishing(true, (loaded) => [feeding(loaded, DELIVERIES)], leaveQueued),
    },
    {
      name: 'after a lost answer it can be closed twice and opened again, and loses nothing',
      run: publishing(subject.isExact, (loaded) => [
        feeding(withEach(loaded, 'sinks', losingAnAnswer), DELIVERIES),
      ]),
    },
  ]
}

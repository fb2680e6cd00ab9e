import type { LoadedModel } from '../api/load.ts'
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
  /** The JSON of each event that has arrived so far. */
  received(): Promise<readonly string[]> | readonly string[]
  close?(): Promise<unknown> | unknown
}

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
      open: () => sink.open(),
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

export function sinkSuite(subject: SinkSubject): Case[] {
  const publishing =
    (isExact: boolean | undefined, lives: (loaded: LoadedModel) => LoadedModel[]) => async () => {
      const receiver = await subject.open()
      const sensor = `<urn:case:sensor> sc:source <urn:case:raw> ; sc:schema ( [ sc:runtimeName "n" ] ) ; sc:sink [ ${receiver.sink} ] .`
      const arrived = async () => (await receiver.received()).map((json) => JSON.parse(json).n)
      await withStateFolder(async (state) => {
        const loaded = await loadText(subject, fedStream('a sc:Json', '[ sc:runtimeName "n" ]') + sensor)
        for (const life of lives(loaded)) await start(life, { state, onEvent: undefined }).ended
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
      name: 'after a lost answer it can be closed twice and opened again, and loses nothing',
      run: publishing(subject.isExact, (loaded) => [
        feeding(withEach(loaded, 'sinks', losingAnAnswer), DELIVERIES),
      ]),
    },
  ]
}

import type { SourceDefinition } from '../core/source.ts'
import {
  assertArrived,
  type Case,
  loadText,
  numbersFrom,
  type Subject,
  start,
  until,
  withEach,
  withStateFolder,
} from './harness.ts'

/** The other end of a source, made anew for each case. */
export interface Sender {
  /** What stands in the brackets of `sc:protocol [ … ]`. */
  readonly protocol: string
  /** Further terms of the raw property `n`, such as the address of its value. */
  readonly propertyTerms?: string
  /** Each text is one JSON record. A typed source is to yield its values. */
  send(texts: readonly string[]): Promise<unknown> | unknown
  close?(): Promise<unknown> | unknown
}

/** The source that `sourceSuite` tests. `open` sets up the other end, through which the suite sends. */
export interface SourceSubject extends Subject {
  open(): Promise<Sender> | Sender
  /** It yields typed records, so the suite's model has no format. */
  readonly typed?: boolean
  /** What is sent while the adapter is down waits for it. */
  readonly keepsBacklog?: boolean
  /** A restart repeats nothing. */
  readonly isExact?: boolean
}

const textsOf = (numbers: readonly number[]) => numbers.map((n) => JSON.stringify({ n }))

/** Shows that a source connects, keeps order, stops when told, and resumes without loss. */
export function sourceSuite(subject: SourceSubject): Case[] {
  const format = subject.typed ? '' : 'sc:format [ a sc:Json ] ;'

  /** One life of the adapter: it connects, publishes its `backlog`, is sent `numbers`, and stops. */
  async function live(
    sender: Sender,
    state: string,
    numbers: readonly number[],
    backlog: readonly number[] = [],
  ) {
    const loaded = await loadText(
      subject,
      `<urn:case:raw> a sc:DataStream ; sc:protocol [ ${sender.protocol} ] ; ${format} sc:schema ( [ sc:runtimeName "n" ${sender.propertyTerms ? `; ${sender.propertyTerms} ` : ''}] ) .
       <urn:case:sensor> sc:source <urn:case:raw> ; sc:schema ( [ sc:runtimeName "n" ] ) .`,
    )
    let isConnected = false
    const watched = (definition: SourceDefinition): SourceDefinition => ({
      ...definition,
      async create(...given) {
        const source = await definition.create(...given)
        const connected = () => {
          isConnected = true
        }
        return {
          async *read(reading) {
            // As for the runtime, any delivery says so too, even an empty one.
            for await (const delivery of source.read({ ...reading, connected })) {
              connected()
              yield delivery
            }
          },
        }
      },
    })
    const { events, ended, stop } = start(withEach(loaded, 'sources', watched), { state })
    let hasEnded = false
    const over = ended.finally(() => {
      hasEnded = true
    })
    over.catch(() => {})
    const published = (last?: number) =>
      until(() => last === undefined || events.at(-1)?.n === last || hasEnded, `record ${last}`)
    try {
      await until(() => isConnected || hasEnded, 'connected() or a delivery')
      await published(backlog.at(-1))
      if (numbers.length > 0) await sender.send(textsOf(numbers))
      await published(numbers.at(-1))
    } finally {
      stop()
    }
    await until(() => hasEnded, 'the source to return on abort')
    return (await over).map(({ n }) => n)
  }

  const withSender = (work: (sender: Sender, state: string) => Promise<void>) => async () => {
    const sender = await subject.open()
    await withStateFolder((state) => work(sender, state)).finally(() => sender.close?.())
  }

  const [first, second, third] = [0, 30, 60].map((from) => numbersFrom(from, 30))
  return [
    {
      name: 'it connects, and stops when told although nothing has come',
      run: withSender(async (sender, state) => assertArrived(await live(sender, state, []), [])),
    },
    {
      name: 'it delivers what is sent, in order',
      run: withSender(async (sender, state) => assertArrived(await live(sender, state, first), first, true)),
    },
    {
      name: 'it goes on after a restart, and loses nothing',
      run: withSender(async (sender, state) => {
        const before = await live(sender, state, first)
        const backlog = subject.keepsBacklog ? second : []
        if (backlog.length > 0) await sender.send(textsOf(backlog))
        const after = await live(sender, state, third, backlog)
        assertArrived([...before, ...after], [...first, ...backlog, ...third], subject.isExact)
      }),
    },
  ]
}

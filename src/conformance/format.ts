import assert from 'node:assert/strict'
import fs from 'node:fs'
import type { Chunk } from '../core/source.ts'
import {
  type Case,
  fedStream,
  feeding,
  loadText,
  numbersFrom,
  type Subject,
  start,
  wholeMessage,
  withStateFolder,
} from './harness.ts'

/** The format that `formatSuite` tests, with a sample. */
export interface FormatSubject extends Subject {
  /** What stands in the brackets of `sc:format [ … ]`, and in those of the raw `sc:schema ( … )`. */
  readonly format: string
  readonly schema: string
  /** One message or file, and its records as they would be published. */
  readonly sample: Uint8Array | string
  readonly records: readonly Readonly<Record<string, unknown>>[]
  /** For a format that reads what it writes: what stands in the brackets of a sink's `sc:format [ … ]`. */
  readonly sinkFormat?: string
}

const MOST_PLACES = 40

/**
 * Shows that cuts, interleaved documents and damaged messages do a format no harm.
 *
 * @example
 * const cases = formatSuite({
 *   format: 'a sc:Json',
 *   schema: '[ sc:runtimeName "n" ; sc:runtimeType xsd:int ]',
 *   sample: '{"n":1}\n{"n":2}\n',
 *   records: [{ n: 1 }, { n: 2 }],
 * })
 * for (const { name, run } of cases) test(name, run)
 */
export function formatSuite(subject: FormatSubject): Case[] {
  const { format, schema, records } = subject
  const sample = Buffer.from(subject.sample)
  const step = Math.ceil(sample.length / MOST_PLACES)
  const places = numbersFrom(0, Math.ceil(sample.length / step)).map((i) => i * step)

  const names = Object.keys(records[0]).map((name) => JSON.stringify(name))
  const properties = names.map((name) => `[ sc:runtimeName ${name} ; sc:from ${name} ]`).join(' ')

  async function decode(deliveries: Chunk[][]): Promise<unknown[]> {
    const sensor = `<urn:case:sensor> sc:source <urn:case:raw> ; sc:schema ( [ sc:runtimeName "record" ; sc:schema ( ${properties} ) ] ) .`
    const loaded = await loadText(subject, fedStream(format, schema) + sensor)
    return (await start(feeding(loaded, deliveries)).ended).map(({ record }) => record)
  }

  function cutAt(...cuts: number[]): Chunk[] {
    const { document } = wholeMessage(sample)
    return [0, ...cuts].map((from, i) => ({
      document,
      bytes: sample.subarray(from, cuts[i]),
      last: i === cuts.length,
    }))
  }

  async function writeAndRead(state: string) {
    const file = `${state}.out`
    const sink = `a sc:File ; sc:path ${JSON.stringify(file)} ; sc:format [ ${subject.sinkFormat} ]`
    const sensor = `<urn:case:sensor> sc:source <urn:case:raw> ; sc:schema ( ${properties} ) ; sc:sink [ ${sink} ] .`
    const loaded = await loadText(subject, fedStream(format, schema) + sensor)
    const deliveries = [[wholeMessage(sample)], [wholeMessage(sample)]]
    for (const count of [1, 2])
      await start(feeding(loaded, deliveries.slice(0, count)), { state, onEvent: undefined }).ended
    assert.deepEqual(await decode([[wholeMessage(fs.readFileSync(file))]]), [...records, ...records])
  }
  const writing = {
    name: 'it reads a file that it wrote in two runs',
    run: () => withStateFolder(writeAndRead),
  }

  return [
    ...(subject.sinkFormat ? [writing] : []),
    {
      name: 'it reads its sample',
      run: async () => assert.deepEqual(await decode([[wholeMessage(sample)]]), records),
    },
    {
      name: 'it gives the same records wherever the bytes are cut',
      async run() {
        const documents = [...places.map((place) => cutAt(place)), cutAt(...places)]
        const deliveries = documents.flat().map((chunk) => [chunk])
        assert.deepEqual(
          await decode(deliveries),
          documents.flatMap(() => records),
        )
      },
    },
    {
      name: 'two documents may be open at once',
      async run() {
        const [[firstHead, firstTail], [secondHead, secondTail]] = [cutAt(1), cutAt(1)]
        assert.deepEqual(await decode([[firstHead, secondHead, firstTail, secondTail]]), [
          ...records,
          ...records,
        ])
      },
    },
    {
      name: 'a damaged message stops nothing, and the next is read whole',
      async run() {
        const damaged = places.flatMap((at) => [
          sample.subarray(0, at),
          sample.map((byte, i) => (i === at ? ~byte : byte)),
        ])
        const decoded = await decode([...damaged, sample].map((bytes) => [wholeMessage(bytes)]))
        assert.deepEqual(decoded.slice(-records.length), records)
      },
    },
    {
      name: 'an empty message gives no event',
      run: async () => assert.deepEqual(await decode([[wholeMessage(''), wholeMessage(sample)]]), records),
    },
  ]
}

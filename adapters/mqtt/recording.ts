import { createReadStream } from 'node:fs'
import { createInterface } from 'node:readline'
import { FatalError, messageOf, type Source } from '../../src/plugin.ts'
import { createTopicReader } from './topics.ts'

/** Reads messages from a file with one `topic payload` on each line, as `mosquitto_sub -v` prints them. */
export function createRecordingSource({ path, topic }: { path: string; topic: readonly string[] }): Source {
  const documentOn = createTopicReader(topic)
  return {
    async *read() {
      try {
        for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
          const [, name, payload] = /^\ufeff?(\S+) (.*)$/s.exec(line) ?? []
          const document = name === undefined ? undefined : documentOn(name)
          if (document) yield { chunks: [{ document, bytes: Buffer.from(payload), last: true }] }
        }
      } catch (error) {
        throw new FatalError(`cannot read ${path}: ${messageOf(error)}`)
      }
    },
  }
}

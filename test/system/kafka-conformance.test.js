// The suites that the other adapters run in test/plugins/conformance.test.js.
import { describe, inject, test } from 'vitest'
import { sinkSuite, sourceSuite } from '../../src/conformance/index.ts'
import { consume, kcat } from './support/kcat.js'
import { fromKafka, historyTopics, newTopics } from './support/topics.js'

const kafka = inject('kafka')

async function sender() {
  const [topic] = await newTopics(kafka, 1)
  return {
    protocol: fromKafka(kafka, topic),
    send: (texts) => kcat(kafka, ['-P', '-t', topic], `${texts.join('\n')}\n`),
  }
}

async function receiver() {
  const [topic] = await historyTopics(kafka, 1)
  return {
    sink: fromKafka(kafka, topic),
    received: async () => (await consume(kafka, topic)).map(({ payload }) => payload),
  }
}

describe.each([
  ['the source Kafka', sourceSuite({ open: sender, keepsBacklog: true, isExact: true })],
  ['the sink Kafka', sinkSuite({ open: receiver, isExact: true })],
])('%s', (_, cases) => test.concurrent.each(cases)('$name', ({ run }) => run()))

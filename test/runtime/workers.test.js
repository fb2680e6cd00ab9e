import { expect, test } from 'vitest'
import { shardOf } from '../../src/api/shard.ts'
import { model } from '../support/models.js'
import { findingsOf, loadModel, runModel, start } from '../support/run.js'

const onKafka = (kind, terms) =>
  model({
    kind,
    format: 'a sc:Json',
    protocol: `a sc:Kafka ; sc:url "kafka://127.0.0.1" ; sc:topic "t" ; ${terms}`,
  })

test('shards may be counted from 0 or from 1', () => {
  const indexes = (...texts) => texts.map((text) => shardOf(text).index).sort()
  expect(indexes('0/3', '1/3', '2/3')).toEqual([0, 1, 2])
  expect(indexes('1/3', '2/3', '3/3')).toEqual([0, 1, 2])
  for (const text of ['4/3', '0/0', '-1/2', '1', '1/2/3', ''])
    expect(() => shardOf(text)).toThrow('--shard takes')
})

test('an input with no partitions cannot be sharded', async () => {
  await expect(runModel(model(), 't,id,v\n', { shard: '0/2' })).rejects.toThrow('raw has none')
})

test('a plan with state refuses a shared subscription before it connects', async () => {
  const protocol = 'a sc:Mqtt ; sc:url "mqtt://127.0.0.1:1" ; sc:topic "$share/g/t"'
  const sensor = 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]'
  const running = start(await loadModel(model({ kind: 'DataStream', protocol, sensor })))
  await expect(running.finished).rejects.toThrow(
    '$share/g/t is a shared subscription, but the plan keeps state',
  )
})

test.each([
  ['DataSet', 'sc:group "g"', 'sc:group has no effect on a data set'],
  ['DataSet', 'sc:start sc:Latest', 'a data set ends where sc:Latest starts'],
  ['DataSet', 'sc:partitionTimeout "PT1S"', 'sc:partitionTimeout has no effect on a data set'],
  ['DataStream', 'sc:sessionTimeout "PT9S"', 'has no effect without sc:group'],
  [
    'DataStream',
    'sc:start sc:Latest ; sc:startTime "2026-01-01T00:00:00Z"',
    'has no effect beside sc:startTime',
  ],
])('a Kafka %s with %s is a model error', async (kind, terms, message) => {
  expect(await findingsOf(onKafka(kind, terms))).toEqual([expect.stringContaining(message)])
})

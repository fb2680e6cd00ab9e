import { afterAll, beforeAll, expect, test } from 'vitest'
import { startKafka } from '../../scripts/services/kafka.mjs'
import { cli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'
import { PATIENCE, toKafka } from './faults/support.js'
import { consume } from './support/kcat.js'
import { withAdmin } from './support/topics.js'

const MONTH_AGO = Date.now() - 30 * 86_400_000
const [ALLOW, DENY, TOPIC, LITERAL, ALL, DESCRIBE_CONFIGS] = [3, 2, 2, 3, 2, 10]
let kafka

// Retention is at its default, and is only checked sooner.
beforeAll(async () => {
  kafka = await startKafka({
    settings: {
      'log.initial.task.delay.ms': 0,
      'log.retention.check.interval.ms': 200,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'allow.everyone.if.no.acl.found': true,
    },
  })
})
afterAll(() => kafka.remove())

async function replay(topic, times, terms) {
  const { root } = folderWith({
    'model.ttl': PREFIXES + model({ sensor: toKafka(kafka, topic, terms) }),
    in: `t,id,v\n${times.map((time) => `${time},a,1\n`).join('')}`,
  })
  const { status, stderr } = await cli(['run', 'model.ttl'], { cwd: root })
  expect(status, stderr).toBe(0)
  return stderr
}

test('history that retention deletes is warned of at first and at the end, and sc:SendTime keeps it', async () => {
  const began = Date.now()
  expect(await replay('kept', [MONTH_AGO], 'sc:recordTime sc:SendTime')).not.toContain('retention')
  expect(await replay('lost', [MONTH_AGO, MONTH_AGO + 1])).toMatch(
    /lost keeps records for 7 days.*retention\.ms.*sc:recordTime sc:SendTime.*\n.*2 events .* lost.*sc:SendTime.*\n.*2 published/,
  )
  await expect.poll(() => consume(kafka, 'lost'), PATIENCE).toEqual([])
  const [{ ts, event }] = await consume(kafka, 'kept')
  expect(event.timestamp).toBe(MONTH_AGO)
  expect(ts).toBeGreaterThanOrEqual(began)
})

test('only the events that are too old count', async () => {
  expect(await replay('mixed', [MONTH_AGO, Date.now()])).toContain('1 event went to')
})

test.each([
  ['retention.ms', '-1'],
  ['cleanup.policy', 'compact'],
  ['message.timestamp.type', 'LogAppendTime'],
])('a topic with %s=%s keeps history, so nothing is said', async (name, value) => {
  const topics = [{ topic: name, numPartitions: 1, configEntries: [{ name, value }] }]
  await withAdmin(kafka, (admin) => admin.createTopics({ topics, waitForLeaders: false }))
  expect(await replay(name, [MONTH_AGO])).not.toContain('sc:recordTime')
})

test("a user who may not see the topic's settings is warned by Kafka's default", async () => {
  const about = { resourceType: TOPIC, resourceName: 'hidden', resourcePatternType: LITERAL }
  const acl = [
    { operation: ALL, permissionType: ALLOW },
    { operation: DESCRIBE_CONFIGS, permissionType: DENY },
  ].map((rule) => ({ ...about, ...rule, principal: 'User:*', host: '*' }))
  await withAdmin(kafka, (admin) => admin.createAcls({ acl }))
  expect(await replay('hidden', [MONTH_AGO])).toMatch(/hidden does not tell its retention.*7 days/)
})

import fs from 'node:fs'
import { expect, inject, test } from 'vitest'
import { cli, startCli } from '../../support/cli.js'
import { faultsBetween } from './checker.js'
import { deviceFor, gateway, reading, readingsIn, readingsUpTo, stopAfter, toKafka } from './support.js'

test('a second process, a changed model and a truncated or emptied store each get their message', async () => {
  const [kafka, mosquitto] = [inject('kafka'), inject('mosquitto')]
  const folder = gateway(
    mosquitto,
    'refusals',
    `sc:dedupe [ sc:within "PT1H" ] ; ${toKafka(kafka, 'refusals')}`,
  )
  const start = (...args) => startCli(['run', 'model.ttl', ...args], { cwd: folder.root })
  async function expectRefusal(status, message) {
    const refused = await start().exited
    expect(refused.stderr).toContain(message)
    expect(refused.status).toBe(status)
  }

  let running = start()
  const publish = await deviceFor(running, mosquitto, 'refusals')
  const [, state] = running.stderr.match(/state is kept in (.*)/)
  await expectRefusal(1, `the state folder ${state} is in use by process ${running.child.pid}`)
  const listed = await cli(['dead-letters', 'model.ttl'], { cwd: folder.root })
  expect(listed.stdout).toContain('"raw":"knock"')
  await publish(reading(0))
  await stopAfter(running, 1, kafka, 'refusals')

  folder.write('model.ttl', folder.read('model.ttl').replace('PT1H', 'PT2H'))
  await expectRefusal(2, 'the dedupe step of s has changed')
  running = start('--reset-state')
  await deviceFor(running, mosquitto, 'refusals')
  await publish(reading(1))
  await stopAfter(running, 2, kafka, 'refusals')
  expect(faultsBetween(readingsUpTo(2), await readingsIn(kafka, 'refusals'))).toEqual([])

  for (const size of [12_000, 0]) {
    fs.truncateSync(`${state}/data.mdb`, size)
    await expectRefusal(1, `the state folder ${state} is damaged`)
  }
})

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { cli, ROOT } from './support/cli.js'

test.each(fs.readdirSync(`${ROOT}/models`))('models/%s gives its expected events', async (name) => {
  const { status, stderr } = await cli(['test', `models/${name}`])
  expect(stderr).toMatch(/^ok /)
  expect(status, stderr).toBe(0)
})

test('the demo shows all four sources in °C, filters a glitch, and stops cleanly', async () => {
  const demo = spawn(process.execPath, ['demo/start.mjs'], { cwd: ROOT })
  onTestFinished(() => demo.kill('SIGKILL'))
  let output = ''
  for (const stream of [demo.stdout, demo.stderr]) stream.on('data', (text) => (output += text))
  for (const expected of [
    /rig\/wellhead\/w1 +\{"timestamp":\d+,"id":"w1","temperature":(9\d|10\d)(\.\d)?\}/,
    /rig\/pumps\/p\d +\{"timestamp":\d+,"id":"p\d","temperature":[56]\d(\.\d)?\}/,
    /rig\/flowline\/1 +\{"timestamp":\d+,"id":1,"temperature":[78]\d(\.\d)?,"flow":2[78](\.\d+)?\}/,
    /rig\/hourly\/w1 .*"count":60/,
    /The editor is at http:\/\/127\.0\.0\.1:\d+\/#token=/,
  ]) {
    await expect.poll(() => output, { timeout: 50_000 }).toMatch(expected)
  }
  const [, url, token] = output.match(/(http:\S+)\/#token=(\S+)/)
  const letters = async () =>
    (
      await fetch(`${url}/api/sensors/wellhead/dead-letters`, {
        headers: { authorization: `Bearer ${token}` },
      })
    ).text()
  await expect.poll(letters, { timeout: 50_000 }).toMatch(/filtered.*350/)
  demo.kill('SIGINT')
  expect(await once(demo, 'close')).toEqual([0, null])
  expect(output).toContain('hourly: 180 read, 0 filtered, 3 published')
})

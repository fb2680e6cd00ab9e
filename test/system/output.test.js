// What happens to a run's output behind its back.
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { freePort } from '../../scripts/services/service.mjs'
import { cli, startCli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'

test.each([
  ['removed', (file) => fs.rmSync(file)],
  [
    'rotated',
    (file, adapter) => {
      fs.renameSync(file, `${file}.1`)
      fs.writeFileSync(file, '')
      adapter.child.kill('SIGHUP')
    },
  ],
])('an output file that is %s is begun again at its path', async (_, change) => {
  const { root, at } = folderWith({
    'model.ttl':
      PREFIXES +
      model({
        kind: 'DataStream',
        sensor: 'sc:sink [ a sc:FileSink ; sc:path "out.csv" ; sc:format [ a sc:Csv ] ]',
      }),
    in: 't,id,v\n1,a,1\n',
  })
  const adapter = startCli(['run', 'model.ttl', '--state', 'state'], { cwd: root })
  const written = () =>
    fs.existsSync(at('out.csv')) && fs.readFileSync(at('out.csv'), 'utf8').trim().split(/\r?\n/)
  await expect.poll(written).toEqual(['timestamp,id,v', '1,a,1'])
  change(at('out.csv'), adapter)
  fs.appendFileSync(at('in'), '2,a,2\n')
  await expect.poll(written).toEqual(['timestamp,id,v', '2,a,2'])
  adapter.child.kill('SIGTERM')
  expect((await adapter.exited).status).toBe(0)
})

test('with state, the events that a dead reader of standard output did not get come in the next run', async () => {
  const { root } = folderWith({ 'model.ttl': PREFIXES + model(), in: 't,id,v\n1,a,1\n2,a,2\n' })
  const args = ['run', 'model.ttl', '--state', 'state']
  const first = startCli(args, { cwd: root })
  first.child.stdout.destroy()
  expect(await first.exited).toMatchObject({ status: 1, stderr: expect.stringContaining('reader has gone') })
  expect(jsonLines((await cli(args, { cwd: root })).stdout).map(({ v }) => v)).toEqual([1, 2])
})

test('a state folder that is removed during a run ends it, and says what is lost', async () => {
  const { root, at } = folderWith({
    'model.ttl': PREFIXES + model({ kind: 'DataStream' }),
    in: 't,id,v\n1,a,1\n',
  })
  const adapter = startCli(['run', 'model.ttl', '--state', 'state'], { cwd: root })
  await expect.poll(() => adapter.stdout).not.toBe('')
  fs.rmSync(at('state'), { recursive: true })
  fs.appendFileSync(at('in'), '2,a,2\n')
  expect(await adapter.exited).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('was removed during the run'),
  })
})

test("a file's events keep to the quota while their sink is down", async () => {
  const rows = Array.from({ length: 60_000 }, (_, i) => `${i},a,1\n`)
  const { root, at } = folderWith({ 'model.ttl': PREFIXES + model(), in: `t,id,v\n${rows.join('')}` })
  const sink = `mqtt://127.0.0.1:${await freePort()}/out`
  const args = ['run', 'model.ttl', '--state', 'state', '--quota', '1MB', '--sink', sink]
  const adapter = startCli(args, { cwd: root })
  await expect.poll(() => adapter.stderr).toContain('reached its --quota')
  expect(fs.statSync(at('state/data.mdb')).size).toBeLessThan(1.1e6)
  adapter.child.kill('SIGKILL')
  await adapter.exited
  const { stdout } = await cli(['run', 'model.ttl', '--state', 'state', '--reroute'], { cwd: root })
  expect(jsonLines(stdout).map(({ timestamp }) => timestamp)).toEqual([...rows.keys()])
})

import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, inject, test } from 'vitest'
import { cli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'

const mosquitto = inject('mosquitto')

/** A stored session, so that it misses nothing between two calls. */
const subscribe = (...args) =>
  promisify(execFile)('mosquitto_sub', [
    ...`-h 127.0.0.1 -p ${mosquitto.port} -i sink-test -c -q 1 -t sink/# -v -W 60`.split(' '),
    ...args,
  ])

test('events arrive in order on their topics, and a key that is no topic is a dead letter', async () => {
  const rows = Array.from({ length: 2000 }, (_, i) => ({ timestamp: i, id: `k${i % 3}`, v: i / 2 }))
  const folder = folderWith({
    'model.ttl': PREFIXES + model(),
    in: `t,id,v\n0,#,0\n${rows.map((row) => Object.values(row)).join('\n')}\n`,
  })
  await subscribe('-E')
  const args = ['run', 'model.ttl', '--sink', `${mosquitto.url}/sink/{id}`, '--dead-letters', 'letters']
  const { status, stderr } = await cli(args, { cwd: folder.root })
  expect(status, stderr).toBe(0)
  const { stdout } = await subscribe('-C', `${rows.length}`)
  expect(stdout.trim().split('\n')).toEqual(rows.map((row) => `sink/${row.id} ${JSON.stringify(row)}`))
  expect(jsonLines(folder.read('letters'))).toMatchObject([{ kind: 'undeliverable' }])
})

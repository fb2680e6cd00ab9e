import { execFileSync } from 'node:child_process'
import { expect, inject, test } from 'vitest'
import { cli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'

const kafka = inject('kafka')

const consume = (topic) =>
  jsonLines(
    execFileSync('kcat', ['-b', `127.0.0.1:${kafka.port}`, '-C', '-t', topic, '-e', '-q', '-J'], {
      encoding: 'utf8',
    }),
  )

test('a replayed CSV file arrives with its keys, timestamps and values', async () => {
  const { root } = folderWith({
    'model.ttl': PREFIXES + model(),
    in: 't,id,v\n1000,a,1.5\n2000,b,2\n3000,a,3\n',
  })
  const { status, stderr } = await cli(['run', 'model.ttl', '--sink', `${kafka.url}/replayed`], { cwd: root })
  expect(status, stderr).toBe(0)
  const records = consume('replayed').sort((a, b) => a.ts - b.ts)
  expect(records.map(({ key, ts, payload }) => [key, ts, JSON.parse(payload).v])).toEqual([
    ['a', 1000, 1.5],
    ['b', 2000, 2],
    ['a', 3000, 3],
  ])
})

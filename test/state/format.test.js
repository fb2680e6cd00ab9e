// format-1/state was written once and must never be written again: every later version has to go on from it.
// It read these rows from standard input, with a handler that took no event:
//   0,a,1,1   1000,a,2,9007199254740993   1300,a,99,1   1400,a,x,1   1900,a,4,1
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { serve } from '../adapters/support/http.js'
import { cli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'

test('a state folder of format 1 gives up its queued events, open windows and dead letters', async () => {
  const { root, read, write } = folderWith()
  fs.cpSync(new URL('format-1', import.meta.url), root, { recursive: true })
  async function command(line, input = '') {
    const result = await cli([...line.split(' '), '--state', 'state', '--input', '-'], { cwd: root, input })
    expect(result.status, result.stderr).toBe(0)
    return result
  }

  expect(jsonLines((await command('dead-letters list')).stdout)).toMatchObject([
    { id: 1, kind: 'filtered', raw: '1300,a,99,1' },
    { id: 2, kind: 'rejected', raw: '1400,a,x,1' },
  ])
  write('model.ttl', read('model.ttl').replace('sc:maxValue 50 ;', ''))
  await command('dead-letters retry model.ttl --kind filtered')
  expect(jsonLines((await command('dead-letters --kind late')).stdout)).toMatchObject([
    { raw: '1300,a,99,1' },
  ])

  const { stdout, stderr } = await command('run model.ttl --reroute', 't,id,v,n\n1900,a,4,1\n1950,a,6,1\n')
  expect(jsonLines(stdout)).toMatchObject([
    { timestamp: 999, v: { sum: 1 } },
    { timestamp: 1999, v: { sum: 12, mean: 4, min: 2 }, window: { count: 3 } },
  ])
  expect(stdout).toContain('9007199254740993')
  expect(stderr).toContain('1 duplicate')
})

// format-1-url/state has polled once, with KEY=first-key and CODE=first-code, and got { "v": 41 }.
test('a poll goes on from its cursor with a new key, and not with a value that may name another station', async () => {
  const { root } = folderWith()
  fs.cpSync(new URL('format-1-url', import.meta.url), root, { recursive: true })
  const { url: PROXY, requests } = await serve(({ query }) => ({ v: Number(query.after) + 1 }))
  const poll = (KEY, CODE) =>
    cli(['run', 'model.ttl', '--state', 'state', '--limit', '1'], { cwd: root, env: { PROXY, KEY, CODE } })

  expect(jsonLines((await poll('first-key', 'first-code')).stdout)).toMatchObject([{ v: 42 }])
  expect(jsonLines((await poll('second-key', 'first-code')).stdout)).toMatchObject([{ v: 43 }])
  expect(await poll('first-key', 'second-code')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--reset-state'),
  })
  expect(requests).toHaveLength(2)
})

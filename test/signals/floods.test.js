// One record can cause any number of events. None of these runs would fit its heap if it held them at once.
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { csv, project } from '../state/support.js'
import { cli } from '../support/cli.js'
import { model } from '../support/models.js'
import { runModel } from '../support/run.js'
import { range } from './support.js'

const DAY_BY_MINUTE = 'sc:window [ a sc:Sliding ; sc:size "P1D" ; sc:advance "PT1M" ]'
const SECONDS = 'sc:resample [ sc:every "PT1S" ]'
const FILLED = 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ; sc:fill true ]'

async function inSmallHeap(terms, rows) {
  const folder = project(model({ ...terms, sensor: `${terms.sensor} ; sc:sink [ a sc:Discard ]` }), {
    in: csv(rows.join('\n')),
  })
  const env = { NODE_OPTIONS: '--max-old-space-size=96' }
  const result = await cli(['run', 'model.ttl', '--report', 'report'], { cwd: folder.root, env })
  return { ...result, ...(fs.existsSync(folder.at('report')) && JSON.parse(folder.read('report')).sensors.s) }
}

test.each([
  ['a grid across a gap', { sensor: SECONDS }, ['0,a,1', '1000000000,a,2'], 1_000_001],
  [
    'filled windows across a gap',
    { sensor: FILLED, v: 'sc:aggregate sc:Mean' },
    ['0,a,1', '600000000,a,2'],
    600_001,
  ],
  [
    'a day by the minute for many keys',
    { sensor: DAY_BY_MINUTE, v: 'sc:aggregate sc:Mean' },
    range(0, 400).map((i) => `${i},k${i},1`),
    576_000,
  ],
  [
    'a day by the minute that tags',
    { sensor: DAY_BY_MINUTE },
    range(0, 700).map((i) => `${i},a,1`),
    1_008_000,
  ],
])('%s is streamed', async (_, terms, rows, published) => {
  expect(await inSmallHeap(terms, rows)).toMatchObject({ status: 0, published })
})

test('state that fills the heap is refused by name, where Node would abort', async () => {
  const rows = range(0, 400_000).map((i) => `0,key${i},1`)
  const { status, stderr } = await inSmallHeap({ sensor: DAY_BY_MINUTE, v: 'sc:aggregate sc:Mean' }, rows)
  expect(stderr).toContain('--max-old-space-size=192')
  expect(status).toBe(1)
})

test.each([
  ['a grid', { sensor: SECONDS }],
  ['a grid by key', { sensor: `${SECONDS} ; sc:tolerance "PT0S" ; sc:watermark sc:PerKey` }],
  ['filled windows', { sensor: FILLED, v: 'sc:aggregate sc:Count' }],
])('%s that is stopped in a flood goes on where it was', async (_, terms) => {
  const input = csv('0,a,1', '50000000,a,2', '50001000,a,3', '90000000,a,4')
  const whole = await runModel(model(terms), input)
  const { run } = project(model(terms), { in: input })
  const lives = [await run({ limit: 10 }), await run({ limit: 30_000 }), await run()]
  expect(lives.map(({ lines }) => lines.length)).not.toContain(0)
  expect(lives.flatMap(({ lines }) => lines).join()).toBe(whole.lines.join())
})

test('the open windows of very many keys fit a small heap, and close in the order of their keys', async () => {
  const keys = 140_000
  const rows = [...range(0, keys).map((i) => `0,k${i},${i}`), '1000,k0,1', `999,k${keys - 1},5`]
  const stream = {
    kind: 'DataStream',
    v: 'sc:aggregate sc:Sum',
    sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]',
  }
  const { root } = project(model(stream))
  const env = { NODE_OPTIONS: '--max-old-space-size=96' }
  const { stdout, stderr } = await cli(['run', 'model.ttl', '--input', '-'], {
    cwd: root,
    env,
    input: csv(rows.join('\n')),
  })
  // The last row comes while its window is overdue, and is late all the same.
  expect(stderr).toContain('1 late')
  expect(Array.from(stdout.matchAll(/"sum":(\d+)/g), ([, sum]) => Number(sum))).toEqual([
    ...range(0, keys),
    1,
  ])
})

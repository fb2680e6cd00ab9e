import { describe, expect, test } from 'vitest'
import { readDeadLetters, retryDeadLetters } from '../../src/index.ts'
import { workbook } from '../formats/support/workbook.js'
import { cli } from '../support/cli.js'
import { jsonLines } from '../support/folder.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { csv, project, sums } from './support.js'

const STRICT = 'sc:maxValue 5'

async function retry(it, filter, options) {
  const events = []
  const onEvent = ({ sensor, data }) => events.push({ sensor, ...data })
  const result = await retryDeadLetters(await it.load(), filter, { state: it.state, onEvent, ...options })
  return { ...result, events, kept: [...result.kept.keys()], left: readDeadLetters(it.state).letters }
}

describe('a retry gives the event that the corrected model would have given', () => {
  const json = (terms, id = RAW_KEY) => ({ format: `a sc:Json ; ${terms}`, raw: RAW_TIME + id + RAW_VALUE })
  test.each([
    [
      'a row under its header',
      { format: 'a sc:Csv ; sc:skipRows 1' },
      { in: 'title\nv;id;t\n1,5;a;1\n1.234;a;2\n' },
      1234,
    ],
    ['a row with no header', { format: 'a sc:Csv ; sc:header false' }, { in: '1,a,1\n2,a,7\n' }],
    [
      "a name from the file's path",
      { protocol: 'a sc:File ; sc:path "{id}.csv"' },
      { 'a.csv': 't,v\n1,1\n2,7\n' },
    ],
    ['a line of JSON', json(''), { in: '{"t":1,"id":"a","v":1}\n{"t":2,"id":"a","v":7}' }],
    [
      'an outer property',
      json('sc:records ( "data" "rows" )', property('id', 'sc:outer true')),
      { in: '{"data":{"rows":[{"t":1,"v":1},{"t":2,"v":7}]},"id":"a"}' },
    ],
    ['a key of an object', json('sc:keyName "id"'), { in: '{"b":{"t":1,"v":1},"a":{"t":2,"v":7}}' }],
    ['parallel arrays', json('sc:columnar true'), { in: '{"t":[1,2],"id":["a","a"],"v":[1,7]}' }],
    [
      'a row of a sheet',
      { format: 'a sc:Xlsx' },
      {
        in: workbook({
          one: [
            ['t', 'id', 'v'],
            [1, 'a', 1],
            [2, 'a', 7],
          ],
        }),
      },
    ],
  ])('%s', async (_, terms, files, v = 7) => {
    const it = project(model({ ...terms, v: STRICT }), files)
    expect((await it.run()).counters).toMatchObject({ filtered: 1, published: 1 })
    it.remodel(model(terms))
    expect(await retry(it)).toMatchObject({ retried: 1, events: [{ timestamp: 2, id: 'a', v }], left: [] })
    expect(await retry(it)).toMatchObject({ retried: 0, events: [] })
  })

  test('a message that the format could not read, with the parts of its topic', async () => {
    const protocol = 'a sc:Mqtt ; sc:url "mqtt://127.0.0.1" ; sc:topic "site/{id}"'
    const messages = (path) =>
      model({ kind: 'DataStream', protocol, format: `a sc:Json ; sc:records "${path}"` })
    const it = project(messages('rows'), { 'in.mqtt': 'site/a {"data":[{"t":1,"v":1},{"t":2,"v":7}]}\n' })
    const input = it.at('in.mqtt')
    await expect(it.run({ input })).rejects.toThrow('every record')
    it.remodel(messages('data').replace(property('v'), property('v', STRICT)))
    expect(await retry(it, {}, { input })).toMatchObject({
      events: [{ id: 'a', v: 1 }],
      left: [{ kind: 'filtered' }],
    })
    it.remodel(messages('data'))
    expect(await retry(it, {}, { input })).toMatchObject({ events: [{ id: 'a', v: 7 }], left: [] })
  })
})

test('a letter goes only to the sensor that dropped it', async () => {
  const reader = (name, source, v) =>
    `:${name} a sc:VirtualSensor ; sc:source :${source} ; sc:schema ( ${(source === 'raw' ? TIME : '') + KEY + property('v', v)} ) .\n`
  const three = (v) =>
    model({ sensor: 'sc:sink [ a sc:Discard ]' }) + reader('beside', 'raw', v) + reader('behind', 's', v)
  const it = project(three(STRICT), { in: csv('1,a,7') })
  await it.run()
  it.remodel(three(''))
  const { events } = await retry(it)
  expect(events.map(({ sensor, timestamp, v }) => [sensor, timestamp, v]).sort()).toEqual([
    ['behind', 1, 7],
    ['beside', 1, 7],
  ])
})

test('one that fails again is kept once, and one whose window has closed is late', async () => {
  const it = project(sums({ v: `; ${STRICT}` }), { in: csv('1,a,1', '2,a,7') })
  await it.run()
  const position = { file: it.at('in'), line: 3 }
  expect(await retry(it)).toMatchObject({ events: [], left: [{ id: 2, kind: 'filtered', position }] })
  it.remodel(sums())
  expect(await retry(it)).toMatchObject({ events: [], left: [{ kind: 'late', raw: '2,a,7', position }] })
  expect((await retry(it)).retried).toBe(0)
})

test.each(['sc:dedupe [ sc:within "PT1H" ]', 'sc:reduce [ sc:maxSilence "PT1H" ]'])(
  'a late letter is not taken for a repeat of itself by %s',
  async (step) => {
    const terms = `${step} ; sc:tolerance "PT0S"`
    const it = project(sums({ sensor: `; ${terms}` }), { in: csv('0,a,1', '5000,a,2', '1,a,7') })
    await it.run()
    const late = { kind: 'late' }
    expect(await retry(it, late)).toMatchObject({ retried: 1, left: [{ kind: 'late', raw: '1,a,7' }] })
    it.remodel(model({ sensor: terms }))
    expect(await retry(it, late, { dropRemoved: true })).toMatchObject({ events: [{ v: 7 }], left: [] })
  },
)

test('the head of an oversized record is never read as the record', async () => {
  const it = project(model({ format: 'a sc:Csv ; sc:maxRecordSize 20' }), {
    in: csv('1,a,1', `2,a,${'1'.repeat(40)}`),
  })
  await it.run()
  it.remodel(model())
  expect(await retry(it)).toMatchObject({
    events: [],
    kept: ['its record was not kept whole'],
    left: [{ id: 1 }],
  })
})

test('a row is not retried without the rows that fill its empty cells', async () => {
  const raw = RAW_TIME + RAW_KEY + property('v', 'sc:runtimeType xsd:double ; sc:fillDown true')
  const it = project(model({ raw, v: STRICT }), { in: csv('1,a,1', '2,a,7', '3,a,') })
  expect((await it.run()).counters).toMatchObject({ filtered: 2, published: 1 })
  it.remodel(model({ raw }))
  expect(await retry(it)).toMatchObject({
    events: [],
    kept: ['its input has a sc:fillDown, and so depends on the rows above it'],
    left: [{ id: 1 }, { id: 2 }],
  })
})

test('a letter from before a reset is not retried, since its file was read again', async () => {
  const it = project(model({ v: STRICT }), { in: csv('1,a,7') })
  await it.run()
  it.remodel(model())
  expect(await it.values({ resetState: true })).toEqual([7])
  expect(await retry(it)).toMatchObject({ events: [], kept: [expect.stringContaining('--reset-state')] })
})

test.each([true, false])(
  'a run gives its dead letters in pages, with durable state %s',
  async (isDurable) => {
    const it = project(model({ v: STRICT }), { in: csv('1,a,7', '2,a,x', '3,a,8', '4,a,9') })
    const { deadLetters } = await it.run(isDurable ? {} : { state: false })
    const first = deadLetters({ kind: 'filtered', limit: 2 })
    expect(first.letters.map(({ raw }) => raw)).toEqual(['1,a,7', '3,a,8'])
    const second = deadLetters({ kind: 'filtered', limit: 2, after: first.next })
    expect(second).toEqual({ letters: [expect.objectContaining({ id: 4, raw: '4,a,9' })], discarded: 0 })
  },
)

test('the command lists, filters, summarises and retries them', async () => {
  const it = project(model({ v: STRICT }), { in: csv('1,a,7', '2,a,x', '3,a,8') })
  const command = (line) => cli([...line.split(' '), '--state', 'state'], { cwd: it.root })
  expect(await command('dead-letters retry model.ttl')).toMatchObject({ status: 2 })
  await command('run model.ttl')
  expect(jsonLines((await command('dead-letters --reason NUMBER')).stdout)).toMatchObject([
    { id: 2, raw: '2,a,x' },
  ])
  expect((await command('dead-letters summary')).stdout).toMatch(
    /^ +2 {2}s filtered.*\n +1 {2}s rejected.*\n$/,
  )
  it.remodel(model())
  const { stdout, stderr } = await command('dead-letters retry model.ttl')
  expect(jsonLines(stdout).map(({ v }) => v)).toEqual([7, 8])
  expect(stderr).toContain('3 dead letters retried, 1 dropped again')
})

test('a retry beside the running adapter says to stop it', async () => {
  const it = project(model({ kind: 'DataStream' }), { in: csv() })
  const running = await it.start()
  const { message } = await retry(it).catch((error) => error)
  running.stop()
  await running.finished
  expect(message).toBe(
    `the state folder ${it.state} is in use by process ${process.pid}. Stop that adapter, retry, and start it again`,
  )
})

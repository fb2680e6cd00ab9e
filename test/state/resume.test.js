import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { jsonLines } from '../support/folder.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'
import { csv, project, sums } from './support.js'

const rows = Array.from(
  { length: 60 },
  (_, i) => `${i * 300 + ((i * 7) % 5) * 200},${'abc'[i % 3]},${(i * 13) % 7}`,
)
const windowed = (window, sensor = '') =>
  model({
    sensor: `sc:window [ ${window} ] ${sensor}`,
    schema: TIME + KEY + property('v', 'sc:aggregate sc:Mean, sc:StdDev, sc:Max'),
  })
const glob = 'a sc:File ; sc:path "*.csv"'
const combined = (combine) => `${model()}
:t a sc:VirtualSensor ; sc:source :raw ; sc:schema ( ${TIME + KEY + property('v')} ) .
:both a sc:VirtualSensor ; sc:source :s, :t ; sc:combine [ ${combine} ] ; sc:schema (
  [ sc:runtimeName "a" ; sc:from ( "s" "v" ) ] [ sc:runtimeName "b" ; sc:from ( "t" "v" ) ] ) .`

test.each([
  ['sorted tumbling windows', windowed('a sc:Tumbling ; sc:size "PT2S"')],
  [
    'sliding windows by key',
    windowed(
      'a sc:Sliding ; sc:size "PT3S" ; sc:advance "PT1S"',
      '; sc:tolerance "PT0.2S" ; sc:watermark sc:PerKey',
    ),
  ],
  ['sessions', windowed('a sc:Session ; sc:gap "PT1S"', '; sc:tolerance "PT0.3S"')],
  ['counting windows', windowed('a sc:Counting ; sc:size 3')],
  [
    'dedupe and order',
    model({
      sensor: 'sc:dedupe [ sc:on "v" ; sc:within "PT3S" ] ; sc:order sc:Chronological ; sc:tolerance "PT1S"',
    }),
  ],
  ['a reducer', model({ sensor: 'sc:reduce [ sc:maxSilence "PT2S" ]', v: 'sc:deadband 3' })],
  ['previous values', model({ schema: TIME + KEY + property('v') + property('was', 'sc:previous "v"') })],
  ['increases', model({ v: 'sc:delta [ sc:rollover 7 ] ; sc:maxValue 5' })],
  [
    'alarms',
    model({
      schema:
        TIME +
        KEY +
        property('v') +
        property('high', 'sc:alarm [ sc:when "v > 1" ; sc:for "PT1S" ; sc:clearWhen "v == 0" ]'),
      sensor: 'sc:maxGap "PT1S"',
    }),
  ],
  ['silences', model({ sensor: 'sc:silence [ sc:after "PT0.8S" ]' })],
  [
    'a pivot',
    model({
      schema: TIME + property('a') + property('b'),
      sensor: 'sc:pivot [ sc:nameFrom "id" ; sc:valueFrom "v" ] ; sc:tolerance "PT1S"',
    }),
  ],
  [
    'circular and time-weighted means in a zone',
    model({
      v: 'sc:unit unit:RAD ; sc:aggregate sc:CircularMean, sc:TimeWeightedMean',
      sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT2S" ; sc:timeZone "Asia/Kolkata" ]',
    }),
  ],
  ['a join', combined('a sc:Join ; sc:within "PT1S"')],
  ['latest values', combined('a sc:Latest')],
])('%s carry on after each stop as if there had been none', async (_, turtle) => {
  const whole = await runModel(turtle, csv(...rows))
  const { run } = project(turtle, { in: csv(...rows) })
  const limit = Math.ceil(whole.lines.length / 5)
  const lives = []
  for (const each of [limit, limit, limit, undefined]) lives.push(await run({ limit: each }))
  expect(lives.map(({ lines }) => lines.length)).not.toContain(0)
  expect(lives.flatMap(({ lines }) => lines)).toEqual(whole.lines)
  expect(lives.flatMap(({ letters }) => letters).length).toBe(whole.letters.length)
})

describe('a data set that has ended', () => {
  test('gives nothing again, and says so', async () => {
    const { run, values } = project(sums(), { in: csv('0,a,1') })
    expect(await values()).toEqual([1])
    expect(await run()).toMatchObject({
      events: [],
      messages: [expect.stringContaining('nothing is new in raw')],
    })
  })

  test('takes new files wherever they sort, and the new ends of old ones', async () => {
    const { values, write } = project(model({ protocol: glob }), {
      'b.csv': csv('0,a,1'),
      'c.csv': csv('0,a,2'),
    })
    expect(await values()).toEqual([1, 2])
    write('a.csv', csv('0,a,3'))
    write('b.csv', csv('0,a,1', '0,a,4'))
    write('c.csv', csv('0,a,5'))
    expect(await values()).toEqual([3, 4, 5])
  })

  test.each([
    ['.75\n', [expect.stringContaining('ended in the middle of a line')]],
    ['\n', []],
  ])('warns only if its last line has grown, as by %j', async (rest, messages) => {
    const { run, write } = project(sums(), { in: `${csv()}0,a,3` })
    await run()
    write('in', `${csv()}0,a,3${rest}1000,a,4\n`)
    expect(await run()).toMatchObject({ events: [{ v: { sum: 4 } }], messages })
  })

  test('opens new windows, and a record for one that it closed is late', async () => {
    const { run, values, write } = project(sums({ protocol: glob }), { 'a.csv': csv('1100,a,2', '0,a,1') })
    expect(await values()).toEqual([1, 2])
    write('b.csv', csv('2500,a,16', '1900,a,4', '2000,a,8'))
    const { events, letters } = await run()
    expect(events.map(({ v }) => v.sum)).toEqual([24])
    expect(letters).toMatchObject([{ kind: 'late', raw: '1900,a,4' }])
  })

  test('still knows its duplicates', async () => {
    const turtle = model({ protocol: glob, sensor: 'sc:dedupe [ sc:within "PT1H" ]' })
    const { values, write } = project(turtle, { 'a.csv': csv('0,a,1', '1,a,2') })
    await values()
    write('b.csv', csv('1,a,2', '2,a,3'))
    expect(await values()).toEqual([3])
  })
})

test('a file that grows after a stop among its first records gives none of them again', async () => {
  const lines = (...values) => values.map((v) => `{"t":${v},"id":"a","v":${v}}\n`).join('')
  const { values, write } = project(model({ format: 'a sc:Json' }), { in: lines(1, 2, 3) })
  expect(await values({ limit: 2 })).toEqual([1, 2])
  write('in', lines(1, 2, 3, 4))
  expect(await values()).toEqual([3, 4])
})

test('an input that changes while it is being sorted is refused', async () => {
  const { run, write } = project(sums(), { in: csv(...rows) })
  await run({ limit: 2 })
  write('in', csv(...rows, '5,a,1'))
  await expect(run()).rejects.toThrow('raw has changed since a run stopped in the middle of it')
})

describe('a changed model', () => {
  const raw = RAW_TIME + RAW_KEY + property('v', 'sc:runtimeType xsd:double ; sc:unit unit:M')
  const before = sums({ raw })
  const stopped = async () => {
    const it = project(before, { in: csv('0,a,1', '1000,a,2', '1500,a,4'), other: csv() })
    expect(await it.values({ limit: 1 })).toEqual([1])
    return it
  }

  test.each([
    ['moved lines', `# a comment\n\n${before}`],
    ['a sentinel', before.replace('a sc:Csv', 'a sc:Csv ; sc:missingValue -9999')],
    ['a sink', sums({ raw, sensor: '; sc:sink [ a sc:Discard ]' })],
    ['limits and bounds', sums({ raw, sensor: '; sc:maxKeys 9 ; sc:maxWindows 9', v: '; sc:maxValue 99' })],
  ])('goes on with %s', async (_, after) => {
    const { remodel, values } = await stopped()
    remodel(after)
    expect(await values()).toEqual([6])
  })

  test.each([
    ['another size', sums({ raw, size: 'PT2S' }), 'the window step of s has changed'],
    ['another unit', sums({ raw, v: '; sc:unit unit:FT' }), 'the window step of s has changed'],
    ['no window', model({ raw }), 'the window step of s is gone'],
    [
      'other records',
      before.replace('a sc:Csv', 'a sc:Csv ; sc:skipAfterHeader 2'),
      'the input raw has a format that finds other records',
    ],
    ['another file', before.replace('"in"', '"other"'), 'the input raw has another protocol, address'],
    [
      'another order',
      sums({ raw, sensor: '; sc:tolerance "PT1S"' }),
      'the input raw has been renamed, or is read in another order',
    ],
  ])('is refused with %s, until it is reset', async (_, after, message) => {
    const { remodel, run } = await stopped()
    remodel(after)
    await expect(run()).rejects.toThrow(message)
    await run({ resetState: true })
    await run()
  })
})

test('a new input on old state adds to the output file', async () => {
  const { run, remodel, at, read } = project(model(), { in: csv('0,a,1'), other: csv('1,a,2') })
  const toFile = () => run({ onEvent: undefined, sink: at('out') })
  await toFile()
  remodel(model().replaceAll(':raw', ':second').replace('"in"', '"other"'))
  await toFile()
  expect(jsonLines(read('out')).map(({ v }) => v)).toEqual([1, 2])
})

test('--drop-removed drops the windows of a sensor that is gone, and no others', async () => {
  const second = sums().split('\n')[1].replace(':s ', ':second ')
  const { remodel, run } = project(sums() + second, { in: csv('0,a,1', '1000,a,2', '1500,a,4') })
  await run({ limit: 2 })
  remodel(sums())
  await expect(run()).rejects.toThrow(/the window step of second is gone.*--accept-changes.*--reset-state/s)
  expect(await run({ dropRemoved: true })).toMatchObject({
    events: [{ v: { sum: 6 } }],
    messages: ['the window step of second is gone, so its state is dropped'],
  })
  await run()
})

test.each([
  ['its data set is then read in another order', model()],
  ['its input is another too', model().replace('"in"', '"other"')],
])('--drop-removed is not advised, and drops nothing, if a window is gone and %s', async (_, after) => {
  const { remodel, run, values } = project(sums(), { in: csv('0,a,1', '1000,a,2', '1500,a,4'), other: csv() })
  await run({ limit: 1 })
  remodel(after)
  for (const dropRemoved of [false, true])
    await expect(run({ dropRemoved })).rejects.toThrow(
      dropRemoved ? '--drop-removed is not enough' : '--reset-state',
    )
  remodel(sums())
  expect(await values()).toEqual([6])
})

test('a reset keeps queued events, and gives no id twice', async () => {
  const { run, start } = project(model(), { in: csv('0,a,1', '1,a,2') })
  const refusing = await start({ onEvent: () => Promise.reject(new Error('not now')) })
  await expect(refusing.finished).rejects.toThrow('not now')
  const seen = []
  await run({ resetState: true, onEvent: ({ id, data }) => seen.push([id.split('-').at(-1), data.v]) })
  expect(seen).toEqual([
    ['0', 1],
    ['1', 2],
    ['2', 1],
    ['3', 2],
  ])
})

test('a file is cut back to its committed length, unless another has taken its name', async () => {
  const { run, at, read, write } = project(model(), { in: csv(...rows), out: 'from before\n' })
  const toFile = (limit) => run({ limit, onEvent: undefined, sink: at('out') })
  await toFile(2)
  fs.appendFileSync(at('out'), '{"timestamp":1400,"id":"c","v":5}\n{"times')
  await toFile(2)
  expect(jsonLines(read('out')).map(({ v }) => v)).toEqual([0, 6, 5, 4])
  const other = '{"v":-1}\n'.repeat(99)
  write('out', other)
  await toFile(1)
  expect(read('out')).toBe(`${other}{"timestamp":1800,"id":"b","v":3}\n`)
})

test('"every record was rejected" counts all the runs that read the input', async () => {
  const good = project(model(), { in: csv('0,a,1', '1,a,x') })
  await good.run({ limit: 1 })
  expect((await good.run()).counters).toMatchObject({ read: 1, rejected: 1 })
  const bad = project(model(), { in: csv('0,a,x') })
  await expect(bad.run()).rejects.toThrow(/every record of raw was rejected.*dead-letters retry/)
})

test.each(['loop', 'shift'])('--%s cannot go on from state', async (option) => {
  await expect(project(model()).run({ [option]: true })).rejects.toThrow('cannot go on from --state')
})

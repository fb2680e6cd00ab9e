import fs from 'node:fs'
import http from 'node:http'
import { buffer } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { checkRuns } from '../../src/formats/parquet/runs.ts'
import { load, run } from '../../src/index.ts'
import { cli } from '../support/cli.js'
import { handClock } from '../support/clock.js'
import { filesIn, parquetRecords } from '../support/files.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, runModel, start } from '../support/run.js'

const MINUTE = 60_000
const sinkTo = (path, terms = '') => ({ sensor: `sc:sink [ a sc:File ; sc:path "${path}" ; ${terms} ]` })
const OUT = sinkTo('out/x.parquet')

function project(parts, input = 't,id,v\n1,a,1\n') {
  const folder = folderWith({ 'model.ttl': PREFIXES + model(parts), in: input })
  return {
    ...folder,
    change: (next) => folder.write('model.ttl', PREFIXES + model(next)),
    start: async (options) => run(await load(folder.at('model.ttl')), options),
    run: async (options) => run(await load(folder.at('model.ttl')), options).finished,
    names: () => filesIn(folder.at('out')),
    values: () =>
      filesIn(folder.at('out'))
        .filter((name) => name.endsWith('.parquet'))
        .map((name) => parquetRecords(folder.at(`out/${name}`)).map(({ v, w }) => v ?? { w })),
  }
}

/** Leaves the folder as a kill does, once the stream's first event is in its spool and acknowledged. */
async function killed(parts) {
  const folder = project({ kind: 'DataStream', ...parts })
  const options = { state: folder.at('state') }
  const running = await folder.start(options)
  await expect.poll(() => folder.names().length > 0 && running.waiting().size === 0).toBe(true)
  for (const name of ['state', 'out'])
    fs.cpSync(folder.at(name), folder.at(`${name}.kept`), { recursive: true })
  running.stop()
  await running.finished
  for (const name of ['state', 'out']) {
    fs.rmSync(folder.at(name), { recursive: true })
    fs.renameSync(folder.at(`${name}.kept`), folder.at(name))
  }
  async function resume(events = 0) {
    const again = await folder.start({ ...options, limit: events || undefined })
    if (events === 0) again.stop()
    await again.finished
  }
  return { ...folder, resume }
}

test('an idle stream finishes its file after sc:rollAfter, and the next at its end', async () => {
  const folder = project({ kind: 'DataStream', ...sinkTo('out/x.parquet', 'sc:rollAfter "PT1M"') })
  const clock = handClock()
  const running = await folder.start({ clock })
  await expect.poll(folder.names).toEqual(['.x.parquet.spool'])
  await clock.advance(MINUTE - 1000)
  expect(folder.values()).toEqual([])
  await clock.advance(1000)
  await expect.poll(folder.names).toEqual(['x.parquet'])
  fs.appendFileSync(folder.at('in'), '2,a,2\n')
  await expect.poll(() => clock.advance(250).then(folder.names)).toHaveLength(2)
  running.stop()
  await running.finished
  expect(folder.names()).toEqual(['x.parquet', expect.stringMatching(/^x~19700101T0001\d{5}Z\.parquet$/)])
  expect(folder.values()).toEqual([[1], [2]])
})

test('a data set adds a file for what is new, and replaces them all when it starts afresh', async () => {
  const folder = project(OUT)
  const state = folder.at('state')
  await folder.run({ state })
  await folder.run({ state })
  fs.appendFileSync(folder.at('in'), '2,a,2\n')
  await folder.run({ state })
  expect(folder.values()).toEqual([[1], [2]])
  await folder.run()
  expect(folder.values()).toEqual([[1, 2]])
  folder.write('in', 't,id,v\n')
  await folder.run()
  expect([folder.names(), folder.values()]).toEqual([['x.parquet'], [[]]])
})

test('after a kill, a changed model starts a new file', async () => {
  const folder = await killed(OUT)
  folder.change({ kind: 'DataStream', ...OUT, schema: TIME + KEY + property('w', 'sc:from "v"') })
  fs.appendFileSync(folder.at('in'), '2,a,2\n')
  await folder.resume(1)
  expect(folder.values()).toEqual([[1], [{ w: 2 }]])
})

test('after a kill, the file of a sink that is no longer named is finished', async () => {
  const folder = await killed(OUT)
  folder.change({ kind: 'DataStream', ...sinkTo('other.jsonl') })
  await folder.resume()
  expect([folder.names(), folder.values()]).toEqual([['x.parquet'], [[1]]])
})

test('a damaged spool stops the run and stays', async () => {
  const folder = await killed(OUT)
  const spool = fs.readFileSync(folder.at('out/.x.parquet.spool'))
  spool[spool.length - 3] ^= 1
  folder.write('out/.x.parquet.spool', spool)
  await expect(folder.resume()).rejects.toThrow(/spool: it is damaged at byte/)
  expect(folder.names()).toContain('.x.parquet.spool')
  expect(folder.values()).toEqual([])
})

test('a value that Parquet cannot hold is a dead letter, and the rest are written', async () => {
  const folder = project(
    { ...OUT, format: 'a sc:Json', raw: RAW_TIME + RAW_KEY + property('v', 'sc:runtimeType xsd:integer') },
    ['"id":"a","v":9223372036854775808', '"id":"\\ud800","v":1', '"id":"a","v":-9223372036854775808']
      .map((rest) => `{"t":1,${rest}}\n`)
      .join(''),
  )
  const reasons = []
  await folder.run({ onDeadLetter: ({ reason }) => reasons.push(reason) })
  expect(folder.values()).toEqual([[-(2n ** 63n)]])
  expect(reasons).toEqual([expect.stringContaining('64 bits'), expect.stringContaining('surrogate')])
})

test('sc:HttpPost sends whole files', async () => {
  const bodies = []
  const server = http.createServer(async (request, response) => {
    bodies.push(await buffer(request))
    response.end()
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => server.close())
  const url = `http://127.0.0.1:${server.address().port}/`
  const sensor = `sc:sink [ a sc:HttpPost ; sc:url "${url}" ; sc:batchSize 2 ; sc:format [ a sc:Parquet ] ]`
  const folder = project({ sensor }, 't,id,v\n1,a,1\n2,a,2\n3,a,3\n')
  await folder.run()
  for (const [i, body] of bodies.entries()) folder.write(`out/${i}.parquet`, body)
  expect(folder.values()).toEqual([[1, 2], [3]])
})

test.each([
  ['a sc:Mqtt ; sc:url "mqtt://127.0.0.1" ; sc:topic "t" ; sc:format [ a sc:Parquet ]', 'a format of files'],
  [
    'a sc:Kafka ; sc:url "kafka://127.0.0.1" ; sc:topic "t" ; sc:format [ a sc:Parquet ]',
    'a format of files',
  ],
  ['a sc:File ; sc:path "x.csv" ; sc:rollAfter "PT1M"', 'sc:rollAfter has no effect'],
])('check refuses %s', async (sink, why) => {
  expect(await findingsOf(model({ sensor: `sc:sink [ ${sink} ]` }))).toEqual([expect.stringContaining(why)])
})

const inUnit = (unit) =>
  RAW_TIME + RAW_KEY + property('v', `sc:runtimeType xsd:double ; sc:unit unit:${unit}`)

async function written(parts, input) {
  const folder = project({ ...OUT, ...parts }, input)
  await folder.run()
  return fs.readFileSync(folder.at('out/x.parquet'))
}

const reading = (parts, raw = inUnit('BAR')) =>
  model({
    format: 'a sc:Parquet',
    raw: raw.replace('"t"', '"timestamp"'),
    schema: KEY + property('v'),
    ...parts,
  })

test('a file in another unit than the model says gives no numbers', async () => {
  const file = await written({ raw: inUnit('BAR') })
  expect((await runModel(reading(), file)).events).toMatchObject([{ id: 'a', v: 1 }])
  const reasons = []
  const onDeadLetter = ({ reason }) => reasons.push(reason)
  await expect(runModel(reading({}, inUnit('PSI')), file, { onDeadLetter })).rejects.toThrow('every record')
  expect(reasons).toEqual([expect.stringContaining('is in unit:BAR')])
})

test('a stream reads each file once it has its footer', async () => {
  const file = await written()
  const protocol = 'a sc:File ; sc:path "drop/*.parquet" ; sc:interval "PT0.01S"'
  const turtle = reading({ kind: 'DataStream', protocol }).replace('sc:format [ a sc:Parquet ] ;', '')
  const folder = folderWith({ 'model.ttl': PREFIXES + turtle, 'drop/a.parquet': file.subarray(0, 50) })
  folder.write('drop/b.parquet', await written({}, 't,id,v\n1,b,2\n'))
  const running = start(await load(folder.at('model.ttl')))
  await expect.poll(() => running.events).toMatchObject([{ v: 2 }])
  fs.appendFileSync(folder.at('drop/a.parquet'), file.subarray(50))
  await expect.poll(() => running.events).toMatchObject([{ v: 2 }, { v: 1 }])
  running.stop()
  await running.finished
  expect(running.letters).toEqual([])
})

test('a cut or damaged file stops the run, and says so', async () => {
  const file = await written()
  await expect(runModel(reading(), file.subarray(0, -1))).rejects.toThrow(/in: .*cut short/)
  await expect(runModel(reading(), 't,id,v\n1,a,1\n')).rejects.toThrow('does not start with PAR1')
  file[file.indexOf('\x28\xb5\x2f\xfd', 'latin1') + 12] ^= 1
  await expect(runModel(reading(), file)).rejects.toThrow("it is damaged (a page's checksum is wrong)")
})

test('a rejected record is tried again from its dead letter', async () => {
  const raw = (type) => RAW_TIME + RAW_KEY + property('v', `sc:runtimeType xsd:${type}`)
  const file = await written({}, 't,id,v\n1,a,1\n2,a,2.5\n')
  const folder = folderWith({ 'model.ttl': PREFIXES + reading({}, raw('long')), in: file })
  const command = (...args) => cli([...args, 'model.ttl', '--state', 'state'], { cwd: folder.root })
  expect(jsonLines((await command('run')).stdout)).toMatchObject([{ v: 1 }])
  folder.write('model.ttl', PREFIXES + reading({}, raw('double')))
  const { stdout, stderr } = await command('dead-letters', 'retry')
  expect(jsonLines(stdout), stderr).toMatchObject([{ v: 2.5 }])
})

test('a damaged run of levels in a page with no checksum is refused, and not followed', () => {
  const header = { data_page_header: { num_values: 10, encoding: 'PLAIN' } }
  const pageWith = (...run) => Buffer.of(run.length, 0, 0, 0, ...run)
  checkRuns(pageWith(20, 1), header, 0, 1)
  expect(() => checkRuns(pageWith(0xfe, 0xff, 0xff, 0xff, 7, 1), header, 0, 1)).toThrow('too many values')
})

test('--reroute splits queued events into the Parquet files of the new sink', async () => {
  const folder = project({}, 't,id,v\n1,a,1\n2,b,2\n')
  const state = folder.at('state')
  const refusing = http.createServer((_, response) => response.writeHead(503).end())
  await new Promise((resolve) => refusing.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => refusing.close())
  folder.change({
    sensor: `sc:sink [ a sc:HttpPost ; sc:url "http://127.0.0.1:${refusing.address().port}/" ]`,
  })
  const running = await folder.start({ state })
  await expect.poll(() => [...running.waiting().values()]).toEqual([2])
  running.stopWithin(0)
  await Promise.allSettled([running.finished])
  folder.change(sinkTo('out/{id}.parquet'))
  await folder.run({ state, reroute: true })
  expect([folder.names(), folder.values()]).toEqual([
    ['a.parquet', 'b.parquet'],
    [[1], [2]],
  ])
})

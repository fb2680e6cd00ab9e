import { setTimeout } from 'node:timers/promises'
import pg from 'pg'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { startPostgres } from '../../scripts/services/postgres.mjs'
import { sinkSuite } from '../../src/conformance/index.ts'
import { csv, project } from '../state/support.js'
import { cli, startCli } from '../support/cli.js'
import { HIDDEN_KEY, KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf } from '../support/run.js'
import { relayTo } from './support/relay.js'

let server
beforeAll(async () => {
  server = await startPostgres()
}, 120_000)
afterAll(() => server.remove())

async function sql(text) {
  const client = new pg.Client(server.url)
  await client.connect()
  const result = await client.query({ text, rowMode: 'array' }).finally(() => client.end())
  return [result].flat().at(-1).rows
}

const sink = (table, terms = '', url = server.url) =>
  `sc:sink [ a sc:Postgres ; sc:url "${url}" ; sc:tableName ${JSON.stringify(table)} ${terms} ]`
/** To the model's own sinks. */
const publish = (folder, options) => folder.run({ onEvent: undefined, ...options })
const rowsOf = (count) => csv(Array.from({ length: count }, (_, i) => `${i},k${i % 7},${i}`).join('\n'))

describe('as any sink', () => {
  let tables = 0
  const open = () => {
    const table = `suite_${tables++}`
    const received = () =>
      sql(`SELECT row_to_json(t)::text FROM ${table} t`).then(
        (rows) => rows.flat(),
        () => [],
      )
    return { sink: sink(table).slice('sc:sink ['.length, -1), received }
  }
  for (const { name, run } of sinkSuite({ open, isExact: true })) test(name, run)
})

test('every kind of value arrives unchanged, or as a dead letter that says why', async () => {
  const odd = `a"b; DROP TABLE x; --'`
  const raw = `${RAW_TIME + RAW_KEY + property('n', 'sc:runtimeType xsd:long') + property('ok', 'sc:runtimeType xsd:boolean')}
    ${property('pos', `sc:schema ( ${property('depth', 'sc:unit unit:M')} )`)} ${property('list', 'sc:items [ sc:runtimeType xsd:string ]')}`
  const schema =
    TIME +
    property(odd, 'sc:from "id" ; sc:functionality sc:Key') +
    ['n', 'ok', 'pos', 'list'].map((name) => property(name)).join('')
  const text = '"\\"q\\", ../\\\\N\\t\\r\\n\\\\.\\n😀"'
  const input = [
    `{"t":-86400001,"id":${text},"n":-9223372036854775808,"ok":true,"pos":{"depth":0.30000000000000004},"list":[${text},null]}`,
    '{"t":1,"id":"a\\u0000"}',
    '{"t":2,"id":"b","list":["\\u0000"]}',
    '{"t":3,"id":""}',
    '{"t":4,"id":"c"}',
  ]
  const folder = project(model({ format: 'a sc:Json', raw, schema, sensor: sink(odd) }), {
    in: input.join('\n'),
  })
  const { letters } = await publish(folder)
  const table = pg.escapeIdentifier(odd)
  const rows = await sql(
    `SELECT extract(epoch FROM timestamp)::float8, ${table}, n::text, ok, pos_depth, list FROM ${table} WHERE ${table} <> ''`,
  )
  expect(rows).toEqual([
    [
      -86400.001,
      JSON.parse(text),
      '-9223372036854775808',
      true,
      0.30000000000000004,
      [JSON.parse(text), null],
    ],
    [0.004, 'c', null, null, null, null],
  ])
  expect(letters.filter(({ kind }) => kind === 'undeliverable').map(({ reason }) => reason)).toEqual([
    expect.stringContaining('holds a NUL'),
    expect.stringContaining('PostgreSQL says: unsupported Unicode escape'),
  ])
  expect(await sql(`SELECT col_description(${pg.escapeLiteral(table)}::regclass, 5)`)).toEqual([
    ['http://qudt.org/vocab/unit/M'],
  ])
})

test("a user's own partitioned table takes the rows that it can", async () => {
  await sql(`CREATE TABLE own (serial bigserial, timestamp timestamptz NOT NULL, id varchar(2), v numeric CHECK (v <> 13)) PARTITION BY RANGE (timestamp);
    CREATE TABLE own_1 PARTITION OF own FOR VALUES FROM (MINVALUE) TO ('1970-01-01 00:00:00.098+00')`)
  const { letters } = await publish(project(model({ sensor: sink('own') }), { in: rowsOf(100) }))
  expect(letters.map(({ raw }) => JSON.parse(raw).v)).toEqual([13, 98, 99])
  expect(letters[0].reason).toContain('check constraint')
  expect(await sql('SELECT count(*)::int, count(DISTINCT v)::int FROM own')).toEqual([[97, 97]])
})

test('a table that does not fit is reported column by column, and the events wait', async () => {
  await sql('CREATE TABLE unfit (timestamp date, id integer, v double precision, site text NOT NULL)')
  const folder = project(model({ sensor: sink('unfit') }), { in: rowsOf(3) })
  const { message } = await publish(folder).catch((error) => error)
  for (const part of ['"timestamp" is date', '"id" is integer', '"site" must have a value'])
    expect(message).toContain(part)
  await sql('DROP TABLE unfit')
  await publish(folder)
  expect(await sql('SELECT v FROM unfit')).toEqual([[0], [1], [2]])
})

test('a table gains the columns that the model does, and refuses another unit', async () => {
  const modelWith = (unit, more = '') =>
    model({ schema: TIME + KEY + property('v', `sc:unit unit:${unit}`) + more, sensor: sink('growing') })
  const folder = project(modelWith('BAR'), { in: rowsOf(1) })
  await publish(folder)
  folder.remodel(modelWith('BAR', property('site', 'sc:value "north"')))
  folder.write('in', rowsOf(2))
  await publish(folder)
  expect(await sql('SELECT v, site FROM growing')).toEqual([
    [0, null],
    [1, 'north'],
  ])
  folder.remodel(modelWith('PSI'))
  await expect(publish(folder)).rejects.toThrow('"v" is in BAR by its comment, and the events are in PSI')
})

test('an upsert keeps the last event of each key and timestamp', async () => {
  const folder = project(model({ sensor: sink('latest', '; sc:upsert true') }), {
    in: csv('1,a,1', '1,b,2', '1,a,3'),
  })
  await publish(folder, { state: false })
  folder.write('in', csv('1,b,4', '2,b,5'))
  await publish(folder, { state: false })
  expect(await sql('SELECT id, v FROM latest ORDER BY v')).toEqual([
    ['a', 3],
    ['b', 4],
    ['b', 5],
  ])
})

test('--sink takes a URL, names the table after the sensor, and never shows the password', async () => {
  const { root } = project(model(), { in: rowsOf(2) })
  expect(await cli(['run', 'model.ttl', '--sink', server.url], { cwd: root })).toMatchObject({
    status: 0,
    stdout: '',
  })
  expect(await sql('SELECT v FROM s')).toEqual([[0], [1]])
  const { status, stderr } = await cli(
    ['run', 'model.ttl', '--sink', server.url.replace('secret', 'mistaken')],
    { cwd: root },
  )
  expect([status, stderr.includes('Check the user'), stderr.includes('mistaken')]).toEqual([1, true, false])
})

test('names that the server would cut or confuse are refused', async () => {
  const schema =
    TIME + property('a_b', 'sc:value 1') + property('a', `sc:schema ( ${property('b', 'sc:value 2')} )`)
  expect(await findingsOf(model({ schema, sensor: sink('é'.repeat(32)) }))).toEqual([
    expect.stringContaining('up to 63 bytes'),
    expect.stringContaining('both go to the column "a_b"'),
  ])
})

test('an upsert that cannot tell devices apart is refused', async () => {
  const terms = { schema: TIME + HIDDEN_KEY + property('v'), sensor: sink('t', '; sc:upsert true') }
  expect(await findingsOf(model(terms))).toEqual([expect.stringContaining('one of those is hidden')])
})

test('a commit whose answer is lost doubles no row and loses no dead letter', async () => {
  await sql('CREATE TABLE unanswered (timestamp timestamptz, id text, v float8 CHECK (v <> 5))')
  const relay = await relayTo(server.url)
  let commits = 0
  relay.losesAnswerTo = (bytes) => bytes.includes('COMMIT\0') && ++commits === 2
  const { letters, messages } = await publish(
    project(model({ sensor: sink('unanswered', '', relay.url) }), { in: rowsOf(10) }),
  )
  expect(messages.join()).toContain('is down')
  expect(letters).toHaveLength(1)
  expect(await sql('SELECT count(*)::int FROM unanswered')).toEqual([[9]])
})

test('through kills of the adapter and crashes of the server, the table has each event once', async () => {
  const [count, kills] = [600_000, 20]
  const { root } = project(model({ sensor: sink('killed') }), { in: rowsOf(count) })
  const args = ['run', 'model.ttl', '--state', 'state']
  const stored = () =>
    sql('SELECT count(*)::int FROM killed').then(
      ([[rows]]) => rows,
      () => 0,
    )
  const reached = []
  for (let kill = 0; kill < kills; kill++) {
    const running = startCli([...args, '--speed', '5'], { cwd: root })
    await vi.waitFor(async () => expect(await stored()).toBeGreaterThan(reached.at(-1) ?? 0), {
      timeout: 60_000,
      interval: 50,
    })
    await setTimeout((kill * 37) % 150)
    const faults = [() => running.child.kill('SIGKILL'), () => server.stop()]
    for (const fault of kill % 2 ? faults : faults.toReversed()) await fault()
    await Promise.all([running.exited, server.start()])
    reached.push(await stored())
    if (reached.at(-1) > count / 2) break
  }
  expect(reached).toHaveLength(kills)
  expect(await cli([...args, '--speed', '1000000'], { cwd: root })).toMatchObject({ status: 0 })
  expect(await sql('SELECT count(*)::int, count(DISTINCT v)::int FROM killed')).toEqual([[count, count]])
}, 240_000)

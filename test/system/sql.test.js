import mysql from 'mysql2/promise'
import pg from 'pg'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { startMariadb } from '../../scripts/services/mariadb.mjs'
import { startMysql } from '../../scripts/services/mysql.mjs'
import { startPostgres } from '../../scripts/services/postgres.mjs'
import { served } from '../server/support.js'
import { project } from '../state/support.js'
import { cli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { PREFIXES, property, RAW_KEY } from '../support/models.js'
import { finish, runModel } from '../support/run.js'
import { relayTo } from './support/relay.js'

const PATIENTLY = { timeout: 40_000, interval: 20 }
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i)
const ID = property('n', 'sc:runtimeType xsd:long')

function modelOf(url, terms, raw = ID) {
  const names = [...raw.matchAll(/sc:runtimeName "(\w+)"/g)].map(([, name]) => property(name))
  return `:raw a sc:${terms.includes('sc:interval') ? 'DataStream' : 'DataSet'} ;
      sc:protocol [ a sc:SqlPoll ; sc:url "${url}" ; ${terms} ] ; sc:schema ( ${raw} ) .
    :s sc:source :raw ; sc:schema ( ${names.join('')} ) .`
}

const polling = (table, column, rest = '') =>
  `sc:query "SELECT * FROM ${table} -- all" ; sc:interval "PT0.05S" ; sc:since [ sc:nextFrom "${column}" ] ${rest}`

const SERVERS = {
  PostgreSQL: {
    start: startPostgres,
    async connect(url) {
      const client = new pg.Client(url).on('error', () => {})
      await client.connect()
      return client
    },
    types: {
      instant: 'timestamptz',
      local: 'timestamp',
      float: 'real',
      bytes: 'bytea',
      unsigned: 'numeric(20)',
    },
    literals: { instant: "'2026-07-01 14:00:00.123456+02'", bytes: "'\\x01ff'" },
    numbers: (count) => `SELECT generate_series(1, ${count}) AS n`,
  },
  MariaDB: {
    start: () => startMariadb({ args: ['--default-time-zone=+02:00'] }),
    connect: (url) => mysql.createConnection({ uri: url, allowPublicKeyRetrieval: true }),
    types: {
      instant: 'timestamp(6) NULL',
      local: 'datetime(6)',
      float: 'float',
      bytes: 'varbinary(9)',
      unsigned: 'bigint unsigned',
    },
    literals: { instant: "'2026-07-01 14:00:00.123456'", bytes: "x'01ff'" },
    numbers: (count) => `SELECT seq AS n FROM seq_1_to_${count}`,
  },
}

SERVERS.MySQL = {
  ...SERVERS.MariaDB,
  start: () => startMysql({ args: ['--default-time-zone=+02:00'] }),
  numbers: (count) =>
    `WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 399) SELECT 400 * a.i + b.i + 1 AS n FROM d a, d b HAVING n <= ${count} ORDER BY n`,
}

describe.each(Object.entries(SERVERS))('%s', (_, { start, connect, types, literals, numbers }) => {
  let server
  beforeAll(async () => {
    server = await start()
  }, 120_000)
  afterAll(() => server.remove())

  async function sql(...statements) {
    const client = await connect(server.url)
    for (const statement of statements) await client.query(statement)
    await client.end()
  }

  async function following(url, terms, raw) {
    const running = await project(modelOf(url, terms, raw)).start()
    onTestFinished(running.stop)
    const has = (...expected) =>
      vi.waitFor(() => expect(running.events.map(({ n }) => n)).toEqual(expected), PATIENTLY)
    return { ...running, has }
  }

  test('a guessed model gives each value as it is stored, in any zone of the host', async () => {
    await sql(
      `CREATE TABLE readings (id bigint, at ${types.instant}, device text, temp_f ${types.float}, total decimal(20,0))`,
      `INSERT INTO readings VALUES (9007199254740993, ${literals.instant}, 'Ä "1"', 1.1, 9007199254740995)`,
    )
    const { root, read } = folderWith()
    const query = ['--query', 'SELECT * FROM readings;', '--interval', 'PT1S']
    expect(await cli(['guess', server.url, ...query, '-o', 'model.ttl'], { cwd: root })).toMatchObject({
      status: 0,
    })
    expect(read('model.ttl')).toMatch(/sc:nextFrom "id".*unit:DEG_F/s)
    expect(read('model.ttl')).not.toContain('secret-word')
    const env = { SQL_USER: 'plant', SQL_PASSWORD: 'secret-word' }
    const { stdout } = await cli(['run', 'model.ttl', '--limit', '1'], { cwd: root, env })
    expect(stdout).toBe(
      `{"timestamp":${Date.parse('2026-07-01T12:00:00.123Z')},"device":"Ä \\"1\\"","id":9007199254740993,"temp_f":1.1,"total":9007199254740995}\n`,
    )
  })

  test('a guessed model keeps every digit of integers that outgrow the sample', async () => {
    await sql(
      `CREATE TABLE counters (energy_wh bigint, pulses ${types.unsigned}, total decimal(25,0), ratio decimal(9,2))`,
      'INSERT INTO counters VALUES (1, 2, 3, 4)',
    )
    const { root } = folderWith()
    await cli(['guess', server.url, '--query', 'SELECT * FROM counters', '-o', 'model.ttl'], { cwd: root })
    await sql(
      'UPDATE counters SET energy_wh = 9007199254740993, pulses = 18446744073709551615, total = 100000000000000000001, ratio = 0.25',
    )
    const env = { SQL_USER: 'plant', SQL_PASSWORD: 'secret-word' }
    expect((await cli(['run', 'model.ttl'], { cwd: root, env })).stdout).toContain(
      '"energy_wh":9007199254740993,"pulses":18446744073709551615,"total":100000000000000000001,"ratio":0.25}',
    )
  })

  test('a local time is in the stated zone, and a value of the wrong type costs no other', async () => {
    await sql(
      `CREATE TABLE kinds (at ${types.local}, v text, raw ${types.bytes}, ok boolean)`,
      `INSERT INTO kinds VALUES ('2026-01-01 10:00:00', 'broken', ${literals.bytes}, true)`,
    )
    const raw =
      property('at', 'sc:timeZone "Europe/Berlin"') +
      property('v', 'sc:unit unit:BAR') +
      property('raw') +
      property('ok', 'sc:runtimeType xsd:boolean')
    const { events } = await runModel(modelOf(server.url, 'sc:query "SELECT * FROM kinds"', raw))
    expect(events).toMatchObject([{ at: '2026-01-01T09:00:00.000Z', v: null, raw: '01ff', ok: true }])
  })

  test('a row that is committed late comes once, and one that is updated does not come again', async () => {
    const big = 2n ** 60n
    await sql('CREATE TABLE late (id bigint, n int)', `INSERT INTO late VALUES (${big + 1n}, 1)`)
    const running = await following(server.url, polling('late', 'id'))
    const slow = await connect(server.url)
    await slow.query('BEGIN')
    await slow.query(`INSERT INTO late VALUES (${big + 2n}, 2)`)
    await sql(`INSERT INTO late VALUES (${big + 3n}, 3)`)
    await running.has(1, 3)
    await slow.query('COMMIT')
    await slow.end()
    await running.has(1, 3, 2)
    await sql('UPDATE late SET n = 0 WHERE n = 3', `INSERT INTO late VALUES (${big + 4n}, 4)`)
    await running.has(1, 3, 2, 4)
    await sql('TRUNCATE late', 'INSERT INTO late VALUES (1, 5)')
    await vi.waitFor(() => expect(running.messages.join()).toContain('If it has started again'), PATIENTLY)
  })

  test.each([
    ['instant', '; sc:overlap 0'],
    ['local', '; sc:overlap "PT1M"'],
  ])(
    'rows that share a time of the kind %s, or differ by a microsecond, each come once',
    async (kind, overlap) => {
      const insert = (...rows) =>
        sql(
          `INSERT INTO ties_${kind} VALUES ${rows.map(([digits, n]) => `('2026-01-01 10:00:00.${digits}', ${n})`)}`,
        )
      await sql(`CREATE TABLE ties_${kind} (at ${types[kind]}, n int)`)
      await insert(['123456', 1], ['123457', 2])
      const running = await following(server.url, polling(`ties_${kind}`, 'at', overlap))
      await running.has(1, 2)
      await insert(['123457', 2])
      await running.has(1, 2, 2)
      await insert(['123457', 3], ['123458', 4])
      await running.has(1, 2, 2, 3, 4)
    },
  )

  test('rows that are ordered by a date each come once', async () => {
    await sql(
      'CREATE TABLE days (day date, n int)',
      "INSERT INTO days VALUES ('2026-01-01', 1), ('2026-01-02', 2)",
    )
    const running = await following(server.url, polling('days', 'day'))
    await running.has(1, 2)
    await sql("INSERT INTO days VALUES ('2026-01-02', 3), ('2026-01-03', 4)")
    await running.has(1, 2, 3, 4)
  })

  test.each(['', '; sc:since [ sc:nextFrom "n" ]'])(
    'a data set goes on where it stopped %s',
    async (since) => {
      const { run } = project(modelOf(server.url, `sc:query "${numbers(3500)}" ${since}`))
      const lives = [await run({ limit: 1500 }), await run({ limit: 1 }), await run(), await run()]
      expect(lives.flatMap(({ events }) => events.map(({ n }) => n))).toEqual(range(1, 3501))
    },
  )

  test('a result that is larger than the heap is streamed', async () => {
    const query = `sc:query "SELECT n, repeat('x', 2000) AS filler FROM (${numbers(100_000)}) AS s"`
    const { root } = project(modelOf(server.url, query))
    const env = { NODE_OPTIONS: '--max-old-space-size=80' }
    const { stderr } = await cli(['run', 'model.ttl', '--sink', 'out.jsonl'], { cwd: root, env })
    expect(stderr).toContain('100,000 read, 100,000 published')
  })

  test('it can be the first to log in after the server has started', async () => {
    await server.stop()
    await server.start()
    const running = await following(server.url, 'sc:query "SELECT 1 AS n" ; sc:interval "PT1H"')
    await running.has(1)
  })

  test('it comes back after a cut socket, a black hole and a restart', async () => {
    await sql('CREATE TABLE steady (n int)', 'INSERT INTO steady VALUES (1)')
    const relay = await relayTo(server.url)
    const running = await following(relay.url, polling('steady', 'n', '; sc:timeout "PT2S"'))
    const outages = () => running.messages.filter((message) => message.includes('is down'))
    await running.has(1)
    relay.cut()
    relay.mend()
    await sql('INSERT INTO steady VALUES (2)')
    await running.has(1, 2)
    relay.swallow()
    await vi.waitFor(() => expect(outages().join()).toContain('sc:timeout'), PATIENTLY)
    relay.mend()
    await sql('INSERT INTO steady VALUES (3)')
    await running.has(1, 2, 3)
    await server.stop()
    await server.start()
    await sql('INSERT INTO steady VALUES (4)')
    await running.has(1, 2, 3, 4)
    relay.swallow()
    running.stop()
    await finish(running)
  })

  test("a fleet's values are bound, whatever they hold", async () => {
    await sql(
      'CREATE TABLE tags (tag text, n int)',
      "INSERT INTO tags VALUES ('a', 1), ('b', 2), ('x'' OR ''1''=''1', 3)",
    )
    const turtle = `${modelOf(server.url, `sc:query "SELECT n FROM tags WHERE tag = '{id}'" ; sc:since [ sc:nextFrom "n" ]`)}
      :raw sc:forEach [ a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "in" ] ; sc:format [ a sc:Csv ] ; sc:schema ( ${RAW_KEY} ) ] .`
    expect((await runModel(turtle, "id\nb\nx' OR '1'='1\n")).events.map(({ n }) => n)).toEqual([2, 3])
    const api = await served({ in: 'id\nb\n' }, { allowHost: ['127.0.0.1'] })
    const { events } = await (await api.post('/api/preview', PREFIXES + turtle)).json()
    expect(events.map((line) => JSON.parse(line).n)).toEqual([2])
  })

  test("a fleet's query may have comments, and a value never stands for a name", async () => {
    await sql('CREATE TABLE notes (tag text, n int)', "INSERT INTO notes VALUES ('a', 1), ('b', 2)")
    const fleetOf = (query) => `${modelOf(server.url, `sc:query ${JSON.stringify(query)}`)}
      :raw sc:forEach [ a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "in" ] ; sc:format [ a sc:Csv ] ; sc:schema ( ${RAW_KEY} ) ] .`
    const query = "SELECT n -- the tag's rows, by {id}\nFROM notes /* '{id} */ WHERE tag = '{id}'"
    expect((await runModel(fleetOf(query), 'id\nb\n')).events.map(({ n }) => n)).toEqual([2])
    await expect(runModel(fleetOf('SELECT n FROM "{id}"'), 'id\nnotes\n')).rejects.toThrow('for a name')
    await expect(runModel(fleetOf("SELECT n FROM notes WHERE tag = 'x{id}'"), 'id\nb\n')).rejects.toThrow(
      'concat()',
    )
  })

  test('what cannot work ends the run, and nothing is ever written', async () => {
    await sql('CREATE TABLE kept (n int)', 'INSERT INTO kept VALUES (1)')
    const failureOf = (query, url = server.url) =>
      runModel(modelOf(url, `sc:query "${query}"`)).then(
        () => 'it ran',
        ({ message }) => message,
      )
    expect(await failureOf('SELECT 1 AS n', server.url.replace('secret-word', 'wrong-word'))).toContain(
      'Check the user and the password',
    )
    expect(await failureOf('SELECT 1 AS n', server.url.replace(':secret-word', ''))).toMatch(
      /asks for a password|Check the user and the password/,
    )
    expect(await failureOf('SELECT * FROM nothing_here')).toContain('nothing_here')
    expect(await failureOf('SELECT 1 AS m')).toContain('the query has no column "n". It has "m"')
    expect(await failureOf('DELETE FROM kept RETURNING n')).toContain('the server says')
    expect((await runModel(modelOf(server.url, 'sc:query "SELECT * FROM kept"'))).events).toHaveLength(1)
  })
})

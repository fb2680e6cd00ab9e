// Parquet and split files, against pyarrow, pandas and DuckDB.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { beforeAll, expect, test } from 'vitest'
import { pythonWithParquet } from '../../scripts/services/python.mjs'
import { cli, startCli } from '../support/cli.js'
import { filesIn, parquetRecords } from '../support/files.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { model, PREFIXES, property, RAW_TIME, TIME } from '../support/models.js'

const IMPORTS = `import datetime as dt, decimal, glob, json, duckdb, pandas as pd, pyarrow as pa, pyarrow.parquet as pq
def show(value): print(json.dumps(value, default=lambda time: time.isoformat()))
`
let interpreter
beforeAll(() => {
  interpreter = pythonWithParquet()
}, 300_000)

const python = (cwd, code) =>
  execFileSync(interpreter, ['-c', IMPORTS + code], { cwd, encoding: 'utf8', maxBuffer: 1 << 26 })

async function succeed(cwd, ...args) {
  const { status, stdout, stderr } = await cli(args, { cwd })
  expect(status, stderr).toBe(0)
  return stdout
}

const typed = (name, type, terms = '') => property(name, `sc:runtimeType xsd:${type} ; ${terms}`)

test('pyarrow and DuckDB read every kind of value as it was published, and guess reads the units', async () => {
  const values = [
    typed('n', 'long'),
    typed('i', 'int'),
    typed('p', 'double', 'sc:unit unit:BAR'),
    typed('ok', 'boolean'),
    typed('text', 'string'),
    property('place', `sc:schema ( ${typed('x', 'double')} ${typed('name', 'string')} )`),
    property('list', `sc:items [ sc:runtimeType xsd:long ]`),
    property(
      'parts',
      `sc:items [ sc:schema ( ${typed('k', 'string')} ${property('w', 'sc:items [ sc:runtimeType xsd:double ]')} ) ]`,
    ),
  ].join('')
  const input = [
    '{"t":-86400001,"n":9223372036854775807,"i":-5,"p":0.1,"ok":true,"text":"a\\"b,c\\r\\n\\u0000../é😀","place":{"x":1.5,"name":"q"},"list":[1,null,-9007199254740993],"parts":[{"k":"a","w":[1.5,2.5]},{"k":null,"w":[]},{"k":"c","w":null}]}',
    '{"t":0,"n":null,"i":null,"p":null,"ok":null,"text":null,"place":{"x":null,"name":null},"list":null,"parts":null}',
    '{"t":1,"n":-4294967297,"i":7,"p":-2.25,"ok":false,"text":"x","place":{"x":2.5,"name":"r"},"list":[],"parts":[]}',
  ].join('\n')
  const { root, write } = folderWith({
    'model.ttl': PREFIXES + model({ format: 'a sc:Json', raw: RAW_TIME + values, schema: TIME + values }),
    in: input,
  })
  await succeed(root, 'run', 'model.ttl', '--sink', 'out.parquet')
  const found = python(
    root,
    `expected = [json.loads(line) for line in open('in')]
for row in expected: row['timestamp'] = row.pop('t')
for table in [pq.read_table('out.parquet', page_checksum_verification=True), pa.table(duckdb.sql("FROM 'out.parquet'"))]:
  times = table['timestamp'].cast(pa.timestamp('ms', 'UTC')).cast(pa.int64())
  rows = table.set_column(0, 'timestamp', times).to_pylist()
  assert rows == expected, rows
show(json.loads(pq.read_metadata('out.parquet').metadata[b'streamconnect.units']))
show(duckdb.sql("SELECT i FROM 'out.parquet' WHERE n > 9007199254740993 AND p > 0 AND epoch_ms(timestamp) < 0").fetchall())`,
  )
  expect(jsonLines(found)).toEqual([{ p: 'http://qudt.org/vocab/unit/BAR' }, [[-5]]])

  const guessed = await succeed(root, 'guess', 'out.parquet')
  expect(guessed).toMatch(/"p".*unit:BAR/)
  write('back.ttl', guessed)
  // A guessed sensor flattens nested values.
  const withoutTime = (text) => text.replace(/"(timestamp|place_\w+)":[^,]+,|"place":{.*?},/g, '')
  expect(withoutTime(await succeed(root, 'run', 'back.ttl'))).toBe(
    withoutTime(await succeed(root, 'run', 'model.ttl')),
  )
})

test('the files of pyarrow, pandas and DuckDB are read exactly, with each codec and page version', async () => {
  const raw = [
    ...['s', 'ms', 'us', 'ns', 'day'].map((name) => typed(name, 'dateTime')),
    typed('local', 'dateTime', 'sc:timeZone "Europe/Berlin"'),
    ...['f', 'd', 'wide'].map((name) => typed(name, 'double')),
    ...['n', 'u'].map((name) => typed(name, 'integer')),
    typed('ok', 'boolean'),
    typed('id', 'string'),
    property('at', `sc:schema ( ${typed('x', 'long')} )`),
    property('map', `sc:schema ( ${typed('k', 'long')} )`),
    property('list', 'sc:items [ sc:items [ sc:runtimeType xsd:long ] ]'),
  ].join('')
  const schema = raw
    .replace(/sc:timeZone "[^"]+"/, '')
    .replace('"ms" ;', '"ms" ; sc:functionality sc:Timestamp ;')
  const { root } = folderWith({
    'model.ttl':
      PREFIXES + model({ protocol: 'a sc:File ; sc:path "*.parquet"', format: 'a sc:Parquet', raw, schema }),
  })
  python(
    root,
    `N = 3000
def column(first, kind): return pa.array([first if i % 3 else None for i in range(N)], kind)
table = pa.table({
  'ms': pa.array([-1] * N, pa.timestamp('ms', 'UTC')),
  's': column(-1, pa.timestamp('s', 'UTC')), 'us': column(-1, pa.timestamp('us', 'Asia/Tokyo')),
  'ns': column(1700000000123456789, pa.timestamp('ns', 'UTC')), 'day': column(dt.date(1960, 2, 29), pa.date32()),
  'local': column(dt.datetime(2026, 7, 1, 12), pa.timestamp('us')),
  'f': column(21.3, pa.float32()), 'd': column(decimal.Decimal('-0.07'), pa.decimal128(9, 2)),
  'wide': column(decimal.Decimal('1234.5678'), pa.decimal128(38, 20)),
  'n': column(-2**63 + 1, pa.int64()), 'u': column(2**64 - 1, pa.uint64()), 'ok': column(True, pa.bool_()),
  'id': pa.array([f'k{i}' for i in range(N)]), 'at': column({'x': 1}, pa.struct([('x', pa.int16())])),
  'map': column([('k', 2)], pa.map_(pa.string(), pa.int32())),
  'list': column([[1, None], [], None, [3]], pa.list_(pa.list_(pa.int64()))),
})
for codec in ['none', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4']:
  for version in ['1.0', '2.0']:
    pq.write_table(table, f'a-{codec}-{version}.parquet', compression=codec, data_page_version=version,
      use_dictionary=version == '1.0', data_page_size=500, write_batch_size=100, row_group_size=1700)
table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet('b.parquet')
for version in ['v1', 'v2']: duckdb.sql(f"COPY (FROM 'a-none-1.0.parquet') TO 'c-{version}.parquet' (PARQUET_VERSION {version})")
shifted = table.set_column(5, 'local', column(dt.datetime(2026, 7, 1, 10), pa.timestamp('us')))
pq.write_table(shifted, 'd.parquet', use_deprecated_int96_timestamps=True, store_decimal_as_integer=True)`,
  )
  const lines = (await succeed(root, 'run', 'model.ttl')).trim().split('\n')
  const full = (id) =>
    `{"s":"1969-12-31T23:59:59.000Z","ms":"1969-12-31T23:59:59.999Z","us":"1969-12-31T23:59:59.999Z","ns":"2023-11-14T22:13:20.123Z","day":"1960-02-29T00:00:00.000Z","local":"2026-07-01T10:00:00.000Z","f":21.3,"d":-0.07,"wide":1234.5678,"n":-9223372036854775807,"u":18446744073709551615,"ok":true,"id":"${id}","at":{"x":1},"map":{"k":2},"list":[[1,null],[],null,[3]]}`
  const empty = (id) =>
    `{"s":null,"ms":"1969-12-31T23:59:59.999Z","us":null,"ns":null,"day":null,"local":null,"f":null,"d":null,"wide":null,"n":null,"u":null,"ok":null,"id":"${id}","at":{"x":null},"map":{"k":null},"list":null}`
  expect(lines).toHaveLength(16 * 3000)
  for (const [i, line] of lines.entries())
    expect(line, `line ${i}`).toBe((i % 3 ? full : empty)(`k${i % 3000}`))
})

test('lists of fixed length and values of no stated type reach pyarrow', async () => {
  const packed = (name, ...parts) =>
    property(name, `sc:elements ( ${parts.map((from) => `[ sc:from "${from}" ]`).join(' ')} )`)
  const raw = RAW_TIME + typed('x', 'double') + typed('y', 'double') + typed('id', 'string') + property('any')
  const schema = TIME + packed('point', 'x', 'y') + packed('mixed', 'id', 'x') + property('any')
  const { root } = folderWith({
    'model.ttl': PREFIXES + model({ format: 'a sc:Json', raw, schema }),
    in: '{"t":1,"x":1.5,"y":null,"id":"a","any":"7"}\n{"t":2,"x":null,"y":2,"id":null,"any":7}\n',
  })
  await succeed(root, 'run', 'model.ttl', '--sink', 'out.parquet')
  expect(JSON.parse(python(root, `show(pq.read_table('out.parquet').to_pylist())`))).toMatchObject([
    { point: [1.5, null], mixed: { _0: 'a', _1: 1.5 }, any: '"7"' },
    { point: [null, 2], mixed: { _0: null, _1: null }, any: '7' },
  ])
})

test('events that come one by one make one row group', async () => {
  const sensor = 'sc:sink [ a sc:File ; sc:path "out.parquet" ]'
  const { root } = folderWith({ 'model.ttl': PREFIXES + model({ kind: 'DataStream', sensor }) })
  const adapter = startCli(['run', 'model.ttl', '--input', '-'], { cwd: root })
  adapter.child.stdin.write('t,id,v\n')
  await expect.poll(() => adapter.child.stdin.write('0,a,0\n') && filesIn(root).length).toBe(2)
  for (let i = 1; i <= 50; i++) await sleep(5).then(() => adapter.child.stdin.write(`${i},a,1\n`))
  adapter.child.stdin.end()
  expect((await adapter.exited).status).toBe(0)
  const code = `show([pq.read_metadata('out.parquet').num_row_groups, pd.read_parquet('out.parquet').v.sum()])`
  expect(JSON.parse(python(root, code))).toEqual([1, 50])
})

test('through 20 kills each event is once in Parquet and in split CSV, and no file is ever half', async () => {
  const sensor = `sc:sink [ a sc:File ; sc:path "out/{id}/{timestamp:yyyy-MM-dd}.parquet" ; sc:rollAfter "PT0.1S" ],
    [ a sc:File ; sc:path "csv/{id}/{timestamp:yyyy-MM-dd}.csv" ; sc:format [ a sc:Csv ] ]`
  const protocol = 'a sc:File ; sc:path "in" ; sc:interval "PT0.01S"'
  const { root, at } = folderWith({
    'model.ttl': PREFIXES + model({ kind: 'DataStream', protocol, sensor }),
    in: 't,id,v\n',
  })
  const begin = () => startCli(['run', 'model.ttl', '--state', 'state'], { cwd: root })
  const finished = () => filesIn(at('out')).filter((name) => name.endsWith('.parquet'))
  const counts = new Map()
  function countRows() {
    for (const name of finished())
      if (!counts.has(name)) counts.set(name, parquetRecords(at(`out/${name}`)).length)
    return [...counts.values()].reduce((sum, count) => sum + count, 0)
  }
  let sent = 0
  async function send() {
    const rows = Array.from({ length: 50 }, () => `${sent * 20_000},k${sent % 5},${sent++}\n`)
    fs.appendFileSync(at('in'), rows.join(''))
    countRows()
    await sleep(10)
  }
  for (let kill = 0; kill < 20; kill++) {
    const [adapter, before] = [begin(), countRows()]
    while (countRows() === before && adapter.child.exitCode === null) await send()
    for (let more = (kill * 7) % 13; more > 0; more--) await send()
    adapter.child.kill('SIGKILL')
    expect((await adapter.exited).status, adapter.stderr).toBe(null)
    expect(adapter.stderr).not.toContain('does not know of')
  }
  const last = begin()
  await send()
  await expect.poll(countRows, { timeout: 60_000 }).toBeGreaterThanOrEqual(sent)
  last.child.kill('SIGTERM')
  expect((await last.exited).status, last.stderr).toBe(0)
  expect(filesIn(at('out'))).toEqual(finished())
  const found = python(
    root,
    `for files in ['out/*/*.parquet', 'csv/*/*.csv']:
  show(duckdb.sql(f"SELECT count(*), count(DISTINCT v), max(v)::INT + 1 FROM '{files}'").fetchall()[0])
show(pq.read_table('out').num_rows)`,
  )
  expect(jsonLines(found)).toEqual([[sent, sent, sent], [sent, sent, sent], sent])
}, 240_000)

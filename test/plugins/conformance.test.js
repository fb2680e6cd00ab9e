// Our own formats and adapters run the suites that plugins do. Kafka's are among the system tests.
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import { Aedes } from 'aedes'
import { parquetWriteBuffer } from 'hyparquet-writer'
import mqtt from 'mqtt'
import { describe, expect, onTestFinished, test } from 'vitest'
import { freePort } from '../../scripts/services/service.mjs'
import { agentSuite, formatSuite, sinkSuite, sourceSuite } from '../../src/conformance/index.ts'
import { container, record } from '../formats/support/avro.js'
import { workbook } from '../formats/support/workbook.js'
import { listening } from '../server/support.js'
import { folderWith } from '../support/folder.js'
import { KEY, model, property, TIME } from '../support/models.js'
import { PLUGIN_PREFIX, probe } from './support.js'
import { database, INDEX, indexedFile, typed } from './typed.js'

const holds = (title, cases) => describe(title, () => test.each(cases)('$name', ({ run }) => run()))

const records = [
  { n: 'Süd', v: 1.5 },
  { n: 'Ost', v: -2 },
]
const schema = property('n', 'sc:runtimeType xsd:string') + property('v', 'sc:runtimeType xsd:double')
const columnData = ['n', 'v'].map((name) => ({ name, data: records.map((each) => each[name]) }))
for (const [format, sample] of [
  ['a sc:Csv', 'n,v\nSüd,1.5\n"Ost",-2\n'],
  ['a sc:Json', JSON.stringify(records)],
  ['a sc:SenML', JSON.stringify(records)],
  ['a sc:Xml ; sc:records ( "all" "r" )', '<all><r><n>Süd</n><v>1.5</v></r><r><n>Ost</n><v>-2</v></r></all>'],
  ['a sc:Avro', container(record({ n: 'string', v: 'double' }), [records])],
  ['a sc:Parquet', Buffer.from(parquetWriteBuffer({ columnData }))],
  ['a sc:Xlsx', workbook({ one: [['n', 'v'], ...records.map(Object.values)] })],
])
  holds(
    format,
    formatSuite({
      format,
      schema,
      sample,
      records,
      sinkFormat: /Csv|Json|Avro/.test(format) ? format : undefined,
    }),
  )
holds(
  'a sc:Text',
  formatSuite({
    format: 'a sc:Text',
    schema: property('value', 'sc:runtimeType xsd:double'),
    sample: '21.5',
    records: [{ value: 21.5 }],
  }),
)
holds(
  'a sc:Binary',
  formatSuite({
    format: 'a sc:Binary',
    schema:
      property('n', 'sc:binaryType "string" ; sc:size 4') +
      property('v', 'sc:byteOffset 4 ; sc:binaryType "float32"'),
    sample: Buffer.from('53c3bc643fc00000', 'hex'),
    records: [records[0]],
  }),
)

async function brokerWithClient() {
  const broker = await Aedes.createBroker()
  const server = net.createServer({ noDelay: true }, broker.handle).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `mqtt://127.0.0.1:${server.address().port}`
  const client = await mqtt.connectAsync(url)
  onTestFinished(() => client.end(true) && broker.close(() => server.close()))
  return { client, terms: `a sc:Mqtt ; sc:url "${url}" ; sc:topic "t"` }
}

const SOURCES = {
  File() {
    const file = folderWith({ in: '' }).at('in')
    return {
      protocol: `a sc:File ; sc:path "${file}" ; sc:interval "PT0.02S"`,
      send: (texts) => fs.appendFileSync(file, `${texts.join('\n')}\n`),
    }
  },
  async Mqtt() {
    const { client, terms } = await brokerWithClient()
    const send = async (texts) => {
      for (const text of texts) await client.publishAsync('t', text, { qos: 1 })
    }
    return { protocol: terms, send }
  },
  async HttpPush() {
    const url = `http://127.0.0.1:${await freePort()}/`
    return {
      protocol: `a sc:HttpPush ; sc:url "${url}" ; sc:token "t"`,
      send: (texts) =>
        fetch(`${url}?token=t`, { method: 'POST', body: texts.join('\n'), headers: { connection: 'close' } }),
    }
  },
  async HttpPoll() {
    const waiting = []
    const host = await listening((_, response) => response.end(`[${waiting.splice(0)}]`))
    return {
      protocol: `a sc:HttpPoll ; sc:url "http://${host}/" ; sc:interval "PT0.02S"`,
      send: (texts) => waiting.push(...texts),
    }
  },
}
for (const [name, open] of Object.entries(SOURCES))
  holds(
    `the source ${name}`,
    sourceSuite({ open, keepsBacklog: name !== 'HttpPush', isExact: name !== 'Mqtt' }),
  )

function fileReceiver() {
  const folder = folderWith()
  return {
    sink: `a sc:File ; sc:path "${folder.at('out')}"`,
    received: () => folder.read('out').split('\n').filter(Boolean),
  }
}

async function mqttReceiver() {
  const { client, terms } = await brokerWithClient()
  const texts = []
  await client.on('message', (_, payload) => texts.push(`${payload}`)).subscribeAsync('t', { qos: 1 })
  return { sink: terms, received: () => texts }
}
holds('the sink File', sinkSuite({ open: fileReceiver, isExact: true }))
holds('the sink Mqtt', sinkSuite({ open: mqttReceiver }))

function rowSinkSuite(options) {
  const table = database(options)
  const open = () => {
    table.clear()
    return {
      sink: 'a p:Table ; p:server "tbl://here"',
      received: () => table.rows.map((row) => JSON.stringify(row)),
    }
  }
  return sinkSuite({ plugins: [typed(table)], prefixes: PLUGIN_PREFIX, open, isExact: true })
}
holds('a sink of rows', rowSinkSuite())

const footerSuite = (format) =>
  formatSuite({
    plugins: [typed(database(), format)],
    prefixes: PLUGIN_PREFIX,
    format: 'a p:Indexed',
    sinkFormat: 'a p:Indexed',
    schema,
    sample: indexedFile(records),
    records,
  })
holds('a format with a footer', footerSuite())

test("an agent's model needs no variable of its protocol, and may look values up", async () => {
  const table = `:sites a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "${folderWith({ in: 'id,site\na,north\n' }).at('in')}" ] ;
    sc:format [ a sc:Csv ] ; sc:schema ( ${property('id') + property('site')} ) .`
  const site = property('site', 'sc:lookup [ sc:table :sites ; sc:on "id" ; sc:take "site" ]')
  for (const protocol of [
    'a sc:File ; sc:path "unread"',
    'a sc:HttpPush ; sc:url "${UNSET}" ; sc:token "${UNSET}"',
  ]) {
    const terms = { kind: 'DataStream', protocol, format: 'a sc:Json', sensor: 'sc:agent [ a p:Step ]' }
    const cases = agentSuite({
      plugins: [probe()],
      prefixes: `${PLUGIN_PREFIX} @prefix : <urn:test:> .`,
      model: model({ ...terms, schema: TIME + KEY + site + property('total') }) + table,
      messages: ['{"t":1,"id":"a"}', '{"t":2,"id":"a"}'],
      events: [1, 2].map((n) => ({ timestamp: n, id: 'a', site: 'north', total: n })),
    })
    for (const { run } of cases) await expect(run()).resolves.toBeUndefined()
  }
})

describe('the suites find', () => {
  const failures = async (cases) => {
    const results = await Promise.allSettled(cases.map(({ run }) => run()))
    return cases.filter((_, i) => results[i].status === 'rejected').map(({ name }) => name)
  }

  test('an agent that keeps its state outside', async () => {
    const totals = new WeakMap()
    const onEvent = (event, { wakeAt: _, settings }) => ({
      ...event,
      v: totals.set(settings, (totals.get(settings) ?? 0) + 1).get(settings),
    })
    const subject = {
      plugins: [probe({ agent: { onEvent } })],
      prefixes: `${PLUGIN_PREFIX} @prefix : <urn:test:> .`,
      model: model({ kind: 'DataStream', format: 'a sc:Json', sensor: 'sc:agent [ a p:Step ]' }),
      messages: ['{"t":1,"id":"a"}', '{"t":2,"id":"a"}'],
      events: [1, 2].map((v) => ({ timestamp: v, id: 'a', v })),
    }
    expect(await failures(agentSuite(subject))).toEqual([expect.stringContaining('restart')])
  })

  test('a sink of rows that takes no notice of the sequence', async () => {
    for (const each of rowSinkSuite({ isExact: false }))
      expect(await failures([each])).toHaveLength(each.name.includes('lost answer') ? 1 : 0)
  })

  test('a footer that forgets the parts of an earlier run', async () => {
    const footer = { ...INDEX, add: (_, part) => INDEX.add(undefined, part) }
    expect(await failures(footerSuite({ footer }))).toEqual([expect.stringContaining('two runs')])
  })

  test('a format that takes each chunk for a message', async () => {
    const write = (rows) => (bytes) => {
      if (bytes.length === 0) return
      rows.start(1, bytes.toString())
      rows.set(0, bytes.toString())
    }
    const format = {
      create: async (_settings, _fields, rows) => ({ open: () => ({ write: write(rows), end() {} }) }),
    }
    const subject = {
      plugins: [probe({ format })],
      prefixes: PLUGIN_PREFIX,
      format: 'a p:Bytes',
      schema: property('n'),
      sample: 'abc',
      records: [{ n: 'abc' }],
    }
    expect(await failures(formatSuite(subject))).toEqual([
      expect.stringContaining('cut'),
      expect.stringContaining('at once'),
    ])
  })
})

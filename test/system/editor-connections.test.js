// Brokers and databases are reached from the forms, with TLS and logins, and a wrong address is explained.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { text } from 'node:stream/consumers'
import { expect, inject, onTestFinished, test } from 'vitest'
import { startInfluxdb } from '../../scripts/services/influxdb.mjs'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { startPostgres } from '../../scripts/services/postgres.mjs'
import { freePort } from '../../scripts/services/service.mjs'
import { listening, served } from '../server/support.js'
import { openPage, snap } from './support/browser.js'
import { makeCertificates } from './support/certificates.js'
import { field, pickUnit, press, sees, startAdapter, step, tableOf, textbox } from './support/editor.js'
import { consume } from './support/kcat.js'
import { newTopics, produce } from './support/topics.js'

const kafka = inject('kafka')
const ALLOWED = { allowHost: ['127.0.0.1'] }
const choose = (page, name) => page.getByRole('radio', { name }).check()

test('a closed port, and a port of another protocol, are explained for each protocol', async () => {
  const closed = `127.0.0.1:${await freePort()}`
  const web = await listening((_, response) => response.end())
  const broker = `127.0.0.1:${inject('mosquitto').port}`
  const page = await openPage((await served({}, ALLOWED)).link)
  await startAdapter(page, 'plant')
  const nothingListens = `othing is listening at ${closed}. Check the host and the port`
  const otherProtocol = 'Check that the port is for this protocol'
  for (const [protocol, url, words] of [
    [/^HTTP poll/, `http://${closed}`, nothingListens],
    [/^HTTP poll/, `http://${broker}`, otherProtocol],
    [/^HTTP poll/, `https://${web}`, 'does not speak TLS at this port'],
    [/^MQTT/, `mqtt://${closed}`, nothingListens],
    [/^MQTT/, `mqtt://${web}`, otherProtocol],
    [/^Kafka/, `kafka://${closed}`, nothingListens],
    [/^Kafka/, `kafka://${web}`, otherProtocol],
    [/^OPC UA/, `opc.tcp://${closed}`, nothingListens],
  ]) {
    await choose(page, protocol)
    await textbox(page, 'URL').fill(url)
    if (/^(mqtt|kafka)/.test(url)) await textbox(page, 'Topic').fill('t')
    await press(page, 'Take a sample')
    const shown = await page.getByRole('alert').textContent()
    expect.soft(shown).toContain(words)
    expect.soft(shown).not.toMatch(/\bE[A-Z]{4,}|sc:/)
  }
})

test('a broker with its own authority and a login is read, and published to Kafka', async () => {
  const { at } = makeCertificates()
  execFileSync('mosquitto_passwd', ['-c', '-b', at('users'), 'edge', 'right-word'])
  const broker = await startMosquitto({
    config: [
      `password_file ${at('users')}`,
      `cafile ${at('ca.pem')}`,
      `certfile ${at('server.pem')}`,
      `keyfile ${at('server.key')}`,
    ],
  })
  onTestFinished(broker.remove)
  const login = `-h 127.0.0.1 -p ${broker.port} --cafile ${at('ca.pem')} -u edge -P right-word`
  execFileSync('mosquitto_pub', `${login} -q 1 -r -t tank -m {"level":4.5}`.split(' '))
  const [topic] = await newTopics(kafka, 1)
  const server = await served({}, { ...ALLOWED, allowEnv: ['WORD'], environment: { WORD: 'right-word' } })
  const page = await openPage(server.link)
  async function isRefused(words) {
    await press(page, 'Take a sample')
    await sees(page.getByRole('alert'), words)
  }
  await startAdapter(page, 'tank')
  await choose(page, /^MQTT/)
  await textbox(page, 'URL').fill(`mqtts://127.0.0.1:${broker.port}`)
  await textbox(page, 'Topic').fill('tank')
  await isRefused('“CA file”')
  await field(page, 'CA file: upload a file').setInputFiles(at('ca.pem'))
  await expect.poll(() => field(page, 'CA file').inputValue()).toBe('data/ca.pem')
  await field(page, 'Username').fill('edge')
  await field(page, 'Password').fill('wrong-word')
  await sees(page, 'It is saved in the model file as typed')
  await isRefused('“Password”')
  await snap(page, 'login')
  await field(page, 'Password').fill('${OTHER}')
  await isRefused('Ask whoever runs this server to allow that')
  await field(page, 'Password').fill('${WORD}')
  await press(page, 'Take a sample')
  await sees(page, 'Is this what arrives?')

  await step(page, 'Publish')
  await field(page, 'Sink').selectOption({ label: 'Kafka' })
  await textbox(page, 'URL').fill(kafka.url)
  await textbox(page, 'Topic').fill(topic)
  await press(page, 'Save and start')
  await expect.poll(async () => JSON.stringify(await consume(kafka, topic))).toMatch(/level\W+4\.5/)
  expect(server.folder.read('tank.ttl')).not.toContain('-word')
})

test('a Kafka topic goes to PostgreSQL, InfluxDB, a web service and Parquet', async () => {
  const [[topic], postgres, influx] = await Promise.all([
    newTopics(kafka, 1),
    startPostgres(),
    startInfluxdb(),
  ])
  onTestFinished(() => Promise.all([postgres.remove(), influx.remove()]))
  await produce(kafka, topic, [{ id: 'w1', heat: 212 }])
  const posted = []
  const service = await listening(async (request, response) => {
    posted.push(`${request.headers.authorization} ${await text(request)}`)
    response.end()
  })
  const server = await served({}, ALLOWED)
  const page = await openPage(server.link)
  await startAdapter(page, 'wells')
  await choose(page, /^Kafka/)
  await textbox(page, 'URL').fill(kafka.url)
  await textbox(page, 'Topic').fill(topic)
  await press(page, 'Take a sample')
  await pickUnit(page, 'Unit that heat arrives in', 'fahrenheit', '°F')
  await press(page, 'Next')
  await pickUnit(page, 'Unit of heat', 'celsius', '°C')
  await expect.poll(async () => (await tableOf(page))[1]).toMatch(/w1 \| 100$/)
  await press(page, 'Next')

  const sink = page.locator('.panel > fieldset > .fields > .field > .nested').last()
  async function addSink(label, url) {
    await press(page, 'Add another sink')
    await field(sink, 'Further sink').selectOption({ label })
    await textbox(sink, label === 'File' ? 'Path' : 'URL').fill(url)
  }
  await field(page, 'Sink').selectOption({ label: 'Postgres' })
  await textbox(sink, 'URL').fill(`postgres://127.0.0.1:${postgres.port}/postgres`)
  await field(sink, 'Username').fill('plant')
  await field(sink, 'Password').fill('secret-word')
  await addSink('Influx', influx.url)
  await addSink('File', 'out/wells.parquet')
  await addSink('HTTP post', `http://${service}/`)
  await field(sink, 'Login').selectOption({ label: 'Bearer' })
  await sink.getByLabel(/^Token/).fill('key')
  await snap(page, 'sinks')
  await press(page, 'Save and start')

  await expect.poll(() => posted[0]).toMatch(/^Bearer key .*"heat":100/)
  const rows = () =>
    execFileSync(postgres.psql, [postgres.url, '-Atc', 'SELECT id, heat FROM wells'], { stdio: 'pipe' })
  await expect.poll(() => `${rows()}`).toBe('w1|100\n')
  const points = async () => (await fetch(`${influx.origin}/query?db=plant&q=SELECT heat FROM wells`)).text()
  await expect.poll(points).toContain(',100]')
  await press(page, 'Stop')
  await expect
    .poll(() => fs.readdirSync(server.folder.at('out')))
    .toContainEqual(expect.stringMatching(/^wells.*\.parquet$/))
})

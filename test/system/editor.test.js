import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { expect, inject, onTestFinished, test } from 'vitest'
import { probe } from '../plugins/support.js'
import { FOLLOWED, listening, modelFile, served } from '../server/support.js'
import { jsonLines } from '../support/folder.js'
import { KEY, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { openPage, snap } from './support/browser.js'
import { field, pickUnit, press, region } from './support/editor.js'

const mosquitto = inject('mosquitto')
const ALLOWED = { allowHost: ['127.0.0.1'] }

async function publishToBroker(page, topic) {
  await field(page, 'Sink').selectOption({ label: 'MQTT' })
  await page.getByRole('textbox', { name: 'URL' }).fill(mosquitto.url)
  await page.getByLabel('Topic').fill(topic)
}

/** What an independent subscriber receives, once it has subscribed. */
async function subscribe(topic) {
  const subscriber = spawn('stdbuf', [
    '-oL',
    'mosquitto_sub',
    '-h',
    '127.0.0.1',
    '-p',
    mosquitto.port,
    '-q',
    '1',
    '-d',
    '-t',
    topic,
  ])
  onTestFinished(() => subscriber.kill())
  let output = ''
  subscriber.stdout.setEncoding('utf8').on('data', (text) => {
    output += text
  })
  await expect.poll(() => output).toContain('Subscribed')
  return () => jsonLines(output.match(/^\{.*\}$/gm)?.join('\n') ?? '')
}

test("the paper's oil rig is made by clicks, from a REST URL to events in a broker", async () => {
  const readings = [212, 215.6, 731.3, 210.2, 219.2, 213.8]
  const host = await listening((_, response) => {
    const now = Date.now()
    const records = readings.map((temp_f, i) => ({
      time: new Date(now - 600 + 100 * i).toISOString(),
      id: `w${1 + (i % 2)}`,
      temp_f,
      lat: 56.51,
      lon: 3.21,
      debug: 'ok',
    }))
    response.end(JSON.stringify(records))
  })
  const server = await served({}, ALLOWED)
  const received = await subscribe('editor/rig')
  const page = await openPage(server.link)
  await page.getByText('No adapters yet').waitFor()
  await snap(page, '0-empty')
  await page.getByRole('link', { name: 'New adapter' }).click()
  await field(page, 'Name').fill('wellhead')
  await snap(page, '1-kind')
  await press(page, 'Next')

  await page.getByRole('textbox', { name: 'URL' }).fill(`http://${host}/probe`)
  await page.getByLabel('Interval').fill('1')
  await snap(page, '2-source')
  await press(page, 'Take a sample')
  await pickUnit(page, 'Unit that temp_f arrives in', 'fahrenheit', '°F')
  await region(page, 'Arrives').getByText('731.3').waitFor()
  await snap(page, '3-sample')
  await press(page, 'Next')

  await field(page, 'Name of temp_f').fill('temperature')
  await field(page, 'Unit of temperature').fill('metre')
  await page.getByText('Nothing like that converts from °F').waitFor()
  await pickUnit(page, 'Unit of temperature', 'celsius', '°C')
  await field(page, 'Max of temperature').fill('350')
  await field(page, 'Role of id').selectOption({ label: 'Key' })
  await press(page, 'Drop debug')
  for (const name of ['lat', 'lon']) {
    await press(page, `More about ${name}`)
    await field(page, 'Nest under').fill('position')
    await field(page, 'Nest under').press('Enter')
    await press(page, `More about ${name}`)
  }
  await page.getByRole('columnheader', { name: 'position.lon' }).waitFor()
  await region(page, 'Dropped').getByText('above the maximum 350').waitFor()
  await snap(page, '4-sensor')
  await press(page, 'Show as JSON')
  await region(page, 'Published')
    .getByText('"temperature":100, "position":{"lat":56.51, "lon":3.21}}')
    .waitFor()
  await press(page, 'Pipeline')
  await page.getByText('temperature: °F → °C').waitFor()
  await press(page, 'Next')

  await publishToBroker(page, 'editor/rig')
  await page.getByText(`to ${mosquitto.url}/editor/rig`).waitFor()
  await snap(page, '5-publish')
  await press(page, 'Save and start')
  await expect.poll(() => received().length).toBeGreaterThan(15)
  expect(received()[0]).toEqual({
    timestamp: expect.any(Number),
    id: 'w1',
    temperature: 100,
    position: { lat: 56.51, lon: 3.21 },
  })
  expect(
    received()
      .slice(0, 5)
      .map(({ temperature }) => temperature),
  ).toEqual([100, 102, 99, 104, 101])
  await page.locator('figcaption', { hasText: 'temperature in °C' }).waitFor()
  await region(page, 'Dead letters').getByText('above the maximum 350').first().waitFor()
  await snap(page, '6-running')
  await page.getByRole('link', { name: 'streamconnect' }).click()
  await page.getByText('events/s').waitFor()
  await snap(page, '7-overview')
})

test('an uploaded awkward CSV file is windowed and replayed into a broker, on a narrow dark screen', async () => {
  const csv =
    'Kesselhaus Süd\r\n\r\nDatum;Uhrzeit;Temp (°F)\r\n13.03.2026;10:00;212,0\r\n13.03.2026;10:30;32,0\r\n\r\n13.03.2026;11:00;98,6\r\n14.03.2026;11:00;50,5\r\n'
  const server = await served({}, ALLOWED)
  const received = await subscribe('editor/boiler')
  const page = await openPage(server.link, { viewport: { width: 390, height: 840 }, colorScheme: 'dark' })
  const expectToFit = async (name) => {
    await snap(page, name)
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390)
  }
  await page.getByRole('link', { name: 'New adapter' }).click()
  await page.getByText('Data set', { exact: true }).click()
  await field(page, 'Name').fill('boiler')
  await press(page, 'Next')
  await page
    .locator('#upload')
    .setInputFiles({ name: 'export.csv', mimeType: 'text/csv', buffer: Buffer.from(csv, 'latin1') })
  await expectToFit('narrow-2-source')
  await press(page, 'Take a sample')

  await page.locator('.notice', { hasText: /could not settle.*zone/is }).waitFor()
  await field(page, 'Zone of the times').fill('Europe/Berlin')
  await expectToFit('narrow-3-doubts')
  await press(page, 'Guess again')
  await region(page, 'Published').getByText('2026-03-13 09:00:00').waitFor()
  await press(page, 'Back')
  expect(await page.locator('#upload').inputValue()).toContain('export.csv')
  await press(page, 'Next')
  await expectToFit('narrow-3-sample')
  await press(page, 'Next')
  await page.getByLabel(/^Name of Temp/).fill('temperature')
  await pickUnit(page, 'Unit of temperature', '°C', '°C')
  await field(page, 'Window').selectOption({ label: 'Tumbling' })
  await page.getByLabel('Unit of time').first().selectOption({ label: 'hours' })
  await page.getByLabel('Size').fill('1')
  await field(page, 'Mean').check()
  await region(page, 'Published').getByRole('cell', { name: '50', exact: true }).waitFor()
  await expectToFit('narrow-4-sensor')
  await press(page, 'Next')
  await publishToBroker(page, 'editor/boiler')
  await press(page, 'Save')

  await page.getByLabel('Until (UTC)').fill('2026-03-14T00:00')
  await press(page, 'Publish to the sinks')
  await expect
    .poll(received)
    .toMatchObject([
      { temperature: { mean: 50 }, window: { start: Date.parse('2026-03-13T09:00Z') } },
      { temperature: { mean: 37 } },
    ])
  await page.locator('figcaption').waitFor()
  await expectToFit('narrow-6-replay')
})

test('a running model is edited by keyboard, after a warning about its comments, and loses no statement', async () => {
  const raw = RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:DEG_F')
  const text = `${modelFile('tank', { ...FOLLOWED, raw, sink: 'a sc:File ; sc:path "out"' })}# Ask before changing.\n:tank rdfs:label "Tank 4"@en .\n`
  const server = await served({ 'tank.ttl': text, in: 't,id,v\n1,a,212\n' })
  const page = await openPage(server.link)
  await page.getByRole('link', { name: 'tank' }).press('Enter')
  await page.getByRole('link', { name: 'Edit' }).press('Enter')
  await page.getByText('its comments are lost').waitFor()
  expect(await field(page, 'Max of v').isDisabled()).toBe(true)

  await page.getByRole('button', { name: 'Turtle' }).press('Enter')
  await field(page, 'The model in Turtle').press('Control+End')
  await page.keyboard.type(':tank sc:tolerence 1 .')
  await page.getByText('Did you mean sc:tolerance?').waitFor()
  expect(await page.locator('.cm-lintRange-error').allTextContents()).toEqual(['sc:tolerence'])
  await snap(page, '8-turtle')
  await page.keyboard.press('Shift+Home')
  await page.keyboard.press('Delete')
  await page.getByText('Did you mean sc:tolerance?').waitFor({ state: 'detached' })

  await page.getByRole('button', { name: 'Use the forms anyway' }).press('Enter')
  await field(page, 'Unit of v').focus()
  await page.keyboard.type('kelvin')
  await page.getByRole('option', { name: 'K kelvin', selected: true }).waitFor()
  await page.keyboard.press('Enter')
  await page.getByText('unit:K').waitFor()
  await page.getByRole('button', { name: 'Save and apply' }).press('Enter')
  await page.getByRole('heading', { name: 'tank running' }).waitFor()
  fs.appendFileSync(server.folder.at('in'), '2,a,32\n')
  await expect.poll(() => jsonLines(server.folder.read('out')).map(({ v }) => v)).toEqual([212, 273.15])
  expect(server.folder.read('tank.ttl')).toContain('rdfs:label "Tank 4"@en')
})

test('a shared property is renamed for one sensor alone, and a join offers what each source has', async () => {
  const schema = `${TIME + KEY} :shared`
  const raw = RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:K')
  const text = `${modelFile('a', { raw, schema })} :shared sc:runtimeName "v" .
    :b sc:source :aRaw ; sc:schema ( ${schema} ) .
    :both sc:source :a, :b ; sc:combine [ a sc:Join ; sc:within "PT1S" ] ; sc:schema ( [ sc:runtimeName "id" ; sc:functionality sc:Key ] ) .`
  const server = await served({ 'a.ttl': text, in: 't,id,v\n1,a,7\n' })
  const page = await openPage(server.link)
  await page.getByRole('link', { name: 'b', exact: true }).click()
  await page.getByRole('link', { name: 'Edit' }).click()
  await page.getByText('Other sensors share this property').waitFor()
  await snap(page, 'shared')
  await field(page, 'Name of v').press('End')
  await page.keyboard.type('olts')
  await field(page, 'Sensor in this file').selectOption('both')
  await field(page, 'Name of id').fill('device')
  await press(page, 'Publish a / v')
  await press(page, 'Publish b / volts')
  await field(page, 'Unit of volts').fill('metre')
  await page.getByText('Nothing like that converts from K').waitFor()
  await snap(page, 'join')
  await page.keyboard.press('Escape')
  await press(page, 'Save and apply')
  await page.getByRole('heading', { name: 'b ready' }).waitFor()
  expect(await server.json('/api/sensors/both/replay')).toEqual({ timestamp: 1, device: 'a', v: 7, volts: 7 })
})

test('the items of a list are given a unit and converted', async () => {
  const server = await served({
    'a.ttl': modelFile('a', {
      format: 'a sc:Json',
      raw: RAW_TIME + RAW_KEY + property('v', 'sc:items [ sc:runtimeType xsd:double ]'),
    }),
    in: '{"t":1,"id":"a","v":[32,212]}',
  })
  const page = await openPage(server.link)
  await page.getByRole('link', { name: 'a', exact: true }).click()
  await page.getByRole('link', { name: 'Edit' }).click()
  await press(page, 'Sample')
  await pickUnit(page, 'Unit that v arrives in', 'fahrenheit', '°F')
  await page.getByRole('button', { name: 'Sensor' }).click()
  await pickUnit(page, 'Unit of v', 'celsius', '°C')
  await region(page, 'Published').getByText('[0, 100]').waitFor()
})

test('markup in names and values shows as text', async () => {
  const markup = '<img src=x onerror=alert(1)>'
  const terms = { ...FOLLOWED, sensor: `sc:name "${markup}"`, v: 'sc:maxValue 5' }
  const text = modelFile('a', terms).replaceAll('"v"', `"<b>v</b>"`)
  const server = await served({ 'a.ttl': text, in: `t,id,<b>v</b>\n1,${markup},9\n` })
  const page = await openPage(server.link)
  const expectOnlyText = async () => expect(await page.locator('main img, main b').count()).toBe(0)
  const watching = page.waitForResponse(/recent/)
  await page.getByRole('link', { name: markup }).click()
  await region(page, 'Dead letters').getByText(`1,${markup},9`).waitFor()
  await watching
  fs.appendFileSync(server.folder.at('in'), `2,${markup},1\n`)
  await page.locator('.u-legend').getByText(markup).waitFor()
  await expectOnlyText()
  await page.getByRole('link', { name: 'Edit' }).click()
  await region(page, 'Arrives').getByText(`1,${markup},9`).waitFor()
  await expectOnlyText()
})

test('without its token the page asks for it, and says when the server is away', async () => {
  const server = await served({}, { token: '100%{sure}' })
  const page = await openPage(server.url)
  await field(page, 'Token').fill('wrong')
  await press(page, 'Open')
  await page.getByText("That is not this server's token").waitFor()
  await snap(page, '9-token')
  await field(page, 'Token').fill('100%{sure}')
  await press(page, 'Open')
  await page.getByText('No adapters yet').waitFor()
  await server.close()
  await page.getByText('The server does not answer').waitFor()
})

test("a formula, a map, a calendar window and a plugin's agent are made in the forms", async () => {
  const raw = RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:V') + property('state')
  const schema = TIME + KEY + property('v') + property('state')
  const files = { 'rig.ttl': modelFile('rig', { raw, schema }), in: 't,id,v,state\n1000,a,230,1\n' }
  const server = await served(files, { plugins: [probe()] })
  const page = await openPage(server.link)
  await page.locator('.card a').first().click()
  await page.getByRole('link', { name: 'Edit' }).click()
  const shows = (text) => region(page, 'Published').getByText(text).waitFor()
  await press(page, 'Show as JSON')

  await press(page, '+ A computed value')
  await field(page, 'Formula of computed').fill('v + 1')
  await page
    .getByText(/The number has no unit/)
    .first()
    .waitFor()
  await field(page, 'Formula of computed').fill('v * 2')
  await pickUnit(page, 'Unit of computed', 'kV', 'kV')
  await shows('"computed":0.46')
  await press(page, 'More about state')
  await field(page, 'Map').fill('0 = stopped\n1 = running')
  await shows('"state":"running"')
  await snap(page, 'derived-1')
  await press(page, 'More about state')

  await field(page, 'Agent').selectOption({ label: 'Step' })
  await field(page, 'Amount').fill('7')
  await press(page, "+ An agent's result")
  await field(page, 'Name of result').fill('total')
  await shows('"total":7')
  await field(page, 'Window').selectOption({ label: 'Tumbling' })
  await page.getByLabel('Unit of time').first().selectOption({ label: 'months' })
  await page.getByLabel('Size').fill('1')
  await shows(`"end":${Date.parse('1970-02-01Z')}`)
  await snap(page, 'derived-2')
})

test("a new adapter is made of a plugin's protocol, format and sink", async () => {
  const printed = []
  const source = {
    create: async () => ({
      async *read({ signal }) {
        const document = { position: { source: 'the radio' } }
        yield { chunks: [{ document, bytes: Buffer.of(0, 215), last: true }] }
        if (!signal.aborted) await once(signal, 'abort')
      },
    }),
  }
  const write = async (parcels) => void printed.push(...parcels)
  const sink = { create: async () => ({ async open() {}, write, async close() {} }) }
  const decode = (bytes) => ({ time: new Date(), level: bytes.readUInt16BE() / 10 })
  const server = await served({}, { plugins: [probe({ source, sink, decode })] })
  const page = await openPage(server.link)
  await page.getByRole('link', { name: 'New adapter' }).click()
  await field(page, 'Name').fill('tank')
  await press(page, 'Next')
  await page.getByRole('radio', { name: /^Radio/ }).check()
  await field(page, 'Format').selectOption({ label: 'Bytes' })
  await snap(page, 'plugin-1')
  await press(page, 'Take a sample')
  await region(page, 'Published').getByText('21.5').waitFor()
  await snap(page, 'plugin-2')
  await press(page, 'Next')

  await press(page, 'Next')
  for (const label of ['Printer', 'Discard', 'Printer']) await field(page, 'Sink').selectOption({ label })
  await snap(page, 'plugin-3')
  await press(page, 'Save and start')
  await expect.poll(() => printed.length).toBeGreaterThan(0)
  expect(server.folder.read('tank.ttl').match(/Printer|Discard/g)).toEqual(['Printer'])
})

test('a model with an alarm, a grid and values that differ by device is edited in the forms', async () => {
  const raw = RAW_TIME + RAW_KEY + property('v') + property('gain') + property('limit')
  const schema = [
    TIME + KEY + property('gain', 'sc:hidden true') + property('limit', 'sc:hidden true'),
    property(
      'v',
      'sc:scale [ sc:from "gain" ] ; sc:maxValue [ sc:from "limit" ] ; sc:interpolation sc:Linear',
    ),
    property('hot', 'sc:alarm [ sc:when "v > 80" ; sc:for "PT1S" ]'),
  ].join('')
  const sensor = 'sc:resample [ sc:every "PT1S" ] ; sc:maxGap "PT1M" ; sc:where [ sc:when "v > 0" ]'
  const input = 't,id,v,gain,limit\n0,a,10,2,99\n1500,a,70,2,99\n2000,a,20,2,99\n'
  const server = await served({ 'a.ttl': modelFile('a', { raw, schema, sensor }), in: input })
  const page = await openPage(server.link)
  await page.getByRole('link', { name: 'a', exact: true }).click()
  await page.getByRole('link', { name: 'Edit' }).click()
  const shows = (text) => region(page, 'Published').getByText(text).waitFor()
  await press(page, 'Show as JSON')
  await shows('"v":30, "hot":false')
  expect(await field(page, 'Max of v').getAttribute('placeholder')).toBe('= limit')

  await press(page, 'More about v')
  await page
    .locator('li.open')
    .getByRole('button', { name: /more options/ })
    .last()
    .click()
  await field(page, 'Offset').fill('1')
  await shows('"v":31, "hot":false')
  await snap(page, 'signals-1')
  await press(page, 'More about v')
  await press(page, 'More about hot')
  await page.locator('li.open').getByLabel(/^When/).fill('v > 5')
  await shows('"v":41, "hot":true')
  await snap(page, 'signals-2')
  await press(page, 'Save and apply')
  await page.getByRole('heading', { name: 'a ready' }).waitFor()
  const saved = server.folder.read('a.ttl').replace(/\s+/g, ' ')
  for (const kept of ['scale [ sc:from "gain" ]', 'maxValue [ sc:from "limit" ]', 'offset 1', 'when "v > 5"'])
    expect(saved).toContain(`sc:${kept}`)
})

// Devices, fleets, lookups and unions are set up without the Turtle tab.
import { expect, inject, onTestFinished, test } from 'vitest'
import { startModbus } from '../../scripts/services/modbus.mjs'
import { listening, modelFile, PATIENTLY, served } from '../server/support.js'
import { KEY, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { openPage, snap } from './support/browser.js'
import { csvFile, field, press, region, sees, startAdapter, tableOf } from './support/editor.js'
import { serverWith, T0 } from './support/opcua.js'

const ALLOWED = { allowHost: ['127.0.0.1'] }

/** The preview's rows, without their times. */
const valuesOf = (page) =>
  expect.poll(async () => (await tableOf(page)).map((row) => row.replace(/^.*? \| /, '')), PATIENTLY)

async function sampling(protocol, url) {
  const server = await served({}, ALLOWED)
  const page = await openPage(server.link)
  await startAdapter(page, 'plant')
  await page.getByRole('radio', { name: protocol }).check()
  await page.getByRole('textbox', { name: 'URL' }).fill(url)
  return { server, page }
}

test('a register table is filled in beside the values that it reads', async () => {
  const device = await startModbus({
    units: { 1: { holdingRegister: [[0, 'INT16', -52]], inputRegister: [[1, 'FLOAT32', 230.5, 'big']] } },
  })
  onTestFinished(device.remove)
  const { page } = await sampling(/^Modbus/, device.url)
  await page.getByLabel('Interval').fill('1')
  await press(page, 'Take a sample')
  await field(page, 'Type of value').selectOption('int16')
  await press(page, '+ A register')
  await field(page, 'Name of register value2').fill('voltage')
  await page.keyboard.press('Tab')
  await field(page, 'Table of voltage').selectOption('Input')
  await field(page, 'Type of voltage').selectOption('float32')
  await valuesOf(page).toEqual(expect.arrayContaining(['unitId | value | voltage', '1 | -52 | 230.5']))
  await snap(page, 'modbus')
})

test("an OPC UA server's tags are ticked", async () => {
  const nodes = ['Boiler.Temp', 'Pump.Speed', 'Pump.Flow'].map((name, value) => ({ name, value, time: T0 }))
  const { page } = await sampling(/^OPC UA/, (await serverWith({ nodes })).url)
  await press(page, 'Take a sample')
  await field(page, 'Filter the tags').fill('pump')
  await press(page, 'Untick those shown')
  await region(page, 'Tags').getByLabel('Pump.Flow').check()
  await valuesOf(page).toEqual(['Temp | Flow', '0 | 2'])
  await snap(page, 'opcua')
})

test('one device becomes a fleet, with a lookup, an alarm and a Kafka sink', async () => {
  const host = await listening(({ url }, response) => response.end(`{"bar":${url === '/p1' ? 1.5 : 9.5}}`))
  const { server, page } = await sampling(/^HTTP poll/, `http://${host}/p1`)
  await page.getByLabel('Interval').fill('1')
  await press(page, 'Take a sample')
  await page.getByText('Many devices like this one').click()
  await field(page, 'Table of devices: upload a file').setInputFiles(
    csvFile('pumps.csv', 'pump,maker\np1,Acme\np2,Bolt\n'),
  )
  await page.getByRole('textbox', { name: 'URL' }).fill(`http://${host}/{pump}`)
  await snap(page, 'fleet')
  await press(page, 'Next')
  await press(page, 'Publish pump')
  await field(page, 'Role of pump').selectOption({ label: 'Key' })
  await press(page, '+ An alarm')
  await page.getByLabel(/^When/).fill('bar > 5')
  await press(page, '+ A value from a table')
  await field(page, 'Table: upload a file').setInputFiles(
    csvFile('halls.csv', 'pump,hall\np1,North\np2,South\n'),
  )
  await page.getByRole('textbox', { name: 'On', exact: true }).fill('pump')
  await page.getByLabel(/^Take/).fill('hall')
  await valuesOf(page).toEqual(
    expect.arrayContaining(['1.5 | p1 | false | North', '9.5 | p2 | true | South']),
  )
  await snap(page, 'lookup')
  await press(page, 'Next')
  await field(page, 'Sink').selectOption({ label: 'Kafka' })
  await page.getByRole('textbox', { name: 'URL' }).fill(inject('kafka').url)
  await page.getByLabel(/^Topic/).fill('editor.pumps')
  await press(page, 'Save and start')
  await sees(page, 'running')
  const isDelivered = ({ counters, waiting }) => counters?.published > 1 && waiting === 0
  await expect.poll(() => server.sensor('plant'), PATIENTLY).toSatisfy(isDelivered)
})

test('sensors of two files are ticked into a union, and into their latest values', async () => {
  const file = (name, v, more = '') =>
    modelFile(name, {
      protocol: `a sc:File ; sc:path "${name}.csv"`,
      raw: RAW_TIME + RAW_KEY + property('v', v) + more,
      schema: TIME + KEY + property('v') + more,
    })
  const server = await served({
    'a.ttl': file('a', 'sc:unit unit:DEG_C'),
    'b.ttl': file('b', 'sc:unit unit:DEG_F', property('note')),
    'a.csv': 't,id,v\n1,x,20\n',
    'b.csv': 't,id,v,note\n2,x,212,hot\n',
  })
  const page = await openPage(server.link)
  await startAdapter(page, 'both', 'Combination')
  for (const name of ['a', 'b']) await page.getByRole('checkbox', { name: `${name} data set` }).check()
  await snap(page, 'combination')
  await press(page, 'Next')
  await valuesOf(page).toEqual(['id | v (°C) | note', 'x | 20 | —', 'x | 100 | hot'])
  await press(page, 'Back')
  await page.getByRole('radio', { name: /^Latest values/ }).check()
  await press(page, 'Next')
  await valuesOf(page).toEqual(['id | a_v (°C) | b_v (°F) | b_note', 'x | 20 | — | —', 'x | 20 | 212 | hot'])
  await press(page, 'Next')
  await press(page, 'Save')
  await page.getByRole('heading', { name: /^both ready/ }).waitFor()
})

// Devices, fleets, lookups and unions are set up without the Turtle tab.
import net from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { startModbus } from '../../scripts/services/modbus.mjs'
import { listening, modelFile, served } from '../server/support.js'
import { KEY, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { openPage, snap } from './support/browser.js'
import {
  answering,
  csvFile,
  field,
  goTo,
  press,
  region,
  sees,
  startAdapter,
  step,
  tableOf,
} from './support/editor.js'
import { serverWith, T0 } from './support/opcua.js'

const ALLOWED = { allowHost: ['127.0.0.1'] }

/** The preview's rows, without their times. */
const valuesOf = (page) =>
  expect.poll(async () => (await tableOf(page)).map((row) => row.replace(/^.*? \| /, '')))

async function sampling(protocol, url) {
  const server = await served({}, ALLOWED)
  const page = await openPage(server.link)
  await startAdapter(page, 'plant')
  await page.getByRole('radio', { name: protocol }).check()
  await page.getByRole('textbox', { name: 'URL' }).fill(url)
  return { server, page }
}

test('a register table shows what each register reads now, and takes a list from the manual', async () => {
  const device = await startModbus({
    units: { 1: { holdingRegister: [[0, 'INT16', -52]], inputRegister: [[1, 'FLOAT32', 230.5, 'big']] } },
  })
  onTestFinished(device.remove)
  const { page } = await sampling(/^Modbus/, device.url)
  answering(page).agrees = true
  const reading = (name) => expect.poll(() => field(page, `Reading of ${name}`).textContent())
  await page.getByLabel('Interval').fill('1')
  await press(page, 'Take a sample')
  await reading('value').toBe('65484')
  await field(page, 'Type of value').selectOption('int16')
  await reading('value').toBe('-52')
  // Function 6 writes 7 to the holding register 0, as the device's own program might.
  const program = net.connect(device.port, '127.0.0.1')
  onTestFinished(() => program.destroy())
  program.write(Buffer.from('000100000006010600000007', 'hex'))
  await reading('value').toBe('7')
  await press(page, '+ A register')
  await field(page, 'Name of register value2').fill('voltage')
  await page.keyboard.press('Tab')
  await field(page, 'Table of voltage').selectOption('Input')
  await field(page, 'Type of voltage').selectOption('float32')
  await reading('voltage').toBe('230.5')

  await field(page, 'Register list: upload a file').setInputFiles(
    csvFile('list.csv', 'name,address,type,unit,scale\nair,40001,int16,°C,0.1\nmains,30002,float32,V\n'),
  )
  await reading('air').toBe('0.7')
  await valuesOf(page).toEqual(expect.arrayContaining(['unitId | air (°C) | mains (V)', '1 | 0.7 | 230.5']))
  await snap(page, 'modbus')

  await field(page, 'Register list: upload a file').setInputFiles(
    csvFile('bad.csv', 'address,type\n1,blob\n'),
  )
  await sees(page, /^data\/bad.csv, line 2: the type "blob"/)
  await page.getByText('Many devices like this one').click()
  await field(page, 'Table of devices: upload a file').setInputFiles(csvFile('meters.csv', 'meter\nm1\nm2\n'))
  await sees(page, 'The columns of plant-meters')
  await press(page, 'Next')
  await sees(page, "the devices' events cannot be told apart")
})

test("an OPC UA server's folders are browsed and its tags ticked, also in a saved model", async () => {
  const spares = Array.from({ length: 25 }, (_, i) => `Store.Spare${i}`)
  const names = ['Hall.Boiler.Temp', 'Hall.Pump.Speed', 'Hall.Pump.Flow', ...spares]
  const { url } = await serverWith({ nodes: names.map((name, value) => ({ name, value, time: T0 })) })
  const { page } = await sampling(/^OPC UA/, url)
  const tags = region(page, 'Tags')
  await press(page, 'Take a sample')
  await sees(tags, '20 of 28 ticked')
  await press(page, 'Untick all')
  for (const folder of [/^Hall/, /^Pump/]) await tags.locator('summary', { hasText: folder }).click()
  await tags.getByLabel(/^Flow/).check()
  await valuesOf(page).toEqual(['Flow', '2'])
  await snap(page, 'opcua')
  await step(page, 'Publish')
  await field(page, 'Sink').selectOption({ label: 'Discard' })
  await press(page, 'Save and start')

  await page.getByRole('link', { name: 'Edit' }).click()
  await page.reload()
  await step(page, 'Sample')
  await field(page, 'Search the tags').fill('boiler')
  await press(page, 'Tick those found')
  await valuesOf(page).toEqual(['Flow | Temp', '2 | 0'])
})

test('readings are put on a grid, and previewed as a table, a chart and JSON', async () => {
  const raw = RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:BAR')
  const server = await served({ 'a.ttl': modelFile('a', { raw }), in: 't,id,v\n0,x,1\n4000,x,3\n' })
  const page = await openPage(server.link)
  await goTo(page, '#/edit/a.ttl/a')
  await field(page, 'Time grid').selectOption({ label: 'On' })
  await page.getByLabel(/^Every/).fill('2')
  await valuesOf(page).toEqual(['id | v (bar)', 'x | 1', 'x | 1', 'x | 3'])
  await press(page, 'More about v')
  await field(page, 'Interpolation').selectOption({ label: 'Linear' })
  await valuesOf(page).toEqual(['id | v (bar)', 'x | 1', 'x | 2', 'x | 3'])
  await press(page, 'Show as a chart')
  await page.locator('.u-over').hover()
  await expect.poll(() => page.locator('figure').innerText()).toMatch(/v in bar.*1970-01-01 00:00:02x2$/s)
  await snap(page, 'chart')
  await press(page, 'Show as JSON')
  await sees(page, '{"timestamp":2000, "id":"x", "v":2}')
})

test('one device becomes a fleet, with a lookup and an alarm', async () => {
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
  await sees(page, "the devices' events cannot be told apart")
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
  await valuesOf(page).toEqual(['bar (bar) | pump | alarm | lookup', '1.5 | p1 | false | North'])
  await snap(page, 'lookup')
  await press(page, 'Next')
  await field(page, 'Sink').selectOption({ label: 'File' })
  await page.getByLabel(/^Path/).fill('out')
  await press(page, 'Save and start')
  await expect
    .poll(() => server.folder.read('out'))
    .toContain('"bar":9.5,"pump":"p2","alarm":true,"lookup":"South"')
})

test('sensors of other files are ticked into a union or their latest values, and one is added later', async () => {
  const file = (name, v, more = '') =>
    modelFile(name, {
      protocol: `a sc:File ; sc:path "${name}.csv"`,
      raw: RAW_TIME + RAW_KEY + property('v', v) + more,
      schema: TIME + KEY + property('v') + more,
    })
  const server = await served({
    'a.ttl': file('a', 'sc:unit unit:DEG_C'),
    'b.ttl': file('b', 'sc:unit unit:DEG_F', property('note')),
    'c.ttl': file('c', 'sc:unit unit:K'),
    'c.csv': 't,id,v\n3,x,300\n',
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

  await page.getByRole('link', { name: 'Edit' }).click()
  await step(page, 'Source')
  await page.getByRole('checkbox', { name: 'c data set' }).check()
  await snap(page, 'combination-edit')
  await step(page, 'Sensor')
  await press(page, 'Publish c / v')
  await valuesOf(page).toContain('x | 20 | 212 | hot | 300')
})

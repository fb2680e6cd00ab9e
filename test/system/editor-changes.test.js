// The editor loses no work, saves what it shows, and says beforehand what a save does.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, inject, test } from 'vitest'
import { FOLLOWED, listening, modelFile, served } from '../server/support.js'
import { jsonLines } from '../support/folder.js'
import { KEY, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { openPage, snap } from './support/browser.js'
import {
  answering,
  csvFile,
  field,
  goTo,
  pickUnit,
  press,
  region,
  sees,
  startAdapter,
  step,
  tableOf,
} from './support/editor.js'

const mosquitto = inject('mosquitto')
const ALLOWED = { allowHost: ['127.0.0.1'] }
const rowsOf = (page) => expect.poll(() => tableOf(page))

async function editing(files, options) {
  const server = await served(files)
  const page = await openPage(server.link, options)
  await goTo(page, '#/edit/a.ttl/a')
  return { server, page, dialogs: answering(page) }
}

test('a draft outlasts Back, a reload, a late answer, a new name and a new interval', async () => {
  let level = 1
  const host = await listening((_, response) =>
    response.end(`[{"time":"2026-07-01 12:00:00","level":${level}}]`),
  )
  const server = await served({}, ALLOWED)
  const page = await openPage(server.link)
  const dialogs = answering(page)
  await startAdapter(page, 'first')
  await page.getByRole('radio', { name: /^HTTP poll/ }).check()
  await page.getByRole('textbox', { name: 'URL' }).fill(`http://${host}/`)
  await page.evaluate(() => history.back())
  await expect.poll(() => dialogs.asked).toEqual(['Leave without saving?'])
  await page.evaluate(() => void setTimeout(() => location.reload()))
  await expect.poll(() => dialogs.asked.at(-1)).toBe('beforeunload')
  await press(page, 'Take a sample')

  await field(page, 'Zone of the times').fill('Asia/Tokyo')
  await page.keyboard.press('Enter')
  await rowsOf(page).toEqual(['timestamp (UTC) | level', '2026-07-01 03:00:00 | 1'])
  level = 2
  await press(page, 'Sample again')
  await rowsOf(page).toContain('2026-07-01 03:00:00 | 2')
  await press(page, 'Next')
  await field(page, 'Name of level').fill('height')
  await field(page, 'Zone of the times').fill('Europe/Berln')
  await press(page, 'Next')
  await sees(page, 'is no time zone')
  await field(page, 'Zone of the times').fill('Europe/Berlin')
  await page.getByText('is no time zone').waitFor({ state: 'detached' })
  await press(page, 'Next')
  await sees(page, 'Where do the events go?')

  await step(page, 'Kind')
  await field(page, 'Name').fill('second')
  await press(page, 'Next')
  await page.getByLabel('Interval').fill('7,5')
  await press(page, 'Take a sample')
  await rowsOf(page).toEqual(['timestamp (UTC) | height', '2026-07-01 10:00:00 | 2'])
  await step(page, 'Publish')
  await field(page, 'Sink').selectOption({ label: 'Discard' })
  await press(page, 'Save and start')
  await page.getByRole('heading', { name: /^second/ }).waitFor()
  expect(server.folder.read('second.ttl')).toMatch(/"PT7.5S".*Europe\/Berlin.*"height"/s)
  expect(server.folder.read('second.ttl')).not.toContain('first')
  expect(dialogs.asked).toHaveLength(2)
})

test('a + in a topic tells counters apart', async () => {
  for (const [meter, count] of [
    ['a', 100],
    ['b', 5000],
  ])
    spawnSync('mosquitto_pub', [
      '-h',
      '127.0.0.1',
      '-p',
      mosquitto.port,
      '-r',
      '-q',
      '1',
      '-t',
      `editor-meters/${meter}`,
      '-m',
      `{"count":${count}}`,
    ])
  const page = await openPage((await served({}, ALLOWED)).link)
  await startAdapter(page, 'meters')
  await page.getByRole('radio', { name: /^MQTT/ }).check()
  await page.getByRole('textbox', { name: 'URL' }).fill(mosquitto.url)
  await page.getByLabel('Topic').fill('editor-meters/+')
  await press(page, 'Take a sample')
  await press(page, 'Next')
  await field(page, 'Add the increase of a counter').selectOption({ label: 'count' })
  await expect
    .poll(async () => (await tableOf(page)).map((row) => row.replace(/^.*? \| /, '')).sort())
    .toEqual(['a | 100 | —', 'b | 5000 | —', 'level2 | count | count_increase'])
  await field(page, 'Role of level2').selectOption({ label: 'Value' })
  await sees(page, 'No property has the role Key')
})

test('units, roles, names and numbers mean what they show', async () => {
  const raw =
    RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:DEG_C') + property('w', 'sc:runtimeType xsd:double')
  const schema =
    TIME +
    KEY +
    property('v') +
    property('w') +
    property('twice', 'sc:compute "w * 2"') +
    property('last', 'sc:previous "w"')
  const text = `${modelFile('a', { raw, schema })} <#note> rdfs:seeAlso <notes/a.html> .`
  const { server, page } = await editing(
    { 'a.ttl': text, in: 't,id,v,w\n1000,a,20,3\n' },
    { colorScheme: 'dark' },
  )
  // On its way, the name is that of another property.
  await field(page, 'Name of w').fill('')
  await page.keyboard.type('v 2')
  await rowsOf(page).toEqual([
    'timestamp (UTC) | id | v (°C) | v 2 | twice | last',
    '1970-01-01 00:00:01 | a | 20 | 3 | 6 | 3',
  ])
  await field(page, 'Max of v').fill('warm')
  await sees(page, 'Sensor › v › Max:')
  expect(await page.getByRole('alert').textContent()).not.toMatch(/sc:|line \d/)
  await field(page, 'Max of v').fill('1,000')
  expect(await field(page, 'Max of v').evaluate((input) => input.validationMessage)).toBe(
    'Write 1000 or 1.000.',
  )
  await field(page, 'Max of v').fill('80,5')
  await field(page, 'Unit of v').fill('kelvin')
  await page.keyboard.press('Tab')
  await sees(page, 'Max 80.5 of v: given in °C, and now read in K')
  await pickUnit(page, 'Unit of v 2', 'celsius', '°C')
  await sees(page, 'only labelled °C, not converted')
  await press(page, 'Drop timestamp')
  await sees(page, 'No property has the role Timestamp')
  await snap(page, 'notices')
  await press(page, 'Publish t')
  await field(page, 'Max of v').fill('353,65')
  await page.getByText('now read in K').waitFor({ state: 'detached' })
  await field(page, 'Unit of v 2').fill('')
  await page.keyboard.press('Tab')
  await press(page, 'More about timestamp')
  await page
    .locator('li.open')
    .getByRole('button', { name: /more options/ })
    .click()
  await field(page, 'Domain property').fill('moment')
  await field(page, 'Hidden').selectOption('true')
  await rowsOf(page).toContain('a | 293.15 | 3 | 6 | 3')
  await press(page, 'Save and apply')
  await page.getByRole('heading', { name: /^a ready/ }).waitFor()
  const saved = server.folder.read('a.ttl')
  for (const kept of [
    'sc:Timestamp',
    'maxValue 353.65',
    '<#note>',
    '<./notes/a.html>',
    'domainProperty :moment',
  ])
    expect(saved).toContain(kept)
})

test('a save says what starts again, tries the dead letters, applies itself, and can be undone', async () => {
  const schema = TIME + KEY + property('v', 'sc:maxValue 50') + property('rise', 'sc:from "v" ; sc:delta [ ]')
  const text = modelFile('a', { ...FOLLOWED, schema, sink: 'a sc:File ; sc:path "out"' })
  const server = await served({
    'a.ttl': text,
    'b.ttl': modelFile('b', { ...FOLLOWED, protocol: FOLLOWED.protocol.replace('"in"', '"other"') }),
    in: 't,id,v\n1,a,10\n2,a,60\n3,a,900\n',
    other: 't,id,v\n1,b,1\n',
  })
  await expect.poll(async () => (await server.json('/api/sensors/a/dead-letters')).letters).toHaveLength(2)
  const page = await openPage(server.link)
  const dialogs = answering(page)
  await goTo(page, '#/edit/a.ttl/a')
  await sees(page, '0 of 2 would no longer be dropped')
  await field(page, 'Max of v').fill('100')
  await sees(page, '1 of 2 would no longer be dropped')
  await sees(region(page, 'On saving'), /delta step of a carries on/)
  await field(page, 'Role of id').selectOption({ label: 'Value' })
  await sees(region(page, 'On saving'), /delta step of a has changed.*It starts again/)
  await snap(page, 'on-saving')
  await press(page, 'Save and apply')
  await expect.poll(() => dialogs.asked).toEqual([expect.stringContaining('It starts again')])
  expect(server.folder.read('a.ttl')).toBe(text)

  dialogs.agrees = true
  await press(page, 'Save and apply')
  await sees(page, 'a.ttl is saved')
  fs.appendFileSync(server.folder.at('in'), '4,a,70\n5,a,75\n')
  const rises = () => jsonLines(server.folder.read('out')).map(({ rise }) => rise)
  await expect.poll(rises).toEqual([null, null, 5])
  await press(page, 'Undo')
  await page.getByText('a.ttl is saved').waitFor({ state: 'detached' })
  expect(server.folder.read('a.ttl')).toBe(text)
  fs.appendFileSync(server.folder.at('in'), '6,a,20\n7,a,21\n')
  await expect.poll(rises).toEqual([null, null, 5, null, 1])
  // A restart would have begun its counters anew.
  expect(await server.sensor('b')).toMatchObject({ status: 'running', counters: { read: 1 } })
})

test("a stale tab keeps its edits, an empty text is not saved, and another's file is warned of", async () => {
  const other = modelFile('b', {
    protocol: 'a sc:File ; sc:path "theirs"',
    sink: 'a sc:File ; sc:path "result"',
  })
  const { server, page, dialogs } = await editing({
    'a.ttl': modelFile('a'),
    'b.ttl': other,
    in: 't,id,v\n1,a,7\n',
  })
  await field(page, 'Max of v').fill('9')
  await page.evaluate(() => history.back())
  await expect.poll(() => dialogs.asked.splice(0)).toEqual(['Leave without saving?'])
  await server.put('a.ttl', modelFile('a', { v: 'sc:minValue 2' }))
  await press(page, 'Save and apply')
  await press(page, 'Combine both, and let me check')
  await expect.poll(() => field(page, 'Min of v').inputValue()).toBe('2')
  await press(page, 'Save and apply')
  await sees(page, 'a.ttl is saved')
  const saved = server.folder.read('a.ttl')
  expect(saved).toMatch(/maxValue 9 ; sc:minValue 2/)

  await goTo(page, '#/edit/a.ttl/a')
  await step(page, 'Publish')
  await field(page, 'Sink').selectOption({ label: 'File' })
  for (const [path, fact] of [
    ['theirs', 'is the input of b'],
    ['result', 'is the output of b'],
  ]) {
    await page.getByLabel('Path').fill(path)
    await sees(region(page, 'On saving'), `The file ${path} ${fact}`)
  }
  await press(page, 'Save and apply')
  await expect.poll(() => dialogs.asked).toEqual([expect.stringContaining('would write over it')])
  await press(page, 'Turtle')
  await field(page, 'The model in Turtle').press('Control+a')
  await page.keyboard.press('Delete')
  await press(page, 'Save and apply')
  await sees(page, 'The model is empty')
  expect(server.folder.read('a.ttl')).toBe(saved)

  dialogs.agrees = true
  await press(page, 'Delete file')
  await press(page, 'Undo')
  await page.getByRole('heading', { name: /^a ready/ }).waitFor()
  expect(server.folder.read('a.ttl')).toBe(saved)
})

test('an upload goes with its draft, unless a saved model reads it', async () => {
  const server = await served({})
  const page = await openPage(server.link)
  await startAdapter(page, 'log', 'Data set')
  for (const name of ['wrong.csv', 'right.csv']) {
    await step(page, 'Source')
    await page.locator('#upload').setInputFiles(csvFile(name, 'time,v\n2026-01-01T00:00:00Z,1\n'))
    await press(page, 'Take a sample')
    await sees(page, 'Is this what arrives?')
  }
  await step(page, 'Publish')
  await press(page, 'Save')
  await expect.poll(() => fs.readdirSync(server.folder.at('data'))).toEqual(['right.csv'])
})

test('a value that a device has renamed, and one that it has gained, are described on the page', async () => {
  const { page } = await editing({
    'a.ttl': modelFile('a', { format: 'a sc:Json' }),
    in: '{"t":1000,"id":"a","value":7,"rssi":-60}',
  })
  await step(page, 'Sample')
  await field(page, 'Name that v arrives under').fill('value')
  await field(page, 'Name of a further value').fill('rssi')
  await page.keyboard.press('Enter')
  await rowsOf(page).toEqual(['timestamp (UTC) | id | v | rssi', '1970-01-01 00:00:01 | a | 7 | -60'])
  await snap(page, 'sample')
})

test('joining two running streams, and parting them, costs them nothing', async () => {
  const stream = (name) =>
    modelFile(name, { ...FOLLOWED, protocol: FOLLOWED.protocol.replace('"in"', `"${name}.csv"`) })
  const server = await served({
    'a.ttl': stream('a'),
    'b.ttl': stream('b'),
    'a.csv': 't,id,v\n1,x,1\n',
    'b.csv': 't,id,v\n2,y,2\n',
  })
  const page = await openPage(server.link)
  const dialogs = Object.assign(answering(page), { agrees: true })
  await startAdapter(page, 'both', 'Combination')
  for (const name of ['a', 'b']) await page.getByRole('checkbox', { name: `${name} stream` }).check()
  await press(page, 'Next')
  await step(page, 'Publish')
  await field(page, 'Sink').selectOption({ label: 'Discard' })
  await press(page, 'Save')
  await page.getByRole('link', { name: 'Edit' }).click()
  await press(page, 'Delete file')
  await sees(page, 'both.ttl is deleted')
  expect(dialogs.asked).toEqual(['Delete both.ttl, and stop all its sensors?'])
  await expect.poll(() => server.sensor('a')).toMatchObject({ status: 'running', counters: { read: 0 } })
})

test('among 120 properties, one is found by its name and stays in view while it is renamed', async () => {
  const names = Array.from({ length: 120 }, (_, i) => `v${i}`)
  const own = names.map((name) => property(name)).join('')
  const { page } = await editing({
    'a.ttl': modelFile('a', { raw: RAW_TIME + own, schema: TIME + own }),
    in: `t,${names}\n1,${names}\n`,
  })
  await sees(page, '50 of 121 are shown')
  await field(page, 'Find a property').fill('v119')
  await field(page, 'Name of v119').fill('l')
  await page.keyboard.type('ast')
  await page.getByRole('columnheader', { name: 'last' }).waitFor()
})

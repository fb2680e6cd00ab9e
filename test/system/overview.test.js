import fs from 'node:fs'
import { expect, test } from 'vitest'
import { freePort } from '../../scripts/services/service.mjs'
import { FOLLOWED, modelFile, served } from '../server/support.js'
import { csv } from '../state/support.js'
import { jsonLines } from '../support/folder.js'
import { property, RAW_KEY, RAW_TIME } from '../support/models.js'
import { openPage, snap } from './support/browser.js'
import { answering, field, goTo, press, region, sees } from './support/editor.js'

const following = (name, file, terms) =>
  modelFile(name, { ...FOLLOWED, protocol: FOLLOWED.protocol.replace('"in"', `"${file}"`), ...terms })
const badge = (page) => page.locator('h1 .badge').textContent()

async function openSensor(server, name, options) {
  const page = await openPage(server.link, options)
  const watching = page.waitForResponse(/recent/)
  await page.getByRole('link', { name, exact: true }).click()
  await watching
  return page
}

test('files with problems are named in the words of the forms, and a few at first', async () => {
  const broken = [...'abcd'].map((name) => [`${name}.ttl`, modelFile(name, { v: 'sc:maxValue "high"' })])
  const page = await openPage((await served(Object.fromEntries(broken))).link)
  await sees(page, 'Sensor › v')
  expect(await page.locator('.panel h2').allTextContents()).toEqual(
    [...'abc'].map((name) => `${name}.ttl has problems, so it is left out`),
  )
  expect(await page.locator('main').textContent()).not.toContain('sc:')
  await snap(page, 'overview-broken')
  await press(page, 'Show all 4 files with problems')
  await sees(page, 'd.ttl')
})

test('among 200 sensors, those with something wrong come first and can be found', async () => {
  const sink = `a sc:Mqtt ; sc:url "mqtt://127.0.0.1:${await freePort()}" ; sc:topic "t"`
  const sound = Array.from({ length: 197 }, (_, i) => [`s${i}.ttl`, following(`s${i}`, 'in')])
  const server = await served({
    ...Object.fromEntries(sound),
    'x.ttl': following('rejecting', 'bad'),
    'y.ttl': following('undelivered', 'in', { sink }),
    'z.ttl': following('mixed', 'some'),
    in: csv('1,a,1'),
    bad: csv('1,a,ERR'),
    some: csv('1,a,1', '1,b,ERR'),
  })
  const page = await openPage(server.link, { colorScheme: 'dark' })
  const names = () => page.locator('.card h2').allTextContents()
  await expect
    .poll(async () => (await names()).slice(0, 4))
    .toEqual(['rejecting', 'undelivered', 'mixed', 's0'])
  expect(await page.locator('.badge.running').count()).toBe(57)
  expect(await page.locator('.card').nth(1).textContent()).toMatch(/nothing is listening at 127.0.0.1:\d+/i)
  await snap(page, 'overview-200')
  await press(page, '2 failing')
  expect(await names()).toEqual(['rejecting', 'undelivered'])
  await press(page, '200 in all')
  await page.getByLabel('Find an adapter').fill('s196')
  await expect.poll(names).toEqual(['s196'])
  await goTo(page, '#/sensors/undelivered')
  await sees(page.getByRole('alert'), /nothing is listening at 127.0.0.1:\d+/i)
  await snap(page, 'sensor-undelivered')
})

test('a broken device is found, its model corrected and its records retried, on the page', async () => {
  const text = (more = '') =>
    following('a', 'in', {
      sink: 'a sc:File ; sc:path "out"',
      raw: RAW_TIME + RAW_KEY + property('v', `sc:runtimeType xsd:double ${more}`),
    })
  const server = await served({ 'a.ttl': text(), in: csv() })
  const page = await openSensor(server, 'a')
  const rows = Array.from(
    { length: 12 },
    (_, i) => `${1000 * i},d${i},${i}\n${1000 * i + 9000},d${i},${i + 1}\n`,
  )
  fs.appendFileSync(server.folder.at('in'), `${rows.join('')}5,broken,ERR\n`)
  await page.getByText('The charts show 10 of 12 devices').waitFor()
  await region(page, 'Devices')
    .getByRole('row', { name: /broken.*1 rejected.*ERR/ })
    .waitFor()
  await page.getByText('Some records are rejected').waitFor()
  await region(page, 'Dead letters')
    .getByText(/\d\d:\d\d:\d\d UTC/)
    .waitFor()
  expect(await badge(page)).toBe('running, with warnings')
  await page.setViewportSize({ width: 1440, height: 1700 })
  await snap(page, 'sensor-troubled')

  await server.put('a.ttl', text('; sc:missingValue "ERR"'))
  // The points of the earlier model go, since they may be in another unit.
  await page.getByText('Waiting for the next event').waitFor()
  await press(page, 'Retry')
  await page.getByText('1 went through the model').waitFor()
  await expect
    .poll(() => jsonLines(server.folder.read('out')).at(-1))
    .toMatchObject({ id: 'broken', v: null })
  await expect.poll(() => badge(page)).toBe('running')
})

test('with eight tabs open Stop works, and no tab stays green once the adapter or the server is gone', async () => {
  const server = await served({
    'a.ttl': following('a', 'in'),
    'b.ttl': following('b', 'in'),
    in: csv('1,a,1'),
  })
  const page = await openSensor(server, 'a')
  let last
  for (let i = 0; i < 7; i++) {
    ;[last] = await Promise.all([
      page.waitForEvent('popup'),
      page.evaluate(() => void window.open('#/sensors/b')),
    ])
    await last.getByRole('button', { name: 'Stop' }).waitFor()
  }
  await press(page, 'Stop')
  await expect.poll(() => badge(page)).toBe('stopped')
  await server.ask('/api/models/a.ttl', { method: 'DELETE' })
  await page.getByText('There is no adapter a').waitFor()
  await server.close()
  await expect.poll(() => badge(last)).toBe('unknown')
})

test('a replay shows its own counts and progress, and says when a save has stopped it', async () => {
  const rows = Array.from({ length: 10 }, (_, i) => `${i < 4 ? i : 3_600_000 + i},a,${i}`)
  const server = await served({ 'a.ttl': modelFile('a'), in: csv(...rows) })
  const page = await openSensor(server, 'a')
  await press(page, 'Show here')
  await page.getByText('10 events were shown here').waitFor()
  await page.getByLabel('Speed').selectOption({ label: 'Real time' })
  await press(page, 'Publish to the sinks')
  await expect.poll(() => page.locator('progress').evaluate(({ value }) => value)).toBeCloseTo(0.4)
  await server.put('a.ttl', modelFile('a', { v: 'sc:maxValue 99' }))
  await page.getByText('was stopped before its end').waitFor()
})

test('a replay asks before it writes over the files of an earlier one', async () => {
  const sink = 'a sc:File ; sc:path "out/{id}.jsonl"'
  const server = await served({ 'a.ttl': modelFile('a', { sink }), in: csv('1,x,1', '2,y,2') })
  const page = await openSensor(server, 'a')
  const dialogs = answering(page)
  await press(page, 'Publish to the sinks')
  await expect.poll(() => server.folder.read('out/y.jsonl')).toContain('"v":2')
  await page.getByLabel('From (UTC)').fill('2030-01-01T00:00')
  await press(page, 'Publish to the sinks')
  await expect
    .poll(() => dialogs.asked)
    .toEqual([expect.stringContaining('what is in out/x.jsonl, out/y.jsonl can be lost')])
  expect((await server.sensor('a')).counters.published).toBe(2)
})

test("a device's wrong type and a renamed value show from the start, and clear with their cause", async () => {
  const line = (record) => `${JSON.stringify({ t: 1, id: 'x', ...record })}\n`
  const server = await served({
    'a.ttl': following('a', 'in', { format: 'a sc:Json' }),
    in: line({ v: 'hot' }),
  })
  const send = (record) => fs.appendFileSync(server.folder.at('in'), line(record))
  const page = await openSensor(server, 'a')
  async function restartWith(record) {
    await press(page, 'Stop')
    await page.getByRole('button', { name: 'Start', exact: true }).waitFor()
    send(record)
    await press(page, 'Start')
  }
  for (const [record, remedy] of [
    [{ v: 'hot' }, 'state what it sends as a missing value'],
    [{ renamed: 1 }, 'give the value the name that it now has'],
  ]) {
    await restartWith(record)
    await sees(page, remedy)
    send({ v: 1 })
    await page.getByText(remedy).waitFor({ state: 'detached' })
  }
})

test('a stopped adapter stays stopped under a new name, and one that is deleted and made again runs', async () => {
  const server = await served({ 'a.ttl': following('a', 'in'), in: csv('1,x,1') })
  const page = await openSensor(server, 'a')
  answering(page).agrees = true
  await press(page, 'Stop')
  await page.getByRole('link', { name: 'Edit' }).click()
  await page.getByRole('button', { name: /more options/ }).click()
  await field(page, 'Name').fill('b')
  await press(page, 'Save and apply')
  await page.getByRole('heading', { name: 'b stopped' }).waitFor()
  await page.getByRole('link', { name: 'Edit' }).click()
  await press(page, 'Delete file')
  await sees(page, 'No adapters yet')
  await server.put('a.ttl', following('b', 'in', { v: 'sc:delta [ ]' }))
  await page.locator('.card .badge.running').waitFor()
})

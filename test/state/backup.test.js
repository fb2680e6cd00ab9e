import fs from 'node:fs'
import { expect, test } from 'vitest'
import { jsonLines } from '../support/folder.js'
import { model } from '../support/models.js'
import { csv, project } from './support.js'

const sinking = (format) =>
  model({ sensor: `sc:sink [ a sc:File ; sc:path "out" ; sc:format [ a sc:${format} ] ]` })

/** Takes one record, makes a backup, takes two more, and restores the backup. */
async function restored(turtle, options = { onEvent: undefined }) {
  const site = project(turtle, { in: csv('0,a,1') })
  const run = () => site.run(options)
  await run()
  fs.cpSync(site.state, site.at('backup'), { recursive: true })
  site.write('in', csv('0,a,1', '1,a,2', '2,a,3'))
  await run()
  fs.rmSync(site.state, { recursive: true })
  fs.renameSync(site.at('backup'), site.state)
  return { ...site, run, written: () => jsonLines(site.read('out')).map(({ v }) => v) }
}

test.each([
  ['', 'whole'],
  ['{"timest', 'torn'],
])('events since the backup stay in a file, and new ones follow them (%s %s)', async (torn) => {
  const { run, write, written, at } = await restored(sinking('Json'))
  fs.appendFileSync(at('out'), torn)
  write('in', csv('0,a,1', '3,a,4'))
  expect((await run()).messages).toEqual([expect.stringContaining('restored from a backup')])
  expect(written()).toEqual([1, 2, 3, 4])
})

test.each(['Json', 'Csv', 'Avro'])(
  'a run with nothing to write leaves a %s file as it is',
  async (format) => {
    const { run, write, at } = await restored(sinking(format))
    const before = fs.readFileSync(at('out'))
    write('in', csv('0,a,1'))
    await run()
    expect(fs.readFileSync(at('out'))).toEqual(before)
  },
)

test('events that are made again are not written again, however they are cut into runs', async () => {
  const { run, write, written } = await restored(sinking('Json'))
  write('in', csv('0,a,1', '1,a,2'))
  await run()
  expect(written()).toEqual([1, 2, 3])
  write('in', csv('0,a,1', '1,a,2', '2,a,3', '3,a,4'))
  expect((await run()).messages).toEqual([])
  expect(written()).toEqual([1, 2, 3, 4])
})

test('an Avro file that ends in a torn block is refused, and left as it is', async () => {
  const { run, write, at } = await restored(sinking('Avro'))
  fs.appendFileSync(at('out'), Buffer.of(fs.readFileSync(at('out')).at(-1) ^ 1))
  const before = fs.readFileSync(at('out'))
  write('in', csv('0,a,1', '3,a,4'))
  await expect(run()).rejects.toThrow('Move it away')
  expect(fs.readFileSync(at('out'))).toEqual(before)
})

test('the zeros that a power cut leaves in a write are written over', async () => {
  const { run, at, written } = await restored(sinking('Json'))
  const bytes = fs.readFileSync(at('out'))
  fs.writeFileSync(at('out'), bytes.fill(0, bytes.indexOf('\n') + 5, bytes.length - 5))
  await run()
  expect(written()).toEqual([1, 2, 3])
})

test('no id is given to a second event', async () => {
  const ids = []
  const { run, write } = await restored(model(), { onEvent: ({ id }) => ids.push(id) })
  write('in', csv('0,a,1', '3,a,4'))
  await run()
  expect(new Set(ids).size).toBe(4)
})

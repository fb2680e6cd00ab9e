import fs from 'node:fs'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { load } from '../../src/index.ts'
import { handClock } from '../support/clock.js'
import { folderWith } from '../support/folder.js'
import { model, PREFIXES, property, RAW_VALUE } from '../support/models.js'
import { livesOf, until } from './support/lives.js'

async function following(path, terms = '') {
  const protocol = `a sc:File ; sc:path "${path}" ${terms}`
  const turtle = model({ kind: 'DataStream', protocol, raw: RAW_VALUE, schema: property('v') })
  const folder = folderWith({ 'm.ttl': PREFIXES + turtle })
  const clock = handClock()
  const state = livesOf(await load(folder.at('m.ttl')), { clock })
  const idle = () => until(() => expect(clock.sleeping()).toHaveLength(1))
  let life
  return Object.assign(state, folder, {
    append: (name, text) => fs.appendFileSync(folder.at(name), text),
    rename: (from, to) => fs.renameSync(folder.at(from), folder.at(to)),
    gzip(name) {
      folder.write(`${name}.gz`, gzipSync(folder.read(name)))
      fs.rmSync(folder.at(name))
    },
    /** Lets it look once more, this much later, and gives all values so far. */
    async look(later = 250) {
      if (life) await clock.advance(later)
      life ??= state.live()
      await idle()
      return state.values()
    },
    async kill() {
      await life?.stop()
      life = undefined
    },
  })
}

test('waits for the file, and for the end of a half-written line', async () => {
  const f = await following('logs/a.csv')
  expect(await f.look()).toEqual([])
  f.write('logs/a.csv', 'id,v\na,1\na,2')
  expect(await f.look()).toEqual([1])
  await f.look(61_000)
  await f.kill()
  f.append('logs/a.csv', '1.5\n')
  expect(await f.look()).toEqual([1, 21.5])
})

test('sc:closeAfter reads a last line with no line end, and the file may still grow', async () => {
  const f = await following('*.csv', '; sc:closeAfter "PT0.25S"')
  f.write('a.csv', 'id,v\na,1')
  await f.look()
  expect(await f.look()).toEqual([1])
  f.append('a.csv', '\na,2\n')
  expect(await f.look()).toEqual([1, 2])
})

test('reads on in a file that was renamed while its writer had it open', async () => {
  const f = await following('a.csv')
  f.write('a.csv', 'id,v\na,1\n')
  await f.look()
  f.rename('a.csv', 'old')
  await f.look()
  f.append('old', 'a,2\n')
  f.write('a.csv', 'id,v\na,3\n')
  expect(await f.look()).toEqual([1, 2, 3])
})

test('tells apart files with one header, however long', async () => {
  const f = await following('*.csv')
  const header = `${'x'.repeat(3000)},v\n`
  f.write('a.csv', header)
  await f.look()
  f.write('a2.csv', `${header}a,1\n`)
  await f.look()
  f.append('a.csv', 'a,2\n')
  await f.look()
  f.write('a.csv', `${header}a,3\na,4\n`)
  expect(await f.look()).toEqual([1, 2, 3, 4])
})

test('does not read a copy or a .gz that is made beside its original', async () => {
  const f = await following('a.csv*')
  f.write('a.csv', 'id,v\na,1\n')
  await f.look()
  f.write('a.csv.1', f.read('a.csv'))
  await f.look()
  f.write('a.csv', '')
  await f.look()
  f.write('a.csv.1.gz', gzipSync(f.read('a.csv.1')))
  await f.look()
  fs.rmSync(f.at('a.csv.1'))
  expect(await f.look()).toEqual([1])
})

test('reports a broken .gz once, goes on, and reads it when it is mended', async () => {
  const f = await following('*.gz')
  const packed = gzipSync('id,v\na,1\n')
  f.write('a.gz', Buffer.from(packed).fill(1, packed.length - 6))
  f.write('b.gz', gzipSync('id,v\na,2\n'))
  for (let look = 0; look < 25; look++) await f.look()
  expect(f.messages).toEqual([expect.stringContaining('a.gz is damaged')])
  f.write('a.gz', packed)
  expect(await f.look()).toEqual([2, 1])
})

test.each(['a.csv', 'a.csv*'])('%s: each record takes effect once, across rotations and kills', (path) => {
  const steps = fc.constantFrom('write', 'write', 'look', 'kill', 'limit', 'rename', 'copy', 'gzip')
  const holds = async (script) => {
    const f = await following(path)
    let [count, rotations, isKnown] = [0, 0, false]
    const write = () => f.append('a.csv', `a,${count++}\na,${count++}\n`)
    const begin = () => [f.write('a.csv', 'id,v\n'), write()]
    begin()
    for (const step of script) {
      if (step === 'write') write()
      if (step === 'kill' || step === 'limit') await f.kill()
      if (step === 'limit') await (write() ?? f.live({ limit: 1 }).finished)
      if (step === 'gzip' && fs.existsSync(f.at(`a.csv.${rotations}`))) f.gzip(`a.csv.${rotations}`)
      const rotates = step === 'rename' || step === 'copy'
      // Without a glob, a file that came and went unseen cannot be found.
      if (step === 'look' || (rotates && !isKnown && path === 'a.csv')) isKnown = Boolean(await f.look())
      if (!rotates) continue
      if (step === 'rename') f.rename('a.csv', `a.csv.${++rotations}`)
      else f.write(`a.csv.${++rotations}`, f.read('a.csv'))
      begin()
      isKnown = false
    }
    expect((await f.look()).toSorted((a, b) => a - b)).toEqual(Array.from({ length: count }, (_, i) => i))
    await f.kill()
  }
  return fc.assert(fc.asyncProperty(fc.array(steps, { minLength: 6, maxLength: 16 }), holds), { numRuns: 40 })
})

import fs from 'node:fs'
import { expect, test, vi } from 'vitest'
import { Compiler } from '../../src/server/compiler.ts'
import { FOLLOWED, modelFile, served } from './support.js'

/** Reading a file makes the server look at the folder. */
async function filesOf(server) {
  await server.ask('/api/models/any.ttl')
  return server.json('/api/models')
}

test('a folder has one server at a time', async () => {
  const first = await served({})
  await expect(served(first.folder)).rejects.toThrow(`served already by process ${process.pid}`)
  await first.close()
  await served(first.folder)
})

test('a file from the API stays untrusted when it is renamed, also while nothing serves it', async () => {
  const first = await served({})
  await first.put('a.ttl', modelFile('a'))
  fs.renameSync(first.folder.at('a.ttl'), first.folder.at('b.ttl'))
  expect(await filesOf(first)).toMatchObject([{ file: 'b.ttl', fromApi: true }])
  await first.close()
  fs.renameSync(first.folder.at('b.ttl'), first.folder.at('c.ttl'))
  first.folder.write('own.ttl', modelFile('own'))
  expect(await filesOf(await served(first.folder))).toMatchObject([{ fromApi: true }, { fromApi: false }])
})

test('a file is read and saved whatever its name and encoding', async () => {
  const name = 'Anlage (Süd) #1+2.ttl'
  const text = modelFile('a', { sensor: 'sc:name "Süd"' }).replaceAll('\n', '\r\n')
  const server = await served({ [name]: modelFile('a') })
  for (const bytes of [Buffer.from(text, 'latin1'), Buffer.from(`\ufeff${text}`, 'utf16le')]) {
    expect(await (await server.put(encodeURIComponent(name), bytes)).json()).toMatchObject({
      sensors: ['Süd'],
    })
    expect(server.folder.read(name)).toBe(text)
  }
})

test('a file that cannot be read holds up no other', async () => {
  const server = await served({})
  fs.symlinkSync('loop.ttl', server.folder.at('loop.ttl'))
  server.folder.write('a.ttl', modelFile('a'))
  expect(await filesOf(server)).toMatchObject([
    { sensors: ['a'] },
    { file: 'loop.ttl', findings: [{ message: expect.stringContaining('cannot be read') }] },
  ])
})

test('one broken file among many new ones does not make the folder be read once for each', async () => {
  const server = await served({})
  const compile = vi.spyOn(Compiler.prototype, 'compile')
  for (let i = 0; i < 20; i++) server.folder.write(`m${i}.ttl`, modelFile(`m${i}`))
  server.folder.write('broken.ttl', 'not Turtle')
  expect((await filesOf(server)).flatMap(({ sensors }) => sensors)).toHaveLength(20)
  expect(compile.mock.calls.length).toBeLessThan(5)
  compile.mockRestore()
})

test("a stream's file is refused as the sink of another pipeline, which would cut it", async () => {
  const sink = 'a sc:File ; sc:path "out"'
  const server = await served({ 'b.ttl': modelFile('b', { ...FOLLOWED, sink }) })
  for (const terms of [FOLLOWED, {}]) {
    const { findings } = await (await server.put('a.ttl', modelFile('a', { ...terms, sink }))).json()
    expect(findings).toMatchObject([{ message: expect.stringContaining('a and b write to the same file') }])
  }
})

import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { digestOf } from '../../src/core/digest.ts'
import { run, UsageError } from '../../src/index.ts'
import { openStore } from '../../src/store/folder.ts'
import { topicWith } from '../adapters/support/registry.js'
import { cli } from '../support/cli.js'
import { project, sums } from './support.js'

const kafka = (topic) => `a sc:Kafka ; sc:url "kafka://127.0.0.1" ; sc:topic "${topic}"`

function windows() {
  const terms = { kind: 'DataStream', format: 'a sc:Json', protocol: kafka('in') }
  const it = project(sums({ ...terms, sensor: `; sc:sink [ ${kafka('out')} ]` }))
  async function folderOf(shard, options) {
    const running = run(await it.load(topicWith()), { shard, ...options })
    running.stop()
    await running.finished
    return running.stateFolder
  }
  /** As a version made it that did not note the shard. */
  function earlierFolder(...shard) {
    const owner = { files: ['model.ttl'], variant: digestOf([undefined, undefined, undefined, ...shard]) }
    const folder = it.at(`.streamconnect/model-${digestOf(owner, 8)}`)
    openStore(folder, {}, owner).close()
    return folder
  }
  return { ...it, folderOf, earlierFolder }
}

test('.streamconnect keeps itself out of git, and a folder of your own is left alone', async () => {
  const { folderOf, read, write, at } = windows()
  await folderOf(undefined, { state: at('own/state') })
  expect(fs.readdirSync(at('own'))).toEqual(['state'])
  await folderOf()
  expect(read('.streamconnect/.gitignore')).toBe('*\n')
  write('.streamconnect/.gitignore', 'edited\n')
  await folderOf()
  expect(read('.streamconnect/.gitignore')).toBe('edited\n')
})

test.each([
  ['0/2', '0/3', 'as one of 2 shards'],
  ['1/200', '0/3', 'as one of 200 shards'],
  [undefined, '0/2', 'without --shard'],
  ['1/2', undefined, 'as one of 2 shards'],
])('after the shard %s, %s is refused until it is reset, and so is the way back', async (old, next, how) => {
  const { folderOf, at } = windows()
  const first = await folderOf(old)
  for (const _ of ['once', 'again']) {
    const error = await folderOf(next).catch((error) => error)
    expect(error).toBeInstanceOf(UsageError)
    for (const part of [how, first, '--reset-state']) expect(error.message).toContain(part)
  }
  expect(fs.readdirSync(at('.streamconnect')).sort()).toEqual(['.gitignore', path.basename(first)])
  expect(await folderOf(old)).toBe(first)

  const second = await folderOf(next, { resetState: true })
  expect(await folderOf(next)).toBe(second)
  await expect(folderOf(old)).rejects.toThrow('--reset-state')
  expect(await folderOf(old, { state: first })).toBe(first)
  expect(await folderOf(old, { resetState: true })).toBe(first)
  expect(await folderOf(old)).toBe(first)
  await expect(folderOf(next)).rejects.toThrow('--reset-state')
})

test('shards of one count, and runs with other ends, do not hinder one another', async () => {
  const { folderOf, root } = windows()
  const folders = [await folderOf('0/2'), await folderOf('1/2'), await folderOf('0/3', { sensor: 's' })]
  expect(new Set(folders).size).toBe(3)
  const listed = await cli(['dead-letters', 'list', 'model.ttl', '--shard', '1/2'], { cwd: root })
  expect(listed.stderr).toBe('')
})

test('folders that do not name their shard still open, and still count', async () => {
  const { folderOf, earlierFolder } = windows()
  const ofTwo = earlierFolder({ index: 1, count: 2 })
  await expect(folderOf('0/3')).rejects.toThrow('as one of 2 shards')
  const [ofThree, whole] = [earlierFolder({ index: 0, count: 3 }), earlierFolder()]
  expect([await folderOf('1/2'), await folderOf('0/3'), await folderOf()]).toEqual([ofTwo, ofThree, whole])
})

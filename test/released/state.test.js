import fs from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import * as product from '../../src/index.ts'
import { DiskStore } from '../../src/store/disk-store.ts'
import { SCENARIOS } from './scenarios.js'
import { frozenFile, thaw } from './site.js'
import { testFrozenState } from './test-frozen-state.js'

testFrozenState(SCENARIOS)

function replayed() {
  const site = thaw('steps-sorted')
  onTestFinished(() => site.remove())
  const expected = JSON.parse(fs.readFileSync(frozenFile('steps-sorted', 'expected.json')))
  const format = () => JSON.parse(site.read('state/manifest.json')).format
  return { site, expected, format, goOn: () => SCENARIOS['steps-sorted'].after(product, site) }
}

test('a migration that ends between its manifest and its commit loses nothing', async () => {
  const { expected, format, goOn } = replayed()
  const commit = vi.spyOn(DiskStore.prototype, 'commit').mockImplementationOnce(function () {
    this.beforeCommit()
    throw new Error('killed')
  })
  await expect(goOn()).rejects.toThrow('killed')
  commit.mockRestore()
  expect(format()).toBe(2)
  expect(await goOn()).toEqual(expected)
})

test('a refused run leaves a folder in its format, so that the earlier version still opens it', async () => {
  const { site, format, goOn } = replayed()
  site.write('model.ttl', site.read('model.ttl').replace(/sc:size "[^"]+"/, 'sc:size "PT77S"'))
  await expect(goOn()).rejects.toThrow('first run this version once with the model as it was')
  expect(format()).toBe(1)
})

testFrozenState(SCENARIOS, 2, ['steps-followed', 'steps-sorted', 'poll-body', 'queued-files'])

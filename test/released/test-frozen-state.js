import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import * as product from '../../src/index.ts'
import { frozenFile, thaw } from './site.js'

export function testFrozenState(scenarios) {
  test.each(Object.keys(scenarios))(
    'the released state "%s" goes on as it does in the release',
    async (name) => {
      const site = thaw(name)
      onTestFinished(() => site.remove())
      const expected = JSON.parse(fs.readFileSync(frozenFile(name, 'expected.json')))
      expect(await scenarios[name].after(product, site)).toEqual(expected)
    },
  )
}

import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import * as product from '../../src/index.ts'
import { frozenFile, thaw } from './site.js'

export function testFrozenState(scenarios, format = 1, names = Object.keys(scenarios)) {
  test.each(names)(`the state "%s" of format ${format} goes on as it does in its release`, async (name) => {
    const site = thaw(name, format)
    onTestFinished(() => site.remove())
    const expected = JSON.parse(fs.readFileSync(frozenFile(name, 'expected.json', format)))
    expect(await scenarios[name].after(product, site)).toEqual(expected)
  })
}

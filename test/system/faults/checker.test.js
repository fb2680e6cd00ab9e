import { expect, inject, test } from 'vitest'
import { kcat } from '../support/kcat.js'
import { faultsBetween } from './checker.js'
import { readingsIn } from './support.js'

const pairs = (text) => text.split(' ').map(([key, value]) => [key, Number(value)])

test.each([
  ['sound', 'b1 a1 a2 a3', []],
  ['lost', 'a1 b1 a3', ['lost: ["a",2]']],
  ['doubled', 'a1 b1 a2 a2 a3', ['doubled: ["a",2]']],
  ['reordered', 'a1 b1 a3 a2', ['reordered: ["a",2]']],
  ['altered', 'a1 b1 a2 a4', ['never sent: ["a",4]', 'lost: ["a",3]']],
])('the checker judges a topic that is %s', async (name, written, faults) => {
  const kafka = inject('kafka')
  const lines = pairs(written).map(([key, v]) => `${key}\t{"v":${v}}\n`)
  await kcat(kafka, ['-P', '-t', `checker-${name}`, '-K', '\t'], lines.join(''))
  expect(faultsBetween(pairs('a1 b1 a2 a3'), await readingsIn(kafka, `checker-${name}`))).toEqual(faults)
})

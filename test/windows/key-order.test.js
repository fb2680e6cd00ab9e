import { expect, test } from 'vitest'
import { csv } from '../state/support.js'
import { model } from '../support/models.js'
import { runModel } from '../support/run.js'

test('a key that first comes as a sliding window closes has the same turn, however the data set is cut', async () => {
  const turtle = model({
    v: 'sc:aggregate sc:Count',
    sensor: 'sc:window [ a sc:Sliding ; sc:size "PT2S" ; sc:advance "PT1S" ]',
  })
  const input = csv('0,a,1', '1500,b,1', '1600,a,1')
  const keysUnder = async (options) =>
    (await runModel(turtle, input, options)).events.map(({ id }) => id).join('')
  expect(await keysUnder({ speed: 10 })).toBe('aabab')
  expect(await keysUnder({})).toBe('aabab')
})
